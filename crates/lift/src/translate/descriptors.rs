//! Fortran's array descriptors, and the assignments that flang leaves to its library.

use gridlift_ir::{Builder, Callee, Kind, Memory, Op, Place, Stmt, Type, Value, logic};
use gridlift_llvm::Item;
use gridlift_llvm::Opcode::{LLVMAlloca, LLVMGetElementPtr, LLVMPHI, LLVMSelect, LLVMStore};

use super::{Parts, Translator};

/// The offsets in a `CFI_cdesc_t`, and in each of its dimensions.
pub const ELEMENT_BYTES: i64 = 8;
pub const RANK: i64 = 20;
pub const TYPE: i64 = 21;
pub const ATTRIBUTE: i64 = 22;
pub const EXTRA: i64 = 23;
pub const DIMENSIONS: i64 = 24;
pub const EXTENT: i64 = 8;
pub const STRIDE: i64 = 16;
/// The attribute of an array that is neither allocatable nor a pointer.
pub const SECTION: i64 = 0;
pub const ALLOCATABLE: i64 = 2;
/// Type codes from 1 to this are integers, reals and complex numbers.
pub const LAST_NUMERIC_TYPE: i64 = 38;
pub const MOST_RANK: i64 = 4;
/// How many copies of a descriptor are followed back to where its fields are stored.
const MOST_COPIES: u32 = 4;

/// One dimension of the target and of the source.
struct Dimension {
    extent: Value,
    strides: [Value; 2],
}

pub(super) fn is_numeric(type_code: Value) -> Value {
    (type_code - 1).binary(Op::ULt, LAST_NUMERIC_TYPE)
}

/// The integer in which elements of this size are copied.
pub(super) fn word_of(element_bytes: i64) -> Option<Type> {
    Type::integer(8 * element_bytes.clamp(1, 8) as u32)
        .filter(|word| element_bytes % word.bytes() == 0)
}

