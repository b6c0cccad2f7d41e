//! What each instruction of the host's means to an open transaction.

use gridlift_abi::{Action, ENTRY_SYMBOL, Heap, LEAST_BULK_BYTES, Touch};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Item, Module};

use super::library;
use super::needs::{Need, Size};
use super::privacy::{Privacy, base_of};

/// The positions of two fields of a [`gridlift_abi::Region`].
const GPU_PLAN_FIELD: u32 = 5;
const STATE_FIELD: u32 = 10;
/// In LLVM's `allockind`, the flag of an allocator that clears its blocks.
const CLEARS: u64 = 16;
/// They touch no memory, although LLVM says so to keep them in place.
const IDLE_INTRINSICS: [&str; 6] = [
    "llvm.lifetime.start",
    "llvm.stacksave",
    "llvm.prefetch",
    "llvm.invariant.",
    "llvm.assume",
    "llvm.sideeffect",
];
/// No file of the program's defines a function whose name starts so.
const LIBRARY_PREFIXES: [&str; 8] = [
    "_Fortran", "MPI_", "mpi_", "_ZNSt", "_ZNKSt", "_ZNSo", "_ZSt", "__cxa_",
];

/// Bytes that an instruction certainly loads or stores.
#[derive(Clone, Copy)]
pub struct Access {
    pub address: Item,
    /// A 64-bit integer.
    pub bytes: Item,
    pub is_store: bool,
}

/// What an instruction needs of the runtime in guarded code.
#[derive(Clone)]
pub enum Effect {
    /// The loads come first.
    Accesses(Vec<Access>),
    /// A `memcpy`, `memmove` or `memset` that is long enough for the device to make.
    Bulk(Vec<Access>),
    Library(Vec<Need>),
    /// A call of the runtime's entry.
    Region {
        has_gpu_plan: bool,
        frame_bytes: i64,
    },
    /// The load of the work below which a region skips the runtime.
    LeastWork,
    /// A call of a function of this module.
    Call(Item),
    CallByAddress,
    /// A call of a function that another file of the program may define.
    CallElsewhere,
    Allocates(Heap),
    /// It returns a block that it has cleared.
    Clears(Size<Item>),
    Releases(Heap),
    /// A variable goes out of scope.
    EndsLife {
        address: Item,
        bytes: i64,
    },
    /// The stack is cut back to this address.
    CutsStack(Item),
    Closes(Action),
}

/// Reads the instructions of one module.
pub struct Reader {
    module: Module,
    pub privacy: Privacy,
    /// The writable parts of the regions, and whether each has a GPU plan.
    states: Vec<(Item, bool)>,
}

fn descriptor_field(entry_call: Item, position: u32) -> Option<Item> {
    entry_call.operand(0).initial_value()?.element(position)
}

fn has_gpu_plan(entry_call: Item) -> bool {
    descriptor_field(entry_call, GPU_PLAN_FIELD).is_some_and(|plan| !plan.is_null())
}

impl Reader {
    pub fn new(module: Module) -> Self {
        let calls = module
            .function(ENTRY_SYMBOL)
            .into_iter()
            .flat_map(Item::users)
            .filter(|user| user.is_call());
        let states: Vec<_> = calls
            .filter_map(|call| Some((descriptor_field(call, STATE_FIELD)?, has_gpu_plan(call))))
            .collect();
        let mut privacy = Privacy::default();
        for &(state, _) in states.iter() {
            privacy.exempt(state);
        }
        Self {
            module,
            privacy,
            states,
        }
    }

