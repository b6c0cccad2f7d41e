//! The functions that a call may lead to, and the blocks of theirs that any thread may run.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use gridlift_llvm::Opcode::{LLVMAlloca, LLVMRet};
use gridlift_llvm::{Block, Item};

use crate::outer::calls::{self, Callees, Effect};

/// A larger family is a program's whole machinery, such as an interpreter, and hardly free of effects.
const MOST_FUNCTIONS: usize = 48;
/// Each of these is compiled once more for each call in a task.
const MOST_INSTRUCTIONS: usize = 6000;
/// The depth of the stack is only checked once a frame is there, so no frame may be long enough to overflow it.
const MOST_VARIABLE_BYTES: i64 = 256 << 10;

/// A function with all that it calls on the ways to its return.
pub struct Family {
    /// The called function comes first.
    pub functions: Vec<Item>,
    /// Whether the first may lead to a call of itself.
    pub is_recursive: bool,
    /// The instructions of all.
    pub size: usize,
}

/// The families of a module's functions, as far as they have been asked for.
#[derive(Default)]
pub struct Families {
    known: RefCell<HashMap<Item, Option<Rc<Family>>>>,
    /// The callees of each function, on the assumption that each of them can run.
    callees: RefCell<HashMap<Item, Rc<[Item]>>>,
}

impl Families {
    /// `None` if it is too large, or if each call does something that only the original loop may.
    pub fn of(&self, function: Item) -> Option<Rc<Family>> {
        let mut known = self.known.borrow_mut();
        let entry = known.entry(function);
        (entry.or_insert_with(|| self.find(function).map(Rc::new))).clone()
    }

    /// Most functions are not, and this finds that out without looking into any of them twice.
    pub fn is_recursive(&self, function: Item) -> bool {
        let leads_back = |member: &Item| self.hopeful_callees(*member).contains(&function);
        let candidates = reached_from(function, |caller| self.hopeful_callees(caller));
        candidates.is_some_and(|candidates| candidates.iter().any(leads_back))
            && self.of(function).is_some_and(|family| family.is_recursive)
    }

    fn hopeful_callees(&self, function: Item) -> Rc<[Item]> {
        let mut callees = self.callees.borrow_mut();
        let entry = callees.entry(function);
        Rc::clone(entry.or_insert_with(|| callees_of(function, &|_| true)))
    }

    fn find(&self, function: Item) -> Option<Family> {
        let mut runnable = reached_from(function, |caller| self.hopeful_callees(caller))?;
        runnable.retain(|&member| {
            Callees::suits(member, function) && !member.takes_varying_arguments()
        });
        loop {
            let so_far = runnable.clone();
            runnable.retain(|&own| !open_blocks(own, &|other| so_far.contains(&other)).is_empty());
            if runnable.len() == so_far.len() {
                break;
            }
        }
        runnable.contains(&function).then_some(())?;
        let real_callees = |caller: Item| callees_of(caller, &|other| runnable.contains(&other));
        let functions = reached_from(function, real_callees)?;
        let size: usize = functions.iter().map(|own| own.instructions().len()).sum();
        let is_recursive = (functions.iter()).any(|&own| real_callees(own).contains(&function));
        (size <= MOST_INSTRUCTIONS).then_some(Family {
            functions,
            is_recursive,
            size,
        })
    }
}

/// A function and all that it leads to, unless those are too many.
fn reached_from(function: Item, callees: impl Fn(Item) -> Rc<[Item]>) -> Option<Vec<Item>> {
    let mut found = vec![function];
    let mut position = 0;
    while let Some(&caller) = found.get(position) {
        position += 1;
        for &callee in callees(caller).iter() {
            if !found.contains(&callee) {
                found.push(callee);
            }
        }
        if found.len() > MOST_FUNCTIONS {
            return None;
        }
    }
    Some(found)
}

fn callees_of(function: Item, can_run: &dyn Fn(Item) -> bool) -> Rc<[Item]> {
    let open = open_blocks(function, can_run);
    let mut blocks = function.blocks();
    blocks.retain(|block| open.contains(block));
    let instructions = blocks.into_iter().flat_map(Block::instructions);
    let targets = instructions.flat_map(visible_targets);
    targets.filter(|&target| can_run(target)).collect()
}

/// The functions with a body that an instruction may call.
fn visible_targets(instruction: Item) -> Vec<Item> {
    if !calls::is_call(instruction) {
        Vec::new()
    } else if !instruction.callee().is_function() {
        calls::possible_targets(instruction)
    } else if calls::effect(instruction) == Effect::Visible {
        vec![instruction.callee()]
    } else {
        Vec::new()
    }
}

/// Whether a checked copy may hold an instruction. It allocates nothing, since it may be left at any point.
fn is_allowed(instruction: Item, can_run: &dyn Fn(Item) -> bool) -> bool {
    if instruction.is(LLVMAlloca) {
        let layout = instruction.parent().function().module().layout();
        let bytes = instruction.variable_bytes(layout);
        return bytes.is_none_or(|bytes| bytes <= MOST_VARIABLE_BYTES);
    }
    if !calls::is_call(instruction) {
        return calls::forbidden(instruction).is_none();
    }
    if instruction
        .operands()
        .into_iter()
        .any(Item::is_thread_dependent)
    {
        return false;
    }
    match calls::effect(instruction) {
        Effect::Computes
        | Effect::Hint
        | Effect::Fills
        | Effect::Copies
        | Effect::Compares { .. }
        | Effect::Updates(_)
        | Effect::Checked => true,
        _ => visible_targets(instruction).into_iter().any(can_run),
    }
}

/// The blocks on the ways from a function's start to its return on which all instructions are allowed.
pub fn open_blocks(function: Item, can_run: &dyn Fn(Item) -> bool) -> HashSet<Block> {
    let mut predecessors: HashMap<Block, Vec<Block>> = HashMap::new();
    let mut returns = Vec::new();
    let mut seen = HashSet::new();
    let mut pending: Vec<Block> = function.entry_block().into_iter().collect();
    while let Some(block) = pending.pop() {
        let mut instructions = std::iter::once(block).flat_map(Block::instructions);
        if !seen.insert(block) || !instructions.all(|own| is_allowed(own, can_run)) {
            continue;
        }
        returns.extend(block.terminator().is(LLVMRet).then_some(block));
        for next in block.successors() {
            predecessors.entry(next).or_default().push(block);
            pending.push(next);
        }
    }
    let mut open = HashSet::new();
    while let Some(block) = returns.pop() {
        if open.insert(block) {
            returns.extend(predecessors.get(&block).into_iter().flatten());
        }
    }
    open
}