impl Translator<'_> {
    /// Between numeric arrays of one shape, the assignment is a copy. Anything else stays a call.
    pub(super) fn fortran_assignment(&mut self, call: Item, arguments: &[Value]) -> Parts {
        let mut likely = |offset: i64| {
            [1, 0]
                .into_iter()
                .find_map(|side| self.stored_constant(call.operand(side), offset))
        };
        let rank = likely(RANK).unwrap_or(1).clamp(0, MOST_RANK);
        let element = likely(ELEMENT_BYTES).unwrap_or(8);
        let is_section = self.stored_constant(call.operand(0), ATTRIBUTE) == Some(SECTION);

        let mut both = |when: Value, offset, ty| {
            [0, 1].map(|side| self.field(when, arguments[side].offset(offset), ty))
        };
        let always = true.into();
        let starts = both(always, 0, Type::PTR);
        let codes = both(always, TYPE, Type::I8);
        let has_rank = logic::all(both(always, RANK, Type::I8).map(|own| own.equals(rank)));
        let has_size =
            logic::all(both(always, ELEMENT_BYTES, Type::I64).map(|own| own.equals(element)));
        let has_type = codes[0].equals(codes[1]) & is_numeric(codes[0]);
        let mut conforms = has_rank & has_size & has_type;
        let mut dimensions = Vec::new();
        for start in (1..=rank).map(|dimension| DIMENSIONS * dimension) {
            let [extents, strides] =
                [EXTENT, STRIDE].map(|field| both(has_rank, start + field, Type::I64));
            conforms = conforms & extents[0].equals(extents[1]);
            dimensions.push(Dimension {
                extent: extents[0].max(0),
                strides,
            });
        }
        let copies = match word_of(element) {
            Some(word) if is_section => {
                self.copy_through_temporary(conforms, starts, &dimensions, element, word)
            }
            Some(word) => self.copy_if_dense(
                conforms & !starts[0].equals(0),
                starts,
                &dimensions,
                element,
                word,
            ),
            None => false.into(),
        };
        let callee = Callee::Named(call.callee().name().into());
        let arguments = arguments.to_vec();
        self.push(
            !copies,
            Kind::Call {
                callee,
                arguments,
                results: Vec::new(),
            },
        );
        Vec::new()
    }

    /// Moving a numeric array to a variable that holds none moves the descriptor. Anything else stays a call.
    pub(super) fn fortran_move(&mut self, name: &str, arguments: &[Value]) -> Parts {
        let to = arguments[0];
        let from = arguments[1];
        let always = true.into();
        let [old, new] = [to, from].map(|side| self.field(always, side, Type::PTR));
        let [rank, code, extra] =
            [RANK, TYPE, EXTRA].map(|field| self.field(always, from.offset(field), Type::I8));
        let is_plain = is_numeric(code) & extra.equals(0) & arguments[2].equals(0);
        let moves = old.equals(0) & !new.equals(0) & is_plain & rank.binary(Op::ULt, MOST_RANK + 1);
        for dimension in 0..=MOST_RANK {
            let callee = Callee::Copy;
            let start = DIMENSIONS * dimension;
            let arguments = vec![
                to.offset(start),
                from.offset(start),
                DIMENSIONS.into(),
                8.into(),
            ];
            self.push(
                moves & !rank.less(dimension),
                Kind::Call {
                    callee,
                    arguments,
                    results: Vec::new(),
                },
            );
        }
        self.push(
            moves,
            Kind::Store {
                place: Place::new(from, Memory::Host, Type::PTR),
                value: from.like(0),
            },
        );
        let callee = Callee::Named(name.into());
        let status = Value::variable(Type::I32);
        self.push(
            !moves,
            Kind::Call {
                callee,
                arguments: arguments.to_vec(),
                results: vec![status],
            },
        );
        vec![moves.select(status.like(0), status)]
    }

    fn copy_if_dense(
        &mut self,
        mut when: Value,
        [to, from]: [Value; 2],
        dimensions: &[Dimension],
        element: i64,
        word: Type,
    ) -> Value {
        let mut bytes = Value::from(element);
        for Dimension { extent, strides } in dimensions {
            when = when & strides[0].equals(bytes) & strides[1].equals(bytes);
            bytes = bytes * *extent;
        }
        when = when & ((to.to_word() | from.to_word()) % word.bytes()).equals(0);
        let arguments = vec![to, from, bytes, word.bytes().into()];
        self.push(
            when,
            Kind::Call {
                callee: Callee::Copy,
                arguments,
                results: Vec::new(),
            },
        );
        when
    }

    /// Two sections may overlap. As in flang's own code, the temporary is taken to be granted.
    fn copy_through_temporary(
        &mut self,
        when: Value,
        starts: [Value; 2],
        dimensions: &[Dimension],
        element: i64,
        word: Type,
    ) -> Value {
        let bytes = dimensions
            .iter()
            .fold(Value::from(element), |bytes, dimension| {
                bytes * dimension.extent
            });
        let mut b = Builder::default();
        let temporary = b.call(Callee::Allocate("malloc".into()), &[bytes], Type::PTR);
        for side in [1, 0] {
            each_element(
                &mut b,
                dimensions,
                side,
                [starts[side], 0.into()],
                &|b, own, position| {
                    for part in (0..element).step_by(word.bytes() as usize) {
                        let ends = [
                            own.offset(part),
                            temporary.offset(position * element + part),
                        ];
                        let value = b.load(Memory::Host, ends[1 - side], word);
                        b.store(Memory::Host, ends[side], value);
                    }
                },
            );
        }
        b.call_void(Callee::Free, &[temporary]);
        self.append(when, b.finish());
        when
    }

    /// A constant that is stored to a field of a local descriptor, or of one that it is a copy of.
    pub(super) fn likely_field(&mut self, descriptor: Item, offset: i64) -> Option<i64> {
        let mut candidates = vec![descriptor];
        for _ in 0..MOST_COPIES {
            let mut locals = candidates
                .iter()
                .filter(|candidate| candidate.is(LLVMAlloca));
            if let Some(constant) = locals.find_map(|&local| self.stored_constant(local, offset)) {
                return Some(constant);
            }
            candidates = candidates.into_iter().flat_map(originals).collect();
        }
        None
    }

    /// A constant that some instruction stores to a field.
    fn stored_constant(&mut self, descriptor: Item, offset: i64) -> Option<i64> {
        let field = self.scalar(descriptor).ok()?.offset(offset);
        let is_constant_address = |user: &Item| {
            user.is(LLVMGetElementPtr)
                && user.operands()[1..].iter().all(|index| index.is_constant())
        };
        let addresses = descriptor.users().into_iter().filter(is_constant_address);
        let users = addresses
            .filter(|&address| self.element_address(address).ok() == Some(field))
            .flat_map(Item::users);
        users
            .filter(|user| user.is(LLVMStore))
            .find_map(|store| store.operand(0).integer())
    }

    /// What a field holds: the value that has just been stored there, or else a load.
    fn field(&mut self, when: Value, address: Value, ty: Type) -> Value {
        let is_elsewhere = |stmt: &Stmt| match stmt.kind {
            Kind::Store { place, value } if place.address.base() == address.base() => {
                let distance =
                    (place.address.base_and_offset().1 - address.base_and_offset().1).signed();
                distance.is_some_and(|distance| {
                    distance >= ty.bytes() || distance <= -value.ty().bytes()
                })
            }
            Kind::Store { place, .. } => [place.address, address]
                .iter()
                .all(|own| self.output.facts.of(own.base()).object_bytes.is_some()),
            _ => matches!(stmt.kind, Kind::Load { .. }),
        };
        match self.output.body.iter().rfind(|stmt| !is_elsewhere(stmt)) {
            Some(&Stmt {
                guard,
                kind: Kind::Store { place, value },
                ..
            }) if guard == self.guard && place.address == address && value.ty() == ty => value,
            _ => self.read(when, address, ty),
        }
    }
}

/// The descriptors that this one is chosen among, or is a copy of.
fn originals(descriptor: Item) -> Vec<Item> {
    match descriptor.opcode() {
        Some(LLVMPHI) => descriptor.operands(),
        Some(LLVMSelect) => descriptor.operands()[1..].to_vec(),
        Some(LLVMAlloca) => {
            let copies =
                |user: &Item| user.calls("llvm.memcpy") || user.calls(super::sections::COPY_IN);
            let calls = descriptor.users().into_iter().filter(copies);
            calls
                .filter(|call| call.operand(0) == descriptor)
                .map(|call| call.operand(1))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Visits the address of each element of one side, and its position in array element order.
fn each_element(
    b: &mut Builder,
    dimensions: &[Dimension],
    side: usize,
    [start, position]: [Value; 2],
    visit: &dyn Fn(&mut Builder, Value, Value),
) {
    let Some((Dimension { extent, strides }, inner)) = dimensions.split_last() else {
        return visit(b, start, position);
    };
    b.repeat(*extent, |b, index| {
        each_element(
            b,
            inner,
            side,
            [
                start.offset(index * strides[side]),
                position * *extent + index,
            ],
            visit,
        );
    });
}
