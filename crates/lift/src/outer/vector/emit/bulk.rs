//! Calls of `memset`, `memcpy` and `memmove`.

use gridlift_abi::VECTOR_LANES;
use gridlift_ir::{Cause, Decline};
use gridlift_llvm::IntPredicate::LLVMIntULT;
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item};

use super::Emitter;
use super::forms::Form;
use super::memory::Location;
use crate::outer::vector::shapes::Shape;

impl Emitter<'_> {
    pub(super) fn fill_or_copy(&mut self, call: Item) -> Result<(), Decline> {
        let interleaving = self.subject.interleaving;
        let homes = [0, 1].map(|position| interleaving.home(call, position));
        let mut sizes = homes
            .into_iter()
            .flatten()
            .map(|home| interleaving.element_bytes(home));
        let Some(element_bytes) = sizes.next() else {
            self.lane_by_lane(call);
            return Ok(());
        };
        let [target, source, length] = [0, 1, 2].map(|position| call.operand(position));
        let is_fill = !source.ty().is_pointer();
        let is_uniform = |value: Item| self.shape_of(value) == Shape::Uniform;
        let is_whole = homes[0].is_some()
            && (is_fill || homes[1].is_some())
            && is_uniform(target)
            && is_uniform(source);
        let may_overlap = call.calls("llvm.memmove") && homes.iter().all(Option::is_some);
        let is_direct = is_whole && self.mask().is_none();
        if sizes.any(|other| other != element_bytes)
            || !is_uniform(length)
            || may_overlap && !is_direct
        {
            return Err(
                Cause::Irregular.because("its iterations copy different parts of their scratch")
            );
        }

        let bytes = self.form_of(length).uniform();
        if is_direct {
            let addresses = [(target, homes[0]), (source, homes[1])]
                .map(|(pointer, home)| home.map(|home| self.rescaled(pointer, home, 0)));
            let all_bytes =
                self.builder
                    .binary(LLVMMul, bytes, bytes.ty().constant(VECTOR_LANES as i64));
            let source = addresses[1].unwrap_or_else(|| self.form_of(source).uniform());
            let arguments = [
                addresses[0].expect("the target is interleaved"),
                source,
                all_bytes,
                call.operand(3),
            ];
            self.builder.call(call.callee(), None, &arguments);
        } else {
            self.copy_elements(
                call,
                self.builder
                    .resize(bytes, self.module.integer_type(64), false),
                element_bytes,
            );
        }
        Ok(())
    }

    /// A loop that fills or copies one element of each lane at a time.
    fn copy_elements(&mut self, call: Item, bytes: Item, element_bytes: u32) {
        let element = self.module.integer_type(8 * element_bytes);
        let source = call.operand(1);
        let start_of = |this: &mut Self, position: u32| {
            let is_interleaved = this.subject.interleaving.home(call, position).is_some();
            (
                this.locate(call, position, element),
                if is_interleaved { VECTOR_LANES } else { 1 },
            )
        };
        let (target_start, target_spread) = start_of(self, 0);
        let source_start = source.ty().is_pointer().then(|| start_of(self, 1));
        let done_so_far = self.cell_with(
            Shape::Uniform,
            bytes.ty(),
            &Form::Uniform(self.builder.word(0)),
        );

        let [head, next, after] =
            ["copy", "element", "copied"].map(|name| self.function.add_block(name));
        self.builder.jump(head);
        self.builder = Builder::at_end(head);
        let offset = self.read(&done_so_far).uniform();
        self.builder
            .branch(self.builder.compare(LLVMIntULT, offset, bytes), next, after);
        self.builder = Builder::at_end(next);
        let form = match source_start {
            Some((start, spread)) => {
                self.load_from(self.moved(start, offset, spread), element, call)
            }
            None => {
                let vector_type = element.vector(VECTOR_LANES);
                let ones = self
                    .builder
                    .splat(element.constant(0x0101_0101_0101_0101), VECTOR_LANES);
                let byte = self
                    .builder
                    .resize(self.vector_of(source), vector_type, false);
                Form::Vector(self.builder.binary(LLVMMul, byte, ones))
            }
        };
        self.store_to(
            self.moved(target_start, offset, target_spread),
            &form,
            element,
            call,
        );
        let later = self
            .builder
            .binary(LLVMAdd, offset, self.builder.word(element_bytes.into()));
        self.write_cell(&done_so_far, &Form::Uniform(later));
        self.builder.jump(head);
        self.builder = Builder::at_end(after);
    }

    /// The location some bytes further on. Each of them takes `spread` bytes in memory.
    fn moved(&self, location: Location, bytes: Item, spread: usize) -> Location {
        let distance = self
            .builder
            .binary(LLVMMul, bytes, self.builder.word(spread as i64));
        let onward = |address: Item| self.builder.displace(address, distance);
        match location {
            Location::Interleaved(address) => Location::Interleaved(onward(address)),
            Location::Contiguous {
                lowest,
                is_reversed,
            } => Location::Contiguous {
                lowest: onward(lowest),
                is_reversed,
            },
            Location::Scattered(addresses) => {
                Location::Scattered(addresses.into_iter().map(onward).collect())
            }
        }
    }
}