    /// `None` if it needs nothing. A return is the caller's business.
    pub fn effect(&mut self, instruction: Item) -> Option<Effect> {
        match instruction.opcode()? {
            LLVMLoad if self.states.contains(&(instruction.operand(0), true)) => {
                Some(Effect::LeastWork)
            }
            LLVMLoad => self.load_or_store(instruction, instruction.operand(0), instruction),
            LLVMStore => {
                self.load_or_store(instruction, instruction.operand(1), instruction.operand(0))
            }
            LLVMCall | LLVMInvoke => self.effect_of_call(instruction),
            LLVMFence | LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMVAArg => {
                Some(Effect::Closes(Action::Synchronisation))
            }
            LLVMResume => Some(Effect::Closes(Action::Return)),
            _ => None,
        }
    }

    fn load_or_store(&mut self, instruction: Item, address: Item, value: Item) -> Option<Effect> {
        let is_private = self.privacy.covers(address);
        // Another thread or a handler can only give a sign through a variable that it can reach.
        let is_out_of_reach = is_private && base_of(address).is(LLVMAlloca);
        let is_sign = !instruction.is_plain_access() && !is_out_of_reach;
        if is_sign || address.ty().address_space() != Some(0) || value.ty().is_scalable() {
            return Some(Effect::Closes(Action::Synchronisation));
        }
        let bytes = self
            .module
            .integer_type(64)
            .constant(self.module.layout().stored_size(value.ty()));
        (!is_private).then(|| {
            Effect::Accesses(vec![Access {
                address,
                bytes,
                is_store: instruction.is(LLVMStore),
            }])
        })
    }

    pub fn effect_of_call(&mut self, call: Item) -> Option<Effect> {
        let callee = call.callee();
        if callee.is_inline_assembly() {
            return Some(Effect::Closes(Action::Synchronisation));
        }
        if !callee.is_function() {
            let is_hook = |&(state, _): &(Item, bool)| {
                callee.is(LLVMLoad) && base_of(callee.operand(0)) == state
            };
            return (!self.states.iter().any(is_hook)).then_some(Effect::CallByAddress);
        }
        let name = callee.name();
        if name == ENTRY_SYMBOL {
            return Some(self.region(call));
        }
        if name.starts_with("llvm.") {
            return self.intrinsic(call, &name);
        }
        if callee.is_emitted() && callee.has_final_body() {
            let passes_memory =
                (0..call.arguments().len()).any(|position| call.bytes_by_value(position) > 0);
            let is_idle = call.only_computes() && call.keeps_to_itself() && !passes_memory;
            return (!is_idle).then(|| {
                if call.calls_as_declared() {
                    Effect::Call(callee)
                } else {
                    UNKNOWN
                }
            });
        }
        if let Some(effect) = allocator(call, &name) {
            return Some(effect);
        }
        if let Some(needs) = library::needs_of(call) {
            return self.library_call(needs);
        }
        let is_library = || {
            LIBRARY_PREFIXES.iter().any(|p| name.starts_with(p)) || callee.is_in_system_library()
        };
        let passes_memory =
            (0..call.arguments().len()).any(|position| call.bytes_by_value(position) > 0);
        (passes_memory || !call.keeps_to_itself()).then(|| {
            if is_library() {
                UNKNOWN
            } else {
                Effect::CallElsewhere
            }
        })
    }

    fn region(&self, call: Item) -> Effect {
        let frame = call.operand(1);
        if !frame.is(LLVMAlloca) || frame.operand(0).integer() != Some(1) {
            return UNKNOWN;
        }
        Effect::Region {
            has_gpu_plan: has_gpu_plan(call),
            frame_bytes: self.module.layout().size(frame.pointee()),
        }
    }

    fn library_call(&mut self, mut needs: Vec<Need>) -> Option<Effect> {
        needs.retain(|need| {
            let is_private = |address: Item| address.is_null() || self.privacy.covers(address);
            !need.only_concerns().is_some_and(is_private)
        });
        (!needs.is_empty()).then_some(Effect::Library(needs))
    }

