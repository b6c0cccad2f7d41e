//! What a region takes over from the code around it, once all regions of its function are chosen.

use gridlift_ir::{Callee, Kind, Op, Slot, Stmt, Transient, Type, Value};
use gridlift_llvm::Opcode::LLVMAlloca;
use gridlift_llvm::{Edge, Item, RawMemo, RawWaiting};

use crate::block_owners::BlockOwners;
use crate::extent::Extent;
use crate::flow::Flow;
use crate::prelude::{self, Waiting};
use crate::privacy::Private;
use crate::site::Site;
use crate::survey::Survey;
use crate::translate::Context;

impl Survey {
    /// Gives a site its [surroundings](gridlift_ir::Surroundings), once the regions are final.
    pub fn surround(&self, site: &mut Site, extent: &Extent, owners: &BlockOwners) {
        let Self {
            flow,
            context,
            aliases,
            waiting,
            ..
        } = self;
        let pointers: Vec<_> = site
            .inputs
            .iter()
            .map(|input| input.value)
            .filter(|item| item.ty().is_pointer())
            .collect();
        let calls = prelude::find(
            flow,
            (extent, owners),
            &pointers,
            aliases,
            &mut waiting.borrow_mut(),
        );
        site.region.surroundings.prelude_may_set_sizes =
            prelude::may_set_sizes(flow, extent, &calls, aliases);
        for waiting in calls.iter() {
            site.add_to_prelude(flow, waiting);
        }
        for input in pointers {
            // Another region would make the array without noting its size.
            let is_made_outside = |private: &Private| !owners.holds(private.allocation);
            if let Some(private) =
                Private::at(flow, extent, input).filter(|own| own.is_new && is_made_outside(own))
            {
                site.add_transient(context, input, &private);
            }
        }
    }
}

impl Site {
    fn add_to_prelude(
        &mut self,
        flow: &Flow,
        &Waiting {
            call,
            array,
            ref detours,
        }: &Waiting,
    ) {
        let detours = detours
            .iter()
            .map(|&(from, successor)| Edge {
                from: flow.blocks[from],
                successor,
            })
            .collect();
        self.waiting.push(RawWaiting {
            call,
            offset: self.region.record_bytes,
            detours,
        });
        let (callee, source, align) = if call.calls("llvm.memset") {
            (Callee::Fill, Type::I8, call.argument_alignment(0))
        } else {
            (
                Callee::Copy,
                Type::PTR,
                call.argument_alignment(0).min(call.argument_alignment(1)),
            )
        };
        let to = self
            .memo(call, 0, Type::PTR)
            .named(&self.variable(array).name().unwrap_or_default());
        let from = self.memo(call, 1, source);
        let bytes = self.memo(call, 2, Type::I64);
        // The length is written as a multiple, so that whole words are moved without a guard.
        let shift = i64::from(call.trailing_zeros(2).min(align.trailing_zeros()).min(3));
        let words = bytes.binary(Op::LShr, shift);
        let arguments = vec![to, from, words * (1 << shift), (1 << shift).into()];
        let kind = Kind::Call {
            callee,
            arguments,
            results: Vec::new(),
        };
        self.region.surroundings.prelude.push(Stmt {
            guard: !words.equals(0),
            line: call.line(),
            kind,
        });
    }

    fn add_transient(&mut self, context: &Context, input: Item, private: &Private) {
        let allocation = private.allocation;
        let start = self.variable(input);
        let mut bytes = Value::from(if allocation.is(LLVMAlloca) {
            context.layout.size(allocation.pointee())
        } else {
            1
        });
        for position in 0..private.factors {
            let factor = allocation.operand(position);
            bytes = match (factor.integer(), factor.ty().integer_bits()) {
                (Some(known), _) => bytes * known,
                (None, Some(64)) => bytes * self.memo(allocation, position, Type::I64),
                _ => return,
            };
        }
        self.region.surroundings.transients.push(Transient {
            start,
            bytes,
            is_blank: private.is_blank,
        });
    }

    /// A further input, which is what an operand was when its instruction was last reached.
    fn memo(&mut self, instruction: Item, operand: u32, ty: Type) -> Value {
        let slot = Slot {
            variable: Value::variable(ty),
            offset: self.region.record_bytes,
        };
        self.memos.push(RawMemo {
            instruction,
            operand,
            offset: slot.offset,
        });
        self.region.record_bytes += 8;
        self.region.inputs.push_mut(slot).variable
    }

    fn variable(&self, input: Item) -> Value {
        let offset = self
            .inputs
            .iter()
            .find(|field| field.value == input)
            .map(|field| field.offset);
        self.region
            .inputs
            .iter()
            .find(|slot| Some(slot.offset) == offset)
            .expect("an input has a slot")
            .variable
    }
}
