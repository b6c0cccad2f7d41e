//! What a call means for a loop whose iterations run on any thread.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Block, Item};
use gridlift_maths::Function;

use super::fortran;
use super::frame::WORD;
use super::recursion::{CHECKED, Families, LEND, LEND_FOR_WRITING};
use super::roots::{self, Part};
use super::screen::Outline;
use crate::translate::{at_line, describe_call, is_pure};

/// The function that marks where a task gives up if its first argument holds. The second numbers the cause.
pub const STOP: &str = "gridlift.stop";

/// Intrinsics that only inform the optimiser.
const HINTS: [&str; 6] = [
    "llvm.lifetime",
    "llvm.dbg",
    "llvm.experimental.noalias",
    "llvm.prefetch",
    "llvm.fake.use",
    "llvm.assume",
];
/// Intrinsics that touch no memory, but whose results depend on the thread or on the function.
const SITUATED: [&str; 6] = [
    "llvm.threadlocal",
    "llvm.thread.pointer",
    "llvm.frameaddress",
    "llvm.returnaddress",
    "llvm.addressofreturnaddress",
    "llvm.sponentry",
];
/// Functions of the compilers' and of the C library, beyond the table of maths functions, that compute from their
/// arguments alone.
const HELPERS: [&str; 42] = [
    "__muldc3",
    "__mulsc3",
    "__divdc3",
    "__divsc3",
    "__powidf2",
    "__powisf2",
    "cabs",
    "cabsf",
    "carg",
    "cargf",
    "cexp",
    "cexpf",
    "clog",
    "clogf",
    "csqrt",
    "csqrtf",
    "cpow",
    "cpowf",
    "csin",
    "csinf",
    "ccos",
    "ccosf",
    "ctan",
    "ctanf",
    "csinh",
    "csinhf",
    "ccosh",
    "ccoshf",
    "ctanh",
    "ctanhf",
    "j0",
    "j0f",
    "j1",
    "j1f",
    "jn",
    "jnf",
    "y0",
    "y0f",
    "y1",
    "y1f",
    "yn",
    "ynf",
];
/// Fortran's `mod` and `modulo`. They end the program if their second argument is 0.
const REMAINDERS: [&str; 4] = [
    "_FortranAModReal4",
    "_FortranAModReal8",
    "_FortranAModuloReal4",
    "_FortranAModuloReal8",
];
/// How deep calls are inlined.
pub const MOST_CALL_DEPTH: usize = 12;

/// The kinds of call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It changes nothing but perhaps `errno`.
    Computes,
    /// The same, unless its second argument is 0.
    Remainder,
    /// It means nothing at run time, or only concerns the thread's own stack.
    Hint,
    /// `memset`.
    Fills,
    /// `memcpy` or `memmove`.
    Copies,
    /// `memcmp` or its kin, which reads at most this many bytes through its first two arguments, or as many as its third says.
    Compares { bytes: Option<i64> },
    /// A function of the C library that computes, and uses a few bytes through one argument.
    Updates(Operand),
    /// It calls a [checked copy](super::recursion) of a function.
    Checked,
    /// It stands for a checked copy's use of as many bytes as its second argument says.
    Lends { is_write: bool },
    /// A function of flang's library for which the task gets code of its own.
    Expands,
    /// It allocates as many bytes as its first argument says.
    Allocates { is_zeroed: bool },
    /// `calloc`.
    AllocatesArray,
    /// It frees its first argument.
    Frees,
    /// Its callee's body is at hand.
    Visible,
    /// It calls [`STOP`].
    Marker,
    /// Anything else.
    Unknown,
}

/// The memory that a library function writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub position: u32,
    pub bytes: i64,
    /// Whether the function reads it first.
    pub is_read: bool,
}

pub fn is_call(instruction: Item) -> bool {
    instruction.is(LLVMCall) || instruction.is(LLVMInvoke)
}