    fn intrinsic(&mut self, call: Item, name: &str) -> Option<Effect> {
        let is_copy = ["llvm.memcpy.p0.p0.i64", "llvm.memmove.p0.p0.i64"].contains(&name);
        if (is_copy || name == "llvm.memset.p0.i64") && call.operand(3).is_null() {
            return self.bulk(call, is_copy);
        }
        if name.starts_with("llvm.lifetime.end") {
            let address = *call.arguments().last()?;
            if !address.is(LLVMAlloca) || self.privacy.covers(address) {
                return None;
            }
            let bytes = self.module.layout().size(address.pointee());
            let count = address.operand(0).integer();
            return Some(count.map_or(UNKNOWN, |count| Effect::EndsLife {
                address,
                bytes: bytes * count,
            }));
        }
        if name.starts_with("llvm.stackrestore") {
            return Some(Effect::CutsStack(call.operand(0)));
        }
        (!IDLE_INTRINSICS.iter().any(|idle| name.starts_with(idle)) && !call.keeps_to_itself())
            .then_some(UNKNOWN)
    }

    fn bulk(&mut self, call: Item, is_copy: bool) -> Option<Effect> {
        let bytes = call.operand(2);
        let source = is_copy.then(|| Access {
            address: call.operand(1),
            bytes,
            is_store: false,
        });
        let all: Vec<_> = source
            .into_iter()
            .chain([Access {
                address: call.operand(0),
                bytes,
                is_store: true,
            }])
            .collect();
        let shared: Vec<_> = all
            .iter()
            .copied()
            .filter(|access| !self.privacy.covers(access.address))
            .collect();
        let may_be_long = bytes
            .integer()
            .is_none_or(|known| known >= LEAST_BULK_BYTES as i64);
        if may_be_long && shared.len() == all.len() {
            Some(Effect::Bulk(shared))
        } else {
            (!shared.is_empty()).then_some(Effect::Accesses(shared))
        }
    }
}

const UNKNOWN: Effect = Effect::Closes(Action::Call);

/// The effect of a call that makes or releases a block.
fn allocator(call: Item, name: &str) -> Option<Effect> {
    let arguments = call.arguments();
    let is_word = |value: &Item| value.ty().integer_bits() == Some(64);
    // The languages let a compiler leave out or reuse only these allocations.
    let is_elidable = call.attribute("builtin").is_some();
    let clears = call
        .callee()
        .attribute("allockind")
        .is_some_and(|kind| kind & CLEARS != 0);
    let is_rusts = |what: &str| {
        ["__rust_", "__rdl_"]
            .iter()
            .any(|kind| name.ends_with(&format!("{kind}{what}")))
    };
    Some(match (name, &arguments[..]) {
        ("malloc", [bytes]) if is_word(bytes) => Effect::Allocates(Heap::C),
        ("_Znwm", [_]) if is_elidable => Effect::Allocates(Heap::Objects),
        ("_Znam", [_]) if is_elidable => Effect::Allocates(Heap::Arrays),
        ("free", [block]) if block.ty().is_pointer() => Effect::Releases(Heap::C),
        ("_ZdlPv" | "_ZdlPvm", _) if is_elidable => Effect::Releases(Heap::Objects),
        ("_ZdaPv" | "_ZdaPvm", _) if is_elidable => Effect::Releases(Heap::Arrays),
        ("calloc", &[count, bytes]) if call.is(LLVMCall) => {
            Effect::Clears(Size::Product(count, bytes))
        }
        (_, &[bytes, _]) if is_rusts("alloc_zeroed") && call.is(LLVMCall) => {
            Effect::Clears(Size::Given(bytes))
        }
        (_, &[address, bytes, _]) if is_rusts("dealloc") => Effect::Library(vec![Need::Bytes {
            touch: Touch::Dispose,
            address,
            size: Size::Given(bytes),
        }]),
        _ if is_rusts("alloc") || is_rusts("no_alloc_shim_is_unstable_v2") => {
            Effect::Library(Vec::new())
        }
        _ if clears => UNKNOWN,
        _ => return None,
    })
}
