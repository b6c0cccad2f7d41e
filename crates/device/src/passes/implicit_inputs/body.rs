//! What one function's own instructions need, and whom they call.

use std::collections::HashSet;

use gridlift_llvm::{Item, Opcode};

use super::inputs::*;
use super::{Form, is_entry, is_version_4};
use crate::Module;
use crate::analysis::launch::all_callers_are_known;
use crate::analysis::pointers;
use crate::vendor::{AMD_PRIVATE_SPACE, AXES, SHARED_SPACE};

/// The global data share, which is reached like shared memory.
const REGION_SPACE: u32 = 2;

pub(super) struct Body {
    module: Module,
    form: Form,
    is_entry: bool,
    /// From gfx9 on, registers hold the bounds of the address spaces and the queue's doorbell.
    has_aperture_registers: bool,
    seen_constants: HashSet<Item>,
    pub needs: Inputs,
    pub callees: Vec<Item>,
    pub makes_calls: bool,
}

impl Body {
    pub fn scan(module: Module, function: Item, form: Form, generation: u32) -> Self {
        let mut body = Self {
            module,
            form,
            is_entry: is_entry(function),
            has_aperture_registers: generation >= 9,
            seen_constants: HashSet::new(),
            needs: 0,
            callees: Vec::new(),
            makes_calls: false,
        };
        for instruction in function.instructions() {
            body.operation(instruction);
            match instruction.called() {
                Some(called) if called.is_intrinsic() => {
                    body.needs |= body.intrinsic(instruction, called)
                }
                Some(called) if !called.is_inline_assembly() => body.call(instruction, called),
                _ => {}
            }
        }
        body
    }

    /// Looks at an instruction, or at a constant nested in one.
    fn operation(&mut self, value: Item) {
        if value.opcode() == Some(Opcode::LLVMAddrSpaceCast) {
            self.needs |= self.cast_from(value.operand(0));
        }
        // Outside a kernel, code that names shared memory may have to trap.
        let shared = value.is_global()
            && matches!(
                value.ty().address_space(),
                Some(SHARED_SPACE | REGION_SPACE)
            );
        if shared && !self.is_entry && self.form == Form::Negative {
            self.needs |= self.apertures();
        }
        // What a global starts as is no part of the code that names it.
        for operand in value.operands().into_iter().filter(|_| !value.is_global()) {
            if operand.is_constant() && self.seen_constants.insert(operand) {
                self.operation(operand);
            }
        }
    }

    fn cast_from(&self, pointer: Item) -> Inputs {
        match pointer.ty().address_space() {
            Some(SHARED_SPACE) => self.without_registers(self.apertures()),
            Some(AMD_PRIVATE_SPACE) => self.without_registers(self.apertures()) | FLAT_SCRATCH_INIT,
            _ => 0,
        }
    }

    fn without_registers(&self, inputs: Inputs) -> Inputs {
        if self.has_aperture_registers {
            0
        } else {
            inputs
        }
    }

    /// The input through which the bounds of the address spaces are read.
    fn apertures(&self) -> Inputs {
        if self.form == Form::Positive || is_version_4(self.module) {
            QUEUE_POINTER
        } else {
            HIDDEN_ARGUMENTS
        }
    }

    fn intrinsic(&self, call: Item, callee: Item) -> Inputs {
        let name = callee.name();
        let name = ["llvm.amdgcn.", "llvm.r600.read.", "llvm."]
            .iter()
            .find_map(|p| name.strip_prefix(p))
            .unwrap_or("");
        if let Some((register, axis)) = name.rsplit_once('.')
            && let Some(axis) = AXES.iter().position(|&known| known == axis)
            && let Some(x) = match register {
                "workitem.id" | "tidig" => Some(ITEM_ID_X),
                "workgroup.id" | "tgid" => Some(GROUP_ID_X),
                "cluster.id" => Some(CLUSTER_ID_X),
                _ => None,
            }
        {
            // The hardware always gives an entry function its x IDs.
            return if axis == 0 && self.is_entry {
                0
            } else {
                x << axis
            };
        }
        match name {
            "dispatch.ptr" => DISPATCH_POINTER,
            "dispatch.id" => DISPATCH_ID,
            "lds.kernel.id" => LDS_KERNEL_ID,
            "kernarg.segment.ptr" => KERNEL_ARGUMENTS,
            "implicitarg.ptr" if self.form == Form::Positive => HIDDEN_ARGUMENTS,
            "implicitarg.ptr" => HIDDEN_ARGUMENTS | self.fields_read(call),
            "queue.ptr" => QUEUE_POINTER | self.apertures(),
            "is.shared" | "is.private" => self.without_registers(self.apertures()),
            "trap" | "debugtrap" | "ubsantrap" if self.form == Form::Positive => QUEUE_POINTER,
            "trap" | "debugtrap" | "ubsantrap" => {
                self.without_registers(QUEUE_POINTER | self.apertures())
            }
            _ if name.starts_with("addrspacecast.nonnull.") => self.cast_from(call.operand(0)),
            _ if callee.has_attribute("nocallback") => 0,
            _ => ALL,
        }
    }

    fn fields_read(&self, pointer: Item) -> Inputs {
        let reach = pointers::follow(self.module, pointer);
        let touched = |at: i64| {
            reach.escapes
                || reach
                    .accesses
                    .iter()
                    .any(|(_, bytes)| bytes.start < at + 8 && at < bytes.end)
        };
        let fields = if is_version_4(self.module) {
            FIELDS_V4
        } else {
            FIELDS_V5
        };
        fields
            .iter()
            .filter(|(at, _)| touched(*at))
            .fold(0, |inputs, (_, field)| inputs | field)
    }

    fn call(&mut self, call: Item, called: Item) {
        self.makes_calls = true;
        let listed = || {
            call.metadata("callees")?
                .into_iter()
                .map(|item| item.filter(|f| f.is_function()))
                .collect()
        };
        match targets(called).or_else(listed) {
            Some(targets) => self.callees.extend(targets),
            None => self.needs = ALL,
        }
    }
}

/// Every function that a pointer may hold, if they can all be named.
fn targets(pointer: Item) -> Option<Vec<Item>> {
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![pointer];
    while let Some(value) = pending.pop() {
        match value.opcode() {
            _ if !seen.insert(value) => {}
            Some(Opcode::LLVMSelect) => pending.extend(&value.operands()[1..]),
            Some(Opcode::LLVMPHI) => pending.extend(value.operands()),
            None if value.is_function() => found.push(value),
            _ => {
                let function = value
                    .parameter_of()
                    .filter(|&function| all_callers_are_known(function))?;
                let position = function
                    .parameters()
                    .iter()
                    .position(|&parameter| parameter == value)?;
                for call in function.direct_calls() {
                    pending.push(*call.arguments().get(position)?);
                }
            }
        }
    }
    Some(found)
}
