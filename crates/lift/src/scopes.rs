//! Variable-length arrays, which live from a save of the stack pointer until it is restored.

use gridlift_llvm::Item;
use gridlift_llvm::Opcode::LLVMAlloca;

pub(crate) const SAVE: &str = "llvm.stacksave";
pub(crate) const RESTORE: &str = "llvm.stackrestore";

/// The save whose scope an instruction opens, closes, or adds an array to.
pub(crate) fn save_of(item: Item) -> Option<Item> {
    if item.is(LLVMAlloca) {
        let earlier = item
            .block()?
            .instructions()
            .into_iter()
            .take_while(|&other| other != item);
        return earlier
            .filter(|other| other.calls(SAVE) || other.calls(RESTORE))
            .last()
            .filter(|last| last.calls(SAVE));
    }
    Some(if item.calls(RESTORE) {
        item.operand(0)
    } else {
        item
    })
    .filter(|save| save.calls(SAVE))
}

/// The arrays that follow a save in its block.
pub(crate) fn arrays(save: Item) -> Vec<Item> {
    let all = save
        .block()
        .into_iter()
        .flat_map(|block| block.instructions());
    all.filter(|&item| item.is(LLVMAlloca) && save_of(item) == Some(save))
        .collect()
}
