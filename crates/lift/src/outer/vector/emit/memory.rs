//! Loads and stores, in interleaved memory and in the program's own.

use std::collections::HashMap;

use gridlift_abi::{VECTOR_LANES, workspace};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item, Ty};
use gridlift_summary::ArrayId;

use super::Emitter;
use super::forms::Form;
use crate::outer::arrays::{Arrays, Treatment};
use crate::outer::frame::WORD;
use crate::outer::roots::{self, Part};
use crate::outer::vector::Subject;
use crate::outer::vector::interleaving::{self, Home};
use crate::outer::vector::shapes::{self, Shape};

/// Where the lanes' elements lie for one access.
pub enum Location {
    /// Side by side in memory of their own, from this address on.
    Interleaved(Item),
    /// Side by side in the program's memory, from this address on.
    Contiguous { lowest: Item, is_reversed: bool },
    /// At one address for each lane.
    Scattered(Vec<Item>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Rescaled {
    pointer: Item,
    home: Home,
    lane: usize,
}

pub struct Memory {
    shifts: Vec<Item>,
    /// What a masked lane reads or writes instead of its own address, for each type.
    decoys: Vec<Item>,
    /// The interleaved addresses that the present block has worked out.
    addresses: HashMap<Rescaled, Item>,
    /// The accesses of each array, then those of interleaved local memory, then the stores to the tape.
    accesses: Vec<Vec<Item>>,
}

impl Memory {
    pub fn new(prologue: &Builder, own_workspace: Item, subject: Subject) -> Self {
        let module = prologue.module;
        let shift = |number: usize| {
            prologue.load(
                module.integer_type(64),
                prologue.field(own_workspace, workspace::shift(number) * WORD),
            )
        };
        let shift_count = subject.interleaving.scratch_element_bytes.len();
        Self {
            shifts: (0..shift_count).map(shift).collect(),
            decoys: Vec::new(),
            addresses: HashMap::new(),
            accesses: vec![Vec::new(); subject.arrays.list.len() + 2],
        }
    }

    pub fn forget_addresses(&mut self) {
        self.addresses.clear();
    }

    pub fn note_record(&mut self, store: Item) {
        self.accesses
            .last_mut()
            .expect("the tape has a list")
            .push(store);
    }

    /// Beyond what the runtime checks for the scalar task, it has put all scratch into memory of its own.
    pub fn declare_apart(&self, arrays: &Arrays) {
        let are_apart =
            |one: usize, other: usize| match (arrays.list.get(one), arrays.list.get(other)) {
                (Some(first), Some(second)) => {
                    first.apart_from.contains(&ArrayId(other))
                        || first.shift.is_some() != second.shift.is_some()
                }
                _ => one != other,
            };
        gridlift_llvm::separate(&self.accesses, are_apart);
    }
}

impl Emitter<'_> {
    pub(super) fn load(&mut self, load: Item) -> Form {
        let ty = load.ty();
        if self.subject.interleaving.home(load, 0).is_none()
            && self.shape_of(load.operand(0)) == Shape::Uniform
        {
            return Form::Uniform(self.describe(self.copy_for(load, 0), load));
        }
        let location = self.locate(load, 0, ty);
        self.load_from(location, ty, load)
    }

    pub(super) fn store(&mut self, store: Item) {
        let value = store.operand(0);
        let location = self.locate(store, 1, value.ty());
        self.store_to(location, &self.form_of(value), value.ty(), store);
    }

    pub(super) fn locate(&mut self, instruction: Item, position: u32, element: Ty) -> Location {
        let pointer = instruction.operand(position);
        let shape = self.shape_of(pointer);
        match self.subject.interleaving.home(instruction, position) {
            Some(home) if shape == Shape::Uniform => {
                Location::Interleaved(self.rescaled(pointer, home, 0))
            }
            Some(home) => {
                let bytes = self.subject.interleaving.element_bytes(home) as usize;
                let of_lane = |lane: usize| {
                    let first = self.rescaled(pointer, home, lane);
                    self.builder.field(first, lane * bytes)
                };
                Location::Scattered((0..VECTOR_LANES).map(of_lane).collect())
            }
            None if shapes::is_contiguous(shape, element, self.module.layout()) => {
                let is_reversed = shape.step() < Some(0);
                let lowest = self.lane_of(pointer, if is_reversed { VECTOR_LANES - 1 } else { 0 });
                Location::Contiguous {
                    lowest,
                    is_reversed,
                }
            }
            None => Location::Scattered(self.scalars(&self.form_of(pointer), pointer.ty())),
        }
    }

    pub(super) fn load_from(&mut self, location: Location, ty: Ty, original: Item) -> Form {
        let vector_type = || ty.vector(VECTOR_LANES);
        match location {
            Location::Interleaved(address) => {
                Form::Vector(self.describe(self.builder.load(vector_type(), address), original))
            }
            Location::Contiguous {
                lowest,
                is_reversed,
            } => {
                let loaded = match self.mask() {
                    Some(mask) => self.builder.load_masked(
                        vector_type(),
                        lowest,
                        self.turned(mask, is_reversed),
                    ),
                    None => self.describe(self.builder.load(vector_type(), lowest), original),
                };
                Form::Vector(self.turned(loaded, is_reversed))
            }
            Location::Scattered(addresses) => {
                let load_lane = |(lane, address): (usize, Item)| {
                    let address = self.or_decoy(address, lane, ty);
                    self.describe(self.builder.load(ty, address), original)
                };
                Form::Scalars(addresses.into_iter().enumerate().map(load_lane).collect())
            }
        }
    }

    pub(super) fn store_to(&mut self, location: Location, form: &Form, ty: Ty, original: Item) {
        match location {
            Location::Interleaved(address) => {
                let mut vector = self.vector(form, ty);
                if let Some(mask) = self.mask() {
                    let old = self.describe(self.builder.load(vector.ty(), address), original);
                    vector = self.builder.select(mask, vector, old);
                }
                self.describe(self.builder.store(vector, address), original);
            }
            Location::Contiguous {
                lowest,
                is_reversed,
            } => {
                let vector = self.turned(self.vector(form, ty), is_reversed);
                match self.mask() {
                    Some(mask) => {
                        self.builder
                            .store_masked(vector, lowest, self.turned(mask, is_reversed))
                    }
                    None => self.describe(self.builder.store(vector, lowest), original),
                };
            }
            Location::Scattered(addresses) => {
                for (lane, address) in addresses.into_iter().enumerate() {
                    let address = self.or_decoy(address, lane, ty);
                    self.describe(
                        self.builder.store(self.lane(form, ty, lane), address),
                        original,
                    );
                }
            }
        }
    }

    fn turned(&self, vector: Item, is_reversed: bool) -> Item {
        let backwards: Vec<usize> = (0..VECTOR_LANES).rev().collect();
        if is_reversed {
            self.builder.shuffle(vector, &backwards)
        } else {
            vector
        }
    }

    /// A masked lane's address may be anything, so it gets a harmless one. That is cheaper than a branch.
    fn or_decoy(&mut self, address: Item, lane: usize, ty: Ty) -> Item {
        let Some(mask) = self.mask() else {
            return address;
        };
        let known = self
            .memory
            .decoys
            .iter()
            .copied()
            .find(|decoy| decoy.pointee() == ty);
        let decoy = known.unwrap_or_else(|| {
            let decoy = self.prologue.reserve(ty);
            self.prologue.store(ty.zero(), decoy);
            self.memory.decoys.push(decoy);
            decoy
        });
        self.builder
            .select(self.builder.extract(mask, lane), address, decoy)
    }

    /// Tells the optimiser what is known about the original of a new load or store.
    fn describe(&mut self, access: Item, original: Item) -> Item {
        let Subject {
            body,
            arrays,
            interleaving,
            ..
        } = self.subject;
        if original.is(LLVMCall) {
            return access.aligned(1);
        }
        access.copy_tag_from(original);
        let placement = body
            .accesses
            .of_instruction(original)
            .next()
            .map(|own| arrays.placements[own.position]);
        let list = match placement {
            Some(placement) if matches!(placement.treatment, Treatment::Watched(_)) => None,
            Some(placement) => Some(placement.array.0),
            None => interleaving
                .home(original, original.is(LLVMStore).into())
                .map(|_| arrays.list.len()),
        };
        for list in list.into_iter() {
            self.memory.accesses[list].push(access);
        }
        // The element's alignment holds for the vector too, and no more may be assumed.
        let element = if original.is(LLVMStore) {
            original.operand(0).ty()
        } else {
            original.ty()
        };
        let element_bytes = self.module.layout().size(element).max(1) as u32;
        access.aligned(
            original
                .alignment()
                .min(1 << element_bytes.trailing_zeros()),
        )
    }

    /// Where the lanes' copies of the element lie that one lane's pointer stands for.
    pub(super) fn rescaled(&mut self, pointer: Item, home: Home, lane: usize) -> Item {
        let lane = if self.shape_of(pointer) == Shape::Uniform {
            0
        } else {
            lane
        };
        let key = Rescaled {
            pointer,
            home,
            lane,
        };
        if let Some(&address) = self.memory.addresses.get(&key) {
            return address;
        }
        let address = if interleaving::can_rescale(pointer, self.block, self.subject.body) {
            let base = self.rescaled(pointer.operand(0), home, lane);
            let parts = roots::parts(pointer, self.module.layout());
            parts
                .into_iter()
                .fold(base, |address, part| self.displaced_by(address, part, lane))
        } else {
            self.rescaled_root(pointer, home, lane)
        };
        self.memory.addresses.insert(key, address);
        address
    }

    fn displaced_by(&self, address: Item, part: Part, lane: usize) -> Item {
        let builder = &self.builder;
        let for_all_lanes = |bytes: i64| builder.word(bytes.wrapping_mul(VECTOR_LANES as i64));
        match part {
            Part::Bytes(0) => address,
            Part::Bytes(bytes) => builder.displace(address, for_all_lanes(bytes)),
            Part::Scaled { index, bytes } => {
                let index = builder.resize(
                    self.lane_of(index, lane),
                    self.module.integer_type(64),
                    true,
                );
                builder.displace(
                    address,
                    builder.binary(LLVMMul, index, for_all_lanes(bytes)),
                )
            }
        }
    }

    fn rescaled_root(&self, pointer: Item, home: Home, lane: usize) -> Item {
        let own = self.lane_of(pointer, lane);
        // Where it can, the start of scratch is worked out once, so that the optimiser sees one base.
        let builder = if own.is_constant() {
            &self.prologue
        } else {
            &self.builder
        };
        let number =
            |pointer: Item| builder.cast(LLVMPtrToInt, pointer, self.module.integer_type(64));
        let for_all_lanes =
            |bytes: Item| builder.binary(LLVMMul, bytes, builder.word(VECTOR_LANES as i64));
        match home {
            Home::Scratch(shift) => {
                let address = builder.binary(
                    LLVMAdd,
                    for_all_lanes(number(own)),
                    self.memory.shifts[shift],
                );
                builder.cast(LLVMIntToPtr, address, own.ty())
            }
            Home::Local(local) if own.is_constant() || interleaving::is_start(pointer, local) => {
                own
            }
            Home::Local(local) => {
                let start = self.forms[&local].uniform();
                builder.displace(
                    start,
                    for_all_lanes(builder.binary(LLVMSub, number(own), number(start))),
                )
            }
        }
    }

    /// Shows a watch the addresses of an instruction's accesses.
    pub(super) fn watch(&mut self, instruction: Item) {
        let Subject {
            body,
            arrays,
            split,
            ..
        } = self.subject;
        for access in body
            .accesses
            .of_instruction(instruction)
            .filter(|own| !split.ordered.contains(&own.pointer()))
        {
            let Treatment::Watched(number) = arrays.placements[access.position].treatment else {
                continue;
            };
            for lane in 0..VECTOR_LANES {
                self.if_active(lane, |this| {
                    this.watches
                        .see(&this.builder, number, this.lane_of(access.pointer(), lane))
                });
            }
        }
    }
}
