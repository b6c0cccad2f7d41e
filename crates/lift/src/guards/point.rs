//! Writes the guards at one place in a function.

use std::mem::offset_of;

use gridlift_abi::{Binding, Guards, Touch};
use gridlift_llvm::Opcode::LLVMMul;
use gridlift_llvm::{Builder, Item, Ty};

use super::needs::{Message, Need, Number, Size};
use super::runtime::Runtime;

/// The place of some guards, and the spot that they give to the runtime.
pub struct Point<'a> {
    pub builder: Builder,
    pub spot: Item,
    pub runtime: &'a Runtime,
}

impl Point<'_> {
    pub fn ask(&self, offset: usize, result: Ty, arguments: &[Item]) -> Item {
        self.runtime.call(
            &self.builder,
            offset,
            Some(result),
            &[&[self.spot], arguments].concat(),
        )
    }

    pub fn tell(&self, offset: usize, arguments: &[Item]) {
        self.runtime.call(
            &self.builder,
            offset,
            None,
            &[&[self.spot], arguments].concat(),
        );
    }

    pub fn touch(&self, touch: Touch, address: Item, bytes: Item) {
        self.tell(
            offset_of!(Guards, touch),
            &[self.builder.word(touch as i64), address, bytes],
        );
    }

    pub fn word(&self, value: Item) -> Item {
        self.runtime.word(&self.builder, value)
    }

    pub fn bytes(&self, size: Size<Item>) -> Item {
        match size {
            Size::Fixed(bytes) => self.builder.word(bytes),
            Size::Given(bytes) => self.word(bytes),
            Size::Product(left, right) => {
                self.builder
                    .binary(LLVMMul, self.word(left), self.word(right))
            }
        }
    }

    fn number(&self, number: Number) -> Item {
        match number {
            Number::Fixed(value) => self.builder.word(value),
            Number::Given(value) => self.word(value),
            Number::At(address) => {
                let integer = self.runtime.module.integer_type(32);
                self.word(self.builder.load(integer, address))
            }
        }
    }

    /// Its address, count and datatype.
    fn message(&self, message: Message) -> [Item; 3] {
        let count = self.number(message.count);
        [message.address, count, self.number(message.datatype)]
    }

    /// Writes what comes before a call.
    pub fn need(&self, need: Need) {
        let word = |number: i64| self.builder.word(number);
        match need {
            Need::Bytes {
                touch,
                address,
                size,
            } => self.touch(touch, address, self.bytes(size)),
            Need::Publication => self.touch(Touch::Publish, word(0), word(0)),
            Need::Clock => self.touch(Touch::ReadClock, word(0), word(0)),
            Need::Message(touch, message) => {
                let service = match message.binding {
                    Binding::C => offset_of!(Guards, touch_message),
                    Binding::Fortran => offset_of!(Guards, touch_fortran_message),
                };
                let [address, count, datatype] = self.message(message);
                self.tell(service, &[word(touch as i64), address, count, datatype]);
            }
            Need::Start {
                binding, request, ..
            } => {
                let arguments = [word(binding as i64), request];
                self.tell(offset_of!(Guards, before_start), &arguments);
            }
            Need::Wait {
                binding,
                requests,
                count,
                statuses,
            } => {
                let arguments = [word(binding as i64), requests, self.number(count), statuses];
                self.tell(offset_of!(Guards, before_wait), &arguments);
            }
        }
    }

    /// Writes what comes after it.
    pub fn sequel(&self, need: Need) {
        let word = |number: i64| self.builder.word(number);
        match need {
            Need::Start {
                binding,
                request,
                received,
            } => {
                let [address, count, datatype] =
                    received.map_or([word(0); 3], |message| self.message(message));
                let arguments = [word(binding as i64), request, address, count, datatype];
                self.tell(offset_of!(Guards, after_start), &arguments);
            }
            Need::Wait {
                binding,
                requests,
                count,
                ..
            } => {
                let arguments = [word(binding as i64), requests, self.number(count)];
                self.tell(offset_of!(Guards, after_wait), &arguments);
            }
            Need::Bytes { .. } | Need::Message(..) | Need::Publication | Need::Clock => {}
        }
    }
}
