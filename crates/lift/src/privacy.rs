//! Arrays that a function makes for one region alone. What they hold afterwards does not matter.

use std::collections::HashSet;

use gridlift_llvm::Item;
use gridlift_llvm::Opcode::*;

use crate::extent::Extent;
use crate::flow::Flow;

/// The functions of C, C++ and Rust, each with the number of its first arguments that multiply to the size.
const ALLOCATORS: [(&str, u32); 6] = [
    ("malloc", 1),
    ("calloc", 2),
    ("_Znwm", 1),
    ("_Znam", 1),
    ("___rdl_alloc", 1),
    ("___rdl_alloc_zeroed", 1),
];
const CLEARING_ALLOCATORS: [&str; 2] = ["calloc", "___rdl_alloc_zeroed"];
const RELEASERS: [&str; 6] = [
    "free",
    "_ZdlPv",
    "_ZdaPv",
    "_ZdlPvm",
    "_ZdaPvm",
    "___rdl_dealloc",
];

/// An array that nothing outside a region reads.
pub(crate) struct Private {
    /// The call or the `alloca` that makes it.
    pub allocation: Item,
    /// The number of that instruction's first operands that its size is a product of.
    pub factors: u32,
    /// If it is new, nothing gives it a value on the way to the region.
    pub is_blank: bool,
    /// Each run of the region finds it newly made, and not yet released.
    pub is_new: bool,
    /// Every value that may point into it.
    pub pointers: HashSet<Item>,
}

impl Private {
    /// The array that an input of the region is the start of, unless that input is null.
    pub fn at(flow: &Flow, extent: &Extent, input: Item) -> Option<Self> {
        let allocation = sole_source(flow, input)?;
        let factors = factors(allocation)?;
        let is_inside = |item: Item| {
            flow.home(item)
                .is_some_and(|block| extent.blocks.contains(&block))
        };
        let level = extent.level(flow);
        let pointers = derived(allocation);
        let earlier = flow.leading_to(extent.entry, level);
        let mut is_blank = !is_call_of(allocation, &CLEARING_ALLOCATORS);
        let mut is_new = is_made_for_each_run(flow, extent, allocation, &pointers);
        for (pointer, user) in pointers
            .iter()
            .flat_map(|&own| own.users().into_iter().map(move |user| (own, user)))
        {
            let Some(home) = flow.home(user) else {
                continue;
            };
            let copies = user.calls("llvm.memcpy") || user.calls("llvm.memmove");
            if user.is(LLVMStore) && user.operand(0) != pointer
                || user.calls("llvm.memset")
                || copies && user.operand(1) != pointer
            {
                is_blank &= is_inside(user) || !earlier.contains(&home);
            } else if is_call_of(user, &RELEASERS) || user.calls("llvm.lifetime.end") {
                is_new &= is_inside(user) || !earlier.contains(&home);
            } else if user.calls("llvm.lifetime.start") {
                // Variables that are never alive together may have one address.
                is_new &= is_inside(user) || flow.dominates(home, extent.entry);
            } else {
                let measures =
                    user.is(LLVMICmp) || user.is(LLVMPtrToInt) && only_measures(user, &pointers);
                (pointers.contains(&user)
                    || measures
                    || (user.is(LLVMLoad) || copies) && is_inside(user))
                .then_some(())?;
            }
        }
        Some(Self {
            allocation,
            factors,
            is_blank,
            is_new,
            pointers,
        })
    }
}

/// The variable of an inlined function, or of a loop's body, is made where its lifetime starts.
fn is_made_for_each_run(
    flow: &Flow,
    extent: &Extent,
    allocation: Item,
    pointers: &HashSet<Item>,
) -> bool {
    let level = extent.level(flow);
    let is_beside_region = |block: usize| flow.loop_of(block) == level;
    let comes_before_all_uses = |start: usize| {
        let users = pointers.iter().flat_map(|pointer| pointer.users());
        users
            .filter(|user| !pointers.contains(user))
            .filter_map(|user| flow.home(user))
            .all(|home| flow.dominates(start, home))
    };
    let mut starts = (allocation.users().into_iter())
        .filter(|user| user.calls("llvm.lifetime.start"))
        .filter_map(|user| flow.home(user));
    flow.home(allocation).is_some_and(is_beside_region)
        || starts.any(|start| {
            if extent.blocks.contains(&start) {
                comes_before_all_uses(start)
            } else {
                is_beside_region(start)
            }
        })
}

/// [`Private::factors`], if the instruction makes an array.
pub(crate) fn factors(item: Item) -> Option<u32> {
    let allocator = ALLOCATORS
        .into_iter()
        .find(|(name, _)| is_call_of(item, &[name]));
    allocator
        .map(|known| known.1)
        .or(item.is(LLVMAlloca).then_some(1))
}

/// Whether two pointers may be computed from the same one.
pub(crate) fn are_related(a: Item, b: Item) -> bool {
    let origins = |pointer: Item| {
        closure(pointer, |own| {
            if own.is(LLVMGetElementPtr) {
                vec![own.operand(0)]
            } else {
                choices(own)
            }
        })
    };
    origins(a)
        .intersection(&origins(b))
        .any(|shared| !shared.is_null())
}

fn closure(start: Item, next: impl Fn(Item) -> Vec<Item>) -> HashSet<Item> {
    let mut found = HashSet::new();
    let mut pending = vec![start];
    while let Some(item) = pending.pop() {
        if found.insert(item) {
            pending.extend(next(item));
        }
    }
    found
}

/// The values of which this is one.
fn choices(item: Item) -> Vec<Item> {
    match item.opcode() {
        Some(LLVMPHI) => item.operands(),
        Some(LLVMSelect) => item.operands().split_off(1),
        _ => Vec::new(),
    }
}

/// The one value that a pointer can be, beside null. What an earlier iteration has left counts as another.
fn sole_source(flow: &Flow, pointer: Item) -> Option<Item> {
    let is_carried = |item: Item| {
        item.is(LLVMPHI)
            && flow
                .home(item)
                .is_none_or(|home| flow.loops.contains_key(&home))
    };
    let next = |item: Item| {
        if is_carried(item) {
            Vec::new()
        } else {
            choices(item)
        }
    };
    let mut sources = closure(pointer, next)
        .into_iter()
        .filter(|&item| next(item).is_empty() && !item.is_null());
    sources.next().filter(|_| sources.next().is_none())
}

fn derived(pointer: Item) -> HashSet<Item> {
    let passes_on = |user: &Item| {
        matches!(
            user.opcode(),
            Some(LLVMGetElementPtr | LLVMPHI | LLVMSelect)
        )
    };
    closure(pointer, |own| {
        own.users().into_iter().filter(passes_on).collect()
    })
}

/// Whether an address as a number only serves to find distances within the array, so that no pointer can be made of it.
fn only_measures(number: Item, pointers: &HashSet<Item>) -> bool {
    let is_own = |operand: Item| operand.is(LLVMPtrToInt) && pointers.contains(&operand.operand(0));
    number
        .users()
        .into_iter()
        .all(|user| user.is(LLVMSub) && user.operands().into_iter().all(is_own))
}

fn is_call_of(item: Item, names: &[&str]) -> bool {
    (item.is(LLVMCall) || item.is(LLVMInvoke)) && {
        let symbol = item.callee().name();
        names
            .iter()
            .any(|&name| symbol == name || name.starts_with("___") && symbol.ends_with(name))
    }
}
