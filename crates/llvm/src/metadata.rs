//! Metadata, which the C interface hands out wrapped in values.

use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMMetadataRef};

use crate::ffi::{c_string, queries, text};
use crate::value::item;
use crate::{Item, Module};

/// The way of merging a module flag that lets a library have another value.
const OVERRIDE: i64 = 4;

/// A node of constants, strings and other nodes.
fn node(context: LLVMContextRef, items: &[Item]) -> LLVMMetadataRef {
    // SAFETY: the handles are live, and belong to the context.
    unsafe {
        let mut members: Vec<_> = items.iter().map(|own| LLVMValueAsMetadata(own.0)).collect();
        LLVMMDNodeInContext2(context, members.as_mut_ptr(), members.len())
    }
}

impl Module {
    /// An integer module flag.
    pub fn flag(self, name: &str) -> Option<u64> {
        let value_of = |flag: Item| match flag.node_items()[..] {
            [_, Some(key), Some(value)] if key.metadata_text()? == name => value.unsigned(),
            _ => None,
        };
        let flags = self.metadata("llvm.module.flags");
        flags.into_iter().find_map(value_of)
    }

    /// Adds an integer module flag, in which a library may differ.
    pub fn set_flag(self, name: &str, value: i64) {
        let integer = self.integer_type(32);
        let flag = [
            integer.constant(OVERRIDE),
            self.metadata_text(name),
            integer.constant(value),
        ];
        self.add_metadata("llvm.module.flags", &flag);
    }
}

queries!(Module {
    /// A metadata string.
    pub fn metadata_text(self, text: &str) -> Item {
        let string = LLVMMDStringInContext2(self.context(), text.as_ptr().cast(), text.len());
        Item(LLVMMetadataAsValue(self.context(), string))
    }

    /// The nodes that are listed under a name.
    pub fn metadata(self, name: &str) -> Vec<Item> {
        let name = c_string(name);
        let mut raw = vec![null_mut(); LLVMGetNamedMetadataNumOperands(self.0, name.as_ptr()) as usize];
        LLVMGetNamedMetadataOperands(self.0, name.as_ptr(), raw.as_mut_ptr());
        raw.into_iter().map(Item).collect()
    }

    /// Lists one more node under a name.
    pub fn add_metadata(self, name: &str, items: &[Item]) {
        let new = LLVMMetadataAsValue(self.context(), node(self.context(), items));
        LLVMAddNamedMetadataOperand(self.0, c_string(name).as_ptr(), new)
    }
});

queries!(Item {
    fn metadata_kind(self, name: &str) -> u32 {
        LLVMGetMDKindIDInContext(self.ty().context(), name.as_ptr().cast(), name.len() as u32)
    }

    /// The items of the node that an instruction or a function carries under a name.
    pub fn metadata(self, name: &str) -> Option<Vec<Option<Item>>> {
        let kind = self.metadata_kind(name);
        if self.is_instruction() {
            return Some(item(LLVMGetMetadata(self.0, kind))?.node_items());
        }
        let mut count = 0;
        let entries = LLVMGlobalCopyAllMetadata(self.checked(LLVMIsAFunction), &raw mut count);
        let position = (0..count as u32).find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind);
        let found = position.map(|index| LLVMValueMetadataEntriesGetMetadata(entries, index));
        LLVMDisposeValueMetadataEntries(entries);
        Some(Item(LLVMMetadataAsValue(self.ty().context(), found?)).node_items())
    }

    /// Has an instruction or a function carry a node under a name.
    pub fn set_metadata(self, name: &str, items: &[Item]) {
        let context = self.ty().context();
        let kind = self.metadata_kind(name);
        if self.is_instruction() {
            LLVMSetMetadata(self.0, kind, LLVMMetadataAsValue(context, node(context, items)))
        } else {
            LLVMGlobalSetMetadata(self.checked(LLVMIsAFunction), kind, node(context, items))
        }
    }

    /// Gives an access the tag for alias analysis that another has.
    pub fn copy_tag_from(self, other: Item) {
        let kind = self.metadata_kind("tbaa");
        let tag = LLVMGetMetadata(other.checked(LLVMIsAInstruction), kind);
        LLVMSetMetadata(self.checked(LLVMIsAInstruction), kind, tag)
    }

    /// The items of a node, where `null` is `None`. Any other value has none.
    pub fn node_items(self) -> Vec<Option<Item>> {
        if !self.is_a(LLVMIsAMDNode) {
            return Vec::new();
        }
        let mut raw = vec![null_mut(); LLVMGetMDNodeNumOperands(self.0) as usize];
        LLVMGetMDNodeOperands(self.0, raw.as_mut_ptr());
        raw.into_iter().map(item).collect()
    }

    /// The text of a metadata string.
    pub fn metadata_text(self) -> Option<String> {
        self.is_a(LLVMIsAMDString).then(|| {
            let mut length = 0;
            let start = LLVMGetMDString(self.0, &raw mut length);
            text(start, length as usize)
        })
    }
});
