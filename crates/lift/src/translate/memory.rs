//! Addresses, loads and stores.

use gridlift_ir::{Decline, Kind, Memory, Place, Type, Value};
use gridlift_llvm::Opcode::{LLVMCall, LLVMGetElementPtr, LLVMInvoke, LLVMLoad, LLVMStore};
use gridlift_llvm::{Item, Layout};

use super::names::source_name;
use super::odd_integers::OddWidth;
use super::{Parts, Translator, unsupported};

/// The largest local variable that each thread gets a copy of.
const MOST_PRIVATE_BYTES: i64 = 32 << 10;

fn place(address: Value, offset: i64, ty: Type, align: u32) -> Place {
    Place {
        align: align.min(ty.bytes() as u32),
        ..Place::new(address.offset(offset), Memory::Host, ty)
    }
}

/// How far past some pointer a load reads, if the optimiser has made a constant of that.
pub(super) fn field_offset(layout: Layout, load: Item) -> Option<i64> {
    let address = load
        .is(LLVMLoad)
        .then(|| load.operand(0))
        .filter(|address| address.is(LLVMGetElementPtr))?;
    let [_, index] = address.operands()[..] else {
        return None;
    };
    index.integer()?.checked_mul(layout.size(address.pointee()))
}

impl Translator<'_> {
    pub(super) fn element_address(&mut self, item: Item) -> Result<Value, Decline> {
        let layout = self.context.layout;
        let operands = item.operands();
        let mut address = self.scalar(operands[0])?;
        let mut ty = item.pointee();
        for (position, &index) in operands[1..].iter().enumerate() {
            if position > 0 && ty.is_struct() {
                let field = index
                    .integer()
                    .ok_or_else(|| unsupported("a vector of addresses", item))?
                    as u32;
                address = address.offset(layout.member_offset(ty, field));
                ty = ty.member(field);
            } else {
                ty = if position > 0 { ty.member(0) } else { ty };
                address = address.offset(self.scalar(index)?.resized(Type::I64) * layout.size(ty));
            }
        }
        Ok(address)
    }

    pub(super) fn load(&mut self, item: Item) -> Result<Parts, Decline> {
        let address = self.plain_address(item, 0)?;
        let results = self.variables_for(item)?;
        for (&result, (ty, offset)) in results.iter().zip(self.context.parts(item.ty())?) {
            self.push(
                true.into(),
                Kind::Load {
                    result,
                    place: place(address, offset, ty, item.alignment()),
                },
            );
        }
        Ok(results)
    }

    /// Notes where the values that start a loop's phi were loaded, as the loop may go on to load their neighbours.
    pub(super) fn note_loads(&mut self, phi: Item) -> Result<(), Decline> {
        for (_, load) in phi.incoming().into_iter().filter(|way| way.1.is(LLVMLoad)) {
            if let Some(&[variable]) = self.known.get(&load).map(Vec::as_slice) {
                let base = self.scalar(load.operand(0))?.base();
                self.output.facts.of_mut(variable).loaded_through = Some(base);
            }
        }
        Ok(())
    }

    /// Notes the inputs that were loaded from a global pointer which the region loads again, so that they can be one array.
    pub(super) fn note_reloaded_globals(&mut self) {
        let inputs = &self.output.inputs;
        for input in inputs
            .iter()
            .filter(|input| input.item.is(LLVMLoad) && input.item.ty().is_pointer())
        {
            let global = input.item.operand(0);
            let address = inputs
                .iter()
                .find(|other| other.item == global && global.is_global_variable());
            let may_change_it = |own: Item| {
                own.is(LLVMStore) && own.operand(1) == global
                    || (own.is(LLVMCall) || own.is(LLVMInvoke))
                        && !own.calls("llvm.")
                        && !own.only_computes()
            };
            let mut instructions = self
                .context
                .function
                .blocks()
                .into_iter()
                .flat_map(|block| block.instructions());
            if let Some(address) = address.filter(|_| !instructions.any(may_change_it)) {
                self.output.facts.of_mut(input.variables[0]).copy_of_global =
                    Some(address.variables[0]);
            }
        }
    }

    pub(super) fn store(&mut self, item: Item) -> Result<Parts, Decline> {
        let address = self.plain_address(item, 1)?;
        let stored = item.operand(0);
        for (value, (ty, offset)) in self
            .value(stored)?
            .into_iter()
            .zip(self.context.parts(stored.ty())?)
        {
            self.push(
                true.into(),
                Kind::Store {
                    value,
                    place: place(address, offset, ty, item.alignment()),
                },
            );
        }
        Ok(Vec::new())
    }

    fn plain_address(&mut self, access: Item, operand: u32) -> Result<Value, Decline> {
        if !access.is_plain_access() {
            return Err(unsupported("a volatile or atomic access", access));
        }
        let moved = if access.is(LLVMLoad) {
            access
        } else {
            access.operand(0)
        };
        if OddWidth::of(moved.ty()).is_some_and(|width| !width.fills_limbs()) {
            return Err(unsupported("an access to part of a byte", access));
        }
        // Maths functions and the runtime write there too, outside any transaction.
        if access.operand(operand).calls("__errno_location") {
            return Err(unsupported("a use of `errno`", access));
        }
        self.scalar(access.operand(operand))
    }

    pub(super) fn read(&mut self, condition: Value, address: Value, ty: Type) -> Value {
        let result = Value::variable(ty);
        self.push(
            condition,
            Kind::Load {
                result,
                place: Place::new(address, Memory::Host, ty),
            },
        );
        result
    }

    pub(super) fn reserve(&mut self, variable: Item) -> Result<Parts, Decline> {
        let size = |count: i64| count.saturating_mul(self.context.layout.size(variable.pointee()));
        let bytes = variable
            .operand(0)
            .integer()
            .map(size)
            .filter(|&bytes| bytes <= MOST_PRIVATE_BYTES);
        let bytes =
            bytes.ok_or_else(|| unsupported("a large or variable-length local array", variable))?;
        let result = Value::variable(Type::PTR).named(&source_name(variable));
        self.output.facts.of_mut(result).object_bytes = Some(bytes);
        let guard = std::mem::replace(&mut self.guard, true.into());
        self.push(
            true.into(),
            Kind::Reserve {
                result,
                bytes,
                memory: Memory::Private,
            },
        );
        self.guard = guard;
        Ok(vec![result])
    }
}
