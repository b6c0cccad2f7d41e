//! Loads, stores and reserved memory.

use std::collections::BTreeSet;

use gridlift_ir::{Memory, Op, Place, Stmt, Type, Value, walk};

use crate::module::{Side, global};
use crate::routine::Writer;

impl Writer<'_> {
    /// Tells LLVM that different arrays, and the thread's own memory, do not overlap.
    pub fn separate_memories(&mut self, body: &[Stmt]) {
        let mut memories = BTreeSet::new();
        walk(body, &mut |stmt| {
            memories.extend(stmt.access().map(|(place, _)| place.memory))
        });
        memories.remove(&Memory::Host);
        let domain = self.module.node(|own| format!("distinct !{{{own}}}"));
        let scopes: Vec<_> = memories
            .iter()
            .map(|_| {
                self.module
                    .node(|own| format!("distinct !{{{own}, {domain}}}"))
            })
            .collect();
        for (memory, scope) in memories.into_iter().zip(&scopes) {
            let others: Vec<_> = scopes
                .iter()
                .filter(|other| *other != scope)
                .cloned()
                .collect();
            let [own, others] = [scope.clone(), others.join(", ")]
                .map(|list| self.module.node(|_| format!("!{{{list}}}")));
            self.alias_scopes
                .insert(memory, format!(", !alias.scope {own}, !noalias {others}"));
        }
    }

    pub fn reserve(&mut self, result: Value, bytes: i64, memory: Memory) {
        let name = self.fresh();
        let words = (bytes + 7) / 8;
        let pointer = if memory == Memory::Shared {
            let name = global(&format!("{}_{name}", self.name));
            self.module.define(format!(
                "{name} = internal addrspace(3) global [{words} x i64] undef, align 16"
            ));
            format!("ptr addrspace(3) {name}")
        } else {
            let align = if self.module.side == Side::Host && bytes >= 64 && !self.is_inlined {
                64
            } else {
                16
            };
            self.allocations += &format!("  %{name} = alloca [{words} x i64], align {align}\n");
            format!("ptr %{name}")
        };
        self.reserved.insert(result, pointer);
    }

    /// A pointer or a vector of pointers, with its type.
    pub fn pointer(&mut self, place: Place) -> String {
        if self.module.side == Side::Host {
            return self.typed(place.address);
        }
        let (base, offset) = place.address.base_and_offset();
        let start = match (place.memory, self.reserved.get(&base).cloned()) {
            (_, Some(reserved)) => reserved,
            (Memory::Array(array), None) => {
                let address = self.value(base);
                let distance = self.instruction(&format!("sub i64 {address}, %origin{array}"));
                let start = self.instruction(&format!(
                    "getelementptr i8, ptr addrspace(1) %array{array}, i64 {distance}"
                ));
                format!("ptr addrspace(1) {start}")
            }
            _ => panic!("a kernel reaches for the host's memory at {base:?}"),
        };
        let ty = start.rsplit_once(' ').map_or("ptr", |parts| parts.0);
        let offset = self.typed(offset);
        format!(
            "{ty} {}",
            self.instruction(&format!("getelementptr i8, {start}, {offset}"))
        )
    }

    /// The operand of a masked access, and whether it has a pointer for each lane.
    fn masked_pointer(&mut self, place: Place, lanes: u16) -> (String, bool) {
        let iota = Value::iota(Type::I64, lanes);
        let address = place.stride.map_or(place.address, |stride| {
            place
                .address
                .splat(lanes)
                .offset(iota * stride.splat(lanes))
        });
        (
            format!(
                "{} align {} {}",
                self.module.ty(address.ty()),
                place.align,
                self.value(address)
            ),
            address.ty().is_vector(),
        )
    }

    fn scopes_of(&self, place: Place) -> String {
        self.alias_scopes
            .get(&place.memory)
            .cloned()
            .unwrap_or_default()
    }

    /// The place of one lane, unless the lanes are adjacent.
    fn lane_of(place: Place, lane: u16) -> Option<Place> {
        let address = match place.stride {
            Some(stride) => place.address.offset(stride * i64::from(lane)),
            None if place.address.ty().is_vector() => place.address.lane(lane),
            None => return None,
        };
        Some(Place {
            address,
            stride: None,
            ..place
        })
    }

    /// If each lane lies just below the one before, the place of all of them in the order of their addresses.
    fn last_of_descending(place: Place, ty: Type) -> Option<Place> {
        let is_descending = place.stride?.signed() == Some(-ty.bytes());
        Self::lane_of(place, ty.lanes - 1).filter(|_| is_descending && ty.is_vector())
    }

    fn reversed(&mut self, vector: Value) -> Value {
        let ty = self.module.ty(vector.ty());
        let operand = self.typed(vector);
        let name = self.instruction(&format!("call {ty} @llvm.vector.reverse({operand})"));
        let result = Value::variable(vector.ty());
        self.bind(result, name);
        result
    }

    pub fn load(&mut self, place: Place, ty: Type, mask: Option<Value>) -> String {
        let name = self.module.ty(ty);
        let scopes = self.scopes_of(place);
        if let Some(last) = Self::last_of_descending(place, ty) {
            let ascending = Value::variable(ty);
            let mask = mask.map(|mask| self.reversed(mask));
            let loaded = self.load(last, ty, mask);
            self.bind(ascending, loaded);
            let descending = self.reversed(ascending);
            return self.value(descending);
        }
        if let Some(mask) = mask {
            let (pointer, is_spread) = self.masked_pointer(place, ty.lanes);
            let mask = self.typed(mask);
            let verb = if is_spread { "gather" } else { "load" };
            return self.instruction(&format!(
                "call {name} @llvm.masked.{verb}({pointer}, {mask}, {name} zeroinitializer){scopes}"
            ));
        }
        // Single loads beat a gather instruction on most processors.
        if let Some(places) = (0..ty.lanes)
            .map(|lane| Self::lane_of(place, lane))
            .collect::<Option<Vec<_>>>()
        {
            let element = self.module.ty(ty.with_lanes(1));
            return places.into_iter().enumerate().fold(
                "poison".to_owned(),
                |vector, (lane, place)| {
                    let loaded = self.load(place, ty.with_lanes(1), None);
                    self.instruction(&format!(
                        "insertelement {name} {vector}, {element} {loaded}, i32 {lane}"
                    ))
                },
            );
        }
        let pointer = self.pointer(place);
        self.instruction(&format!(
            "load {name}, {pointer}, align {}{scopes}",
            place.align
        ))
    }

    pub fn store(&mut self, place: Place, value: Value, mask: Option<Value>) {
        let ty = value.ty();
        if let Some(last) = Self::last_of_descending(place, ty) {
            let ascending = self.reversed(value);
            let mask = mask.map(|mask| self.reversed(mask));
            return self.store(last, ascending, mask);
        }
        let scopes = self.scopes_of(place);
        if let Some(mask) = mask {
            let (pointer, is_spread) = self.masked_pointer(place, ty.lanes);
            let mask = self.typed(mask);
            let value = self.typed(value);
            let verb = if is_spread { "scatter" } else { "store" };
            return self.line(&format!(
                "call void @llvm.masked.{verb}({value}, {pointer}, {mask}){scopes}"
            ));
        }
        if let Some(places) = (0..ty.lanes)
            .map(|lane| Self::lane_of(place, lane))
            .collect::<Option<Vec<_>>>()
        {
            for (lane, place) in (0..).zip(places) {
                self.store(place, value.lane(lane), None);
            }
            return;
        }
        if let Some(lanes) = self.lanes_of_register(ty).filter(|&lanes| lanes < ty.lanes)
            && ty.lanes.is_multiple_of(lanes)
            && matches!(place.memory, Memory::Array(_))
        {
            return self.store_in_order(place, value, lanes);
        }
        let value = self.typed(value);
        let pointer = self.pointer(place);
        self.line(&format!(
            "store {value}, {pointer}, align {}{scopes}",
            place.align
        ));
    }

    /// The lanes of a type that fill one of a task's vector registers.
    fn lanes_of_register(&self, ty: Type) -> Option<u16> {
        Some((i64::from(self.vector_bytes?) / ty.bytes()) as u16)
    }

    /// Stores a vector a register at a time, from the lowest address up. LLVM would start with the highest, and Intel's
    /// cores take up to twice as long over stores that go back and forth between cache lines.
    fn store_in_order(&mut self, place: Place, value: Value, lanes: u16) {
        let ty = value.ty();
        let part_type = self.module.ty(ty.with_lanes(lanes));
        let whole = self.typed(value);
        for first in (0..ty.lanes).step_by(lanes.into()) {
            let extracted = self.instruction(&format!(
                "call {part_type} @llvm.vector.extract({whole}, i64 {first})"
            ));
            let part = Value::variable(ty.with_lanes(lanes));
            self.bind(part, extracted);
            let offset = i64::from(first) * ty.bytes();
            let place = Place {
                address: place.address.offset(offset),
                align: place.align.min(u32::from(lanes) * ty.bytes() as u32),
                ..place
            };
            self.store(place, part, None);
        }
    }

    /// Returns the name of what was there.
    pub fn exchange(&mut self, place: Place, value: Value) -> String {
        let pointer = self.pointer(place);
        let value = self.typed(value);
        self.instruction(&format!("atomicrmw xchg {pointer}, {value} monotonic"))
    }

    pub fn update_atomically(&mut self, place: Place, op: Op, value: Value) {
        let pointer = self.pointer(place);
        let value = self.typed(value);
        let verb = match op {
            Op::SMin => "min",
            Op::SMax => "max",
            _ => op.name(),
        };
        self.instruction(&format!("atomicrmw {verb} {pointer}, {value} monotonic"));
    }
}