fn allocation_effect(call: Item, name: &str) -> Option<Effect> {
    /// What `malloc` guarantees.
    const ALIGNMENT: i64 = 16;
    let is_rust =
        |function: &str| name.starts_with("_R") && name.ends_with(&format!("___rdl_{function}"));
    let suits_malloc = || {
        call.operand(1)
            .integer()
            .is_some_and(|bytes| bytes <= ALIGNMENT)
    };
    let is_declared = call.callee().entry_block().is_none();
    // Only `new` expressions and the standard allocator let a compiler do without the program's own `operator new`.
    let is_replaceable = call.attribute("builtin").is_some();
    match name {
        "malloc" if is_declared => Some(Effect::Allocates { is_zeroed: false }),
        "calloc" if is_declared => Some(Effect::AllocatesArray),
        "free" if is_declared => Some(Effect::Frees),
        "_Znwm" | "_Znam" if is_replaceable && is_declared => {
            Some(Effect::Allocates { is_zeroed: false })
        }
        "_ZdlPv" | "_ZdaPv" | "_ZdlPvm" | "_ZdaPvm" if is_replaceable && is_declared => {
            Some(Effect::Frees)
        }
        _ if is_rust("alloc") && suits_malloc() => Some(Effect::Allocates { is_zeroed: false }),
        _ if is_rust("alloc_zeroed") && suits_malloc() => {
            Some(Effect::Allocates { is_zeroed: true })
        }
        _ if is_rust("dealloc") => Some(Effect::Frees),
        _ => None,
    }
}

fn intrinsic_effect(call: Item, name: &str) -> Effect {
    let is_any = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let is_plain = || call.operand(3).is_null();
    if is_any(&HINTS) || name.starts_with("llvm.stacksave") {
        Effect::Hint
    } else if name.starts_with("llvm.stackrestore") {
        if call.operand(0).calls("llvm.stacksave") {
            Effect::Hint
        } else {
            Effect::Unknown
        }
    } else if is_any(&["llvm.memset.p", "llvm.memset.inline"]) && is_plain() {
        Effect::Fills
    } else if is_any(&["llvm.memcpy.p", "llvm.memcpy.inline", "llvm.memmove.p"]) && is_plain() {
        Effect::Copies
    } else if call.only_computes() && !is_any(&SITUATED) {
        Effect::Computes
    } else {
        Effect::Unknown
    }
}

/// A loop may well test the name of a method or a mode in each iteration.
fn comparison(call: Item, name: &str) -> Option<Effect> {
    let bytes = match name {
        "memcmp" | "bcmp" | "strncmp" => None,
        "strcmp" => {
            let literal = (0..2).find_map(|side| call.operand(side).constant_text())?;
            Some(literal.len() as i64 + 1)
        }
        _ => return None,
    };
    Some(Effect::Compares { bytes })
}

/// Generators whose state the caller keeps, and maths functions with a second result.
fn update(call: Item, name: &str) -> Option<Effect> {
    let state = |bytes| Operand {
        position: 0,
        bytes,
        is_read: true,
    };
    let result = |position, bytes| Operand {
        position,
        bytes,
        is_read: false,
    };
    let operand = match name {
        "erand48" | "nrand48" | "jrand48" => state(6),
        "rand_r" => state(4),
        "frexp" | "frexpf" | "modff" => result(1, 4),
        "modf" => result(1, 8),
        _ => return None,
    };
    let arguments = call.arguments();
    let is_last = arguments.len() == operand.position as usize + 1;
    (is_last && call.operand(operand.position).ty().is_pointer())
        .then_some(Effect::Updates(operand))
}

pub fn calls_checked_copy(instruction: Item) -> bool {
    is_call(instruction) && effect(instruction) == Effect::Checked
}

/// Whether an instruction calls a generator of the C library's.
pub fn draws_number(instruction: Item) -> bool {
    is_call(instruction) && matches!(effect(instruction), Effect::Updates(own) if own.is_read)
}

/// Whether a load tests if a `static` variable of a C++ function is set up. The threads only start once it is.
pub fn is_test_of_static(instruction: Item) -> bool {
    instruction.is(LLVMLoad)
        && !instruction.is_volatile()
        && instruction.operand(0).is_global_variable()
        && instruction.operand(0).name().starts_with("_ZGV")
}

