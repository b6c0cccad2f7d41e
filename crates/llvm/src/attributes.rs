//! The attributes of functions, parameters and calls.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMAttributeRef;
use llvm_sys::{LLVMAttributeFunctionIndex as FUNCTION, LLVMAttributeReturnIndex as RESULT};

use crate::Item;
use crate::ffi::{queries, text};

/// The number by which LLVM knows one of its own attributes.
fn kind(name: &str) -> u32 {
    // SAFETY: it reads as many bytes as the name has.
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

fn place_of_parameter(index: usize) -> u32 {
    index as u32 + 1
}

impl Item {
    /// The number in one of LLVM's own attributes of a function or a call.
    pub fn attribute(self, name: &str) -> Option<u64> {
        self.number_at(FUNCTION, name)
    }

    /// Whether a function or a call has one of LLVM's own attributes, such as `convergent`.
    pub fn has_attribute(self, name: &str) -> bool {
        self.attribute_at(FUNCTION, name).is_some()
    }

    /// Whether a function's parameter has one of LLVM's own attributes.
    pub fn parameter_has(self, index: usize, name: &str) -> bool {
        self.attribute_at(place_of_parameter(index), name).is_some()
    }

    /// What a call promises of the address in one of its arguments.
    pub fn argument_alignment(self, index: u32) -> u64 {
        let place = place_of_parameter(index as usize);
        self.number_at(place, "align").unwrap_or(1)
    }

    /// The bytes that a parameter promises can be read through it.
    pub fn dereferenceable_bytes(self) -> i64 {
        let promise = self.parameter_of().and_then(|function| {
            let index = function.parameters().iter().position(|&own| own == self)?;
            function.number_at(place_of_parameter(index), "dereferenceable")
        });
        promise.unwrap_or(0) as i64
    }

    /// Whether a function or a call states the range of its result.
    pub fn declares_range(self) -> bool {
        self.attribute_at(RESULT, "range").is_some()
    }

    /// The ends of a call's own `range` attribute, as signed numbers.
    pub fn range_attribute(self) -> Option<(i64, i64)> {
        self.attribute_at(RESULT, "range")?;
        // The C interface can write this attribute but not read it.
        let text = self.to_string();
        let (_, from_width) = text.split_once(" range(i")?;
        let (attribute, _) = from_width.split_once(')')?;
        let (_, ends) = attribute.split_once(' ')?;
        let (low, high) = ends.split_once(", ")?;
        Some((low.parse().ok()?, high.parse().ok()?))
    }
}

queries!(Item {
    fn attribute_at(self, place: u32, name: &str) -> Option<LLVMAttributeRef> {
        let found = if self.is_function() {
            LLVMGetEnumAttributeAtIndex(self.0, place, kind(name))
        } else {
            self.is_call().then(|| LLVMGetCallSiteEnumAttribute(self.0, place, kind(name)))?
        };
        (!found.is_null()).then_some(found)
    }

    /// The attribute is one that holds a number, or nothing.
    fn number_at(self, place: u32, name: &str) -> Option<u64> {
        Some(LLVMGetEnumAttributeValue(self.attribute_at(place, name)?))
    }

    /// Gives a function one of LLVM's own attributes. `memory` with 0 stands for `memory(none)`.
    pub fn add_attribute(self, name: &str, number: u64) {
        assert!(kind(name) != 0, "{name} is no attribute");
        let new = LLVMCreateEnumAttribute(self.ty().context(), kind(name), number);
        LLVMAddAttributeAtIndex(self.checked(LLVMIsAFunction), FUNCTION, new)
    }

    /// Takes one of those away.
    pub fn remove_attribute(self, name: &str) {
        LLVMRemoveEnumAttributeAtIndex(self.checked(LLVMIsAFunction), FUNCTION, kind(name))
    }

    /// The value of a function's string attribute.
    pub fn text_attribute(self, key: &str) -> Option<String> {
        let function = self.checked(LLVMIsAFunction);
        let found = LLVMGetStringAttributeAtIndex(function, FUNCTION, key.as_ptr().cast(), key.len() as u32);
        (!found.is_null()).then(|| {
            let mut length = 0;
            let start = LLVMGetStringAttributeValue(found, &raw mut length);
            text(start, length as usize)
        })
    }

    /// Sets that.
    pub fn set_text_attribute(self, key: &str, value: &str) {
        let context = self.ty().context();
        let new =
            LLVMCreateStringAttribute(context, key.as_ptr().cast(), key.len() as u32, value.as_ptr().cast(), value.len() as u32);
        LLVMAddAttributeAtIndex(self.checked(LLVMIsAFunction), FUNCTION, new)
    }

    /// Takes that away.
    pub fn remove_text_attribute(self, key: &str) {
        LLVMRemoveStringAttributeAtIndex(self.checked(LLVMIsAFunction), FUNCTION, key.as_ptr().cast(), key.len() as u32)
    }

    /// Says that a call returns an integer from `low` up to `high`.
    pub fn set_range_attribute(self, low: u64, high: u64) {
        let bits = self.ty().integer_bits().filter(|&bits| bits <= 64).expect("it returns an integer");
        let new = LLVMCreateConstantRangeAttribute(self.ty().context(), kind("range"), bits, &low, &high);
        LLVMAddCallSiteAttribute(self.checked(LLVMIsACallInst), RESULT, new)
    }
});
