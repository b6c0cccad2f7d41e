//! Cursors in memory, such as the end of a `std::vector`, and how a dry run follows them.
//!
//! A dry run must find the ordered part's addresses without writing. So it moves a copy of each cursor, and checks that no
//! other store would have reached the real one.

use gridlift_llvm::IntPredicate::LLVMIntULT;
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item, Ty};

use super::Body;
use super::accesses::{Access, Group};
use super::task::Task;

/// An integer or a pointer at a fixed address, which the loop reads and writes as a whole.
pub struct Cursor {
    group: Group,
    pointer: Item,
    ty: Ty,
}

/// A cursor as a dry run sees it.
struct Shadow {
    cursor: Cursor,
    address: Item,
    variable: Item,
}

/// The copies that a dry run has of the cursors.
pub struct Shadows(Vec<Shadow>);

/// The type that a load or a store moves.
fn moved_type(access: &Access) -> Option<Ty> {
    match access.instruction.opcode()? {
        LLVMLoad => Some(access.instruction.ty()),
        LLVMStore => Some(access.instruction.operand(0).ty()),
        _ => None,
    }
}

/// Whether a value follows from the inputs by loads and address arithmetic alone.
fn follows_from_inputs(value: Item, task: &Task) -> bool {
    let is_step = value.is(LLVMGetElementPtr) || value.is(LLVMLoad);
    let mut operands = value.operands().into_iter();
    value.is_constant()
        || task.input_offset(value).is_some()
        || is_step && operands.all(|operand| follows_from_inputs(operand, task))
}

/// Works out such a value in another function, which has the same frame.
fn recompute(value: Item, task: &Task, frame: Item, builder: &Builder) -> Item {
    match task.input_offset(value) {
        Some(offset) => builder.load(value.ty(), builder.field(frame, offset)),
        None if value.is_constant() => value,
        None => builder.copy(value, |operand| recompute(operand, task, frame, builder)),
    }
}

impl Cursor {
    /// The cursor that some accesses are to, if they are to one.
    pub fn of(group: Group, body: &Body) -> Option<Self> {
        let members = || body.accesses.of_group(group);
        let first = members().next()?;
        let ty = moved_type(first)?;
        let is_alike = |access: &Access| {
            moved_type(access) == Some(ty)
                && body.addresses[access.position] == body.addresses[first.position]
        };
        let is_cursor = (ty.is_pointer() || ty.integer_bits().is_some())
            && body.address_fact(first).is_fixed()
            && follows_from_inputs(first.pointer(), &body.task)
            && members().all(is_alike)
            && members().any(|access| access.is_write)
            && members().any(|access| !access.is_write);
        is_cursor.then(|| Self {
            group,
            pointer: first.pointer(),
            ty,
        })
    }
}

impl Shadows {
    /// Reads the cursors. The builder is in the dry run's entry block.
    pub fn open(cursors: Vec<Cursor>, task: &Task, frame: Item, builder: &Builder) -> Self {
        let shadow_of = |cursor: Cursor| {
            let address = recompute(cursor.pointer, task, frame, builder);
            let variable = builder.reserve(cursor.ty);
            builder.store(builder.load_unaligned(cursor.ty, address), variable);
            Shadow {
                cursor,
                address,
                variable,
            }
        };
        Self(cursors.into_iter().map(shadow_of).collect())
    }

    /// The variable that stands for the memory of an access, if that is a cursor.
    pub fn variable_of(&self, access: &Access) -> Option<Item> {
        let shadow = self.0.iter().find(|own| own.cursor.group == access.group);
        shadow.map(|shadow| shadow.variable)
    }

    /// Whether a store to an address would reach a cursor other than its own.
    pub fn clash_with(&self, store: &Access, address: Item, builder: &Builder) -> Item {
        let word = builder.module.integer_type(64);
        let layout = builder.module.layout();
        let stored_bytes = layout.stored_size(store.instruction.operand(0).ty());
        let last_byte = builder.binary(
            LLVMAdd,
            builder.cast(LLVMPtrToInt, address, word),
            builder.word(stored_bytes - 1),
        );
        let mut clashes = builder.module.integer_type(1).zero();
        for shadow in self.0.iter().filter(|own| own.cursor.group != store.group) {
            let start = builder.cast(LLVMPtrToInt, shadow.address, word);
            let distance = builder.binary(LLVMSub, last_byte, start);
            let reach = stored_bytes - 1 + layout.stored_size(shadow.cursor.ty);
            let meets = builder.compare(LLVMIntULT, distance, builder.word(reach));
            clashes = builder.binary(LLVMOr, clashes, meets);
        }
        clashes
    }
}