pub fn effect(call: Item) -> Effect {
    let callee = call.callee();
    if !callee.is_function() || !call.calls_as_declared() {
        return Effect::Unknown;
    }
    let name = callee.name();
    if name == STOP {
        return Effect::Marker;
    }
    if name.starts_with(LEND) {
        return Effect::Lends {
            is_write: name == LEND_FOR_WRITING,
        };
    }
    if name.starts_with("llvm.") {
        return intrinsic_effect(call, &name);
    }
    if call.attribute("nobuiltin").is_none()
        && let Some(effect) = allocation_effect(call, &name)
    {
        return effect;
    }
    if callee.text_attribute(CHECKED).is_some() {
        return Effect::Checked;
    }
    if callee.has_final_body() {
        return Effect::Visible;
    }
    let by_value = call
        .arguments()
        .iter()
        .all(|argument| !argument.ty().is_pointer());
    let is_maths = Function::from_c_name(&name).is_some_and(|(function, _)| is_pure(function));
    // It also sets `signgam`, which Fortran cannot read.
    let is_log_gamma =
        matches!(name.as_str(), "lgamma" | "lgammaf") && callee.module().is_fortran();
    let is_helper =
        HELPERS.contains(&name.as_str()) || fortran::only_computes(&name) || is_log_gamma;
    if call.attribute("nobuiltin").is_some() || call.attribute("strictfp").is_some() {
        Effect::Unknown
    } else if by_value && (is_maths || is_helper) {
        Effect::Computes
    } else if let Some(effect) = comparison(call, &name).or_else(|| update(call, &name)) {
        effect
    } else if REMAINDERS.contains(&name.as_str()) {
        Effect::Remainder
    } else if fortran::can_expand(call, &name) {
        Effect::Expands
    } else {
        Effect::Unknown
    }
}

/// What an instruction does that only the original loop may, as the end of a sentence about an iteration.
pub fn forbidden(instruction: Item) -> Option<String> {
    let what = match instruction.opcode()? {
        LLVMCall | LLVMInvoke
            if matches!(effect(instruction), Effect::Unknown | Effect::Visible) =>
        {
            describe_call(instruction)
        }
        LLVMLoad | LLVMStore
            if !instruction.is_plain_access() && !is_test_of_static(instruction) =>
        {
            "uses volatile or atomic memory".to_owned()
        }
        LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence => "uses atomic memory".to_owned(),
        LLVMUnreachable | LLVMResume => "ends the program or throws".to_owned(),
        LLVMVAArg | LLVMCallBr | LLVMIndirectBr | LLVMAddrSpaceCast => {
            "has an unusual instruction".to_owned()
        }
        _ if instruction
            .operands()
            .into_iter()
            .any(Item::is_thread_dependent) =>
        {
            "uses a thread's own variable".to_owned()
        }
        _ => return None,
    };
    Some(what + &at_line(instruction))
}

/// What is known about the functions of a module as callees.
#[derive(Default)]
pub struct Callees {
    sizes: RefCell<HashMap<Item, Option<usize>>>,
    pub(super) families: Families,
}

impl Callees {
    /// Whether a function's body can stand in for a call from another.
    pub fn suits(callee: Item, caller: Item) -> bool {
        let is_alike = |key: &&str| callee.text_attribute(key) == caller.text_attribute(key);
        ["target-features", "target-cpu", "denormal-fp-math"]
            .iter()
            .all(is_alike)
            && ["optnone", "strictfp", "returns_twice", "naked"]
                .iter()
                .all(|name| callee.attribute(name).is_none())
    }

    /// The instructions that a call of a function comes to with all inlined. `None` if each call of it does something
    /// that only the original loop may. A recursive function counts with its checked copies.
    pub fn size(&self, function: Item) -> Option<usize> {
        if let Some(&known) = self.sizes.borrow().get(&function) {
            return known;
        }
        if self.families.is_recursive(function) {
            let size = self.families.of(function).map(|family| family.size);
            self.sizes.borrow_mut().insert(function, size);
            return size;
        }
        self.sizes.borrow_mut().insert(function, None);
        let is_end = |block: Block| block.terminator().is(LLVMRet);
        let size = self.passable_size(function.entry_block()?, |_| true, is_end);
        self.sizes.borrow_mut().insert(function, size);
        size
    }

