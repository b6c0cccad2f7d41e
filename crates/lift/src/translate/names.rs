//! What the source calls a value, as far as the names in LLVM IR tell.

use llvm_sys::LLVMOpcode::{LLVMGetElementPtr, LLVMLoad, LLVMPHI, LLVMStore};

use crate::llvm::Item;

/// What compilers call the values that have no name in the source.
const INVENTED: &str = "add arraydecay arrayidx call cond conv gep incdec indvar indvars invariant lcssa mul pr pre \
    promoted ptr ref retval scevgep spec sroa storemerge sub this unwrap uglygep vla";
/// How far names are looked for among related values.
const MOST_STEPS: u32 = 4;

/// An empty string if nothing is known.
pub(super) fn source_name(item: Item) -> String {
    find(item, MOST_STEPS).unwrap_or_default()
}

fn find(item: Item, steps: u32) -> Option<String> {
    own_name(&item.name()).or_else(|| {
        let related = match item.opcode()? {
            LLVMLoad | LLVMGetElementPtr => vec![item.operand(0)],
            LLVMPHI => item.incoming().into_iter().map(|way| way.1).filter(|value| value.is(LLVMLoad)).collect(),
            // What a call returns is known by where it is kept.
            _ => item.users().into_iter().filter(|user| user.is(LLVMStore)).map(|user| user.operand(1)).collect(),
        };
        related.into_iter().filter(|&other| other != item).find_map(|other| find(other, steps.checked_sub(1)?))
    })
}

fn own_name(symbol: &str) -> Option<String> {
    let mut name = symbol.split('.').find(|part| !part.is_empty())?;
    // Flang marks each scope of a variable with a capital letter, and writes the names in lower case.
    if name.starts_with("_Q") {
        name = name.rsplit(|letter: char| letter.is_ascii_uppercase()).next()?;
    }
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_invented = stem.is_empty() || stem.starts_with('_') || INVENTED.split(' ').any(|word| word == stem);
    (!is_invented).then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_users_names_are_kept() {
        let names =
            ["sum.012", "u2.addr", "_QMstateEdepth", "arrayidx5", ".0100", "call.i", "_17"].map(super::own_name);
        assert_eq!(names.into_iter().flatten().collect::<Vec<_>>(), ["sum", "u2", "depth"]);
    }
}