    /// Whether any of some functions is recursive, or calls one that is.
    pub(super) fn lead_to_recursion(&self, functions: &[Item]) -> bool {
        let mut seen: HashSet<Item> = functions.iter().copied().collect();
        let mut pending = functions.to_vec();
        while let Some(function) = pending.pop() {
            if self.families.is_recursive(function) {
                return true;
            }
            if self.size(function).is_some() {
                let callees = Outline::callees_of(function).into_iter();
                pending.extend(callees.filter(|&callee| seen.insert(callee)));
            }
        }
        false
    }

    /// The size of the blocks that a task could get to from `start`. `None` if none of them is an end.
    pub fn passable_size(
        &self,
        start: Block,
        is_inside: impl Fn(Block) -> bool,
        is_end: impl Fn(Block) -> bool,
    ) -> Option<usize> {
        let mut seen = HashSet::from([start]);
        let mut pending = vec![start];
        let mut total = 0_usize;
        let mut has_end = false;
        while let Some(block) = pending.pop() {
            let Some(size) = self.block_size(block) else {
                continue;
            };
            total = total.saturating_add(size);
            has_end |= is_end(block);
            pending.extend(
                block
                    .successors()
                    .into_iter()
                    .filter(|&next| is_inside(next) && seen.insert(next)),
            );
        }
        has_end.then_some(total)
    }

    fn block_size(&self, block: Block) -> Option<usize> {
        let mut total = 0_usize;
        for instruction in block.instructions() {
            let size = if !is_call(instruction) {
                forbidden(instruction).is_none().then_some(1)?
            } else if !instruction.callee().is_function() {
                let targets = possible_targets(instruction);
                targets
                    .iter()
                    .filter_map(|&target| self.size(target))
                    .reduce(usize::saturating_add)?
            } else {
                match effect(instruction) {
                    Effect::Unknown => return None,
                    Effect::Visible => self.size(instruction.callee())?,
                    _ => 1,
                }
            };
            total = total.saturating_add(size);
        }
        Some(total)
    }
}

/// The position in a class's table from which a call has loaded its callee, if it looks like a virtual one.
fn virtual_slot(call: Item) -> Option<usize> {
    /// An offset and the class's type come before its functions.
    const FIRST_SLOT: usize = 2;
    let address = call
        .callee()
        .is(LLVMLoad)
        .then(|| call.callee().operand(0))?;
    if address.is(LLVMLoad) {
        return Some(FIRST_SLOT);
    }
    let layout = call.parent().function().module().layout();
    let parts = address
        .is(LLVMGetElementPtr)
        .then(|| roots::parts(address, layout))?;
    match parts[..] {
        [Part::Bytes(bytes)] => Some(FIRST_SLOT + usize::try_from(bytes).ok()? / WORD),
        _ => None,
    }
}

/// The module's functions that a call through a pointer may reach, unless there are too many to try.
pub fn possible_targets(call: Item) -> Vec<Item> {
    const MOST_TARGETS: usize = 6;
    let Some(block) = call
        .block()
        .filter(|_| call.callee().block().is_some() || call.callee().is_parameter())
    else {
        return Vec::new();
    };
    let is_possible = |function: &Item| {
        call.could_call(*function) && function.has_final_body() && function.has_address_taken()
    };
    let mut targets: Vec<Item> = block
        .function()
        .module()
        .functions()
        .into_iter()
        .filter(is_possible)
        .collect();
    if targets.len() > MOST_TARGETS
        && let Some(slot) = virtual_slot(call)
    {
        let is_in_slot = |function: &Item| {
            let mut tables = function
                .users()
                .into_iter()
                .filter(|user| user.block().is_none());
            tables.any(|table| table.operands().get(slot) == Some(function))
        };
        targets.retain(is_in_slot);
    }
    if targets.len() <= MOST_TARGETS {
        targets
    } else {
        Vec::new()
    }
}
