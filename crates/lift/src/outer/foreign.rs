//! Finds the code that only its calls into other files keep off the threads.

use std::collections::{BTreeSet, HashMap};

use gridlift_llvm::Opcode::LLVMRet;
use gridlift_llvm::{Block, Item};
use gridlift_options::ForeignCalls;

use super::calls::{self, Effect};
use crate::translate::is_in_another_file;
use crate::{LoopId, Survey};

/// The ways through some code on which it does nothing that only the original loop may, except to call into other files.
#[derive(Clone, Default)]
pub struct Passage {
    /// What it calls there.
    pub calls: ForeignCalls,
    /// Its instructions, with those of its callees in the same file.
    pub size: usize,
}

/// The passages through the functions of a module, as far as they have been asked for.
#[derive(Default)]
pub struct Passages {
    functions: HashMap<Item, Option<Passage>>,
}

impl Passages {
    /// The passage through a call of a function. `None` if there is none, or if the function is recursive.
    pub fn through_function(&mut self, function: Item) -> Option<Passage> {
        if let Some(known) = self.functions.get(&function) {
            return known.clone();
        }
        self.functions.insert(function, None);
        let passage = match function.entry_block() {
            Some(entry) if function.has_final_body() => {
                self.between(entry, |_| true, |block| block.terminator().is(LLVMRet))
            }
            _ => is_in_another_file(function).then(|| Passage::of_foreign(function)),
        };
        self.functions.insert(function, passage.clone());
        passage
    }

    /// The passage through one iteration of a loop.
    pub fn through_loop(&mut self, survey: &Survey, id: LoopId) -> Option<Passage> {
        let flow = &survey.flow;
        let header = flow.blocks[id.0];
        let members = &flow.loops[&id.0];
        let is_inside = |block: Block| members.contains(&flow.number[&block]);
        self.between(header, is_inside, |block| {
            block.successors().contains(&header)
        })
    }

    fn between(
        &mut self,
        start: Block,
        is_inside: impl Fn(Block) -> bool,
        is_end: impl Fn(Block) -> bool,
    ) -> Option<Passage> {
        let mut blocks: HashMap<Block, Option<Passage>> = HashMap::new();
        // For each block, what every way up to its end has called.
        let mut called: HashMap<Block, BTreeSet<String>> = HashMap::new();
        let mut pending = vec![(start, BTreeSet::new())];
        while let Some((block, mut so_far)) = pending.pop() {
            let Some(own) = blocks
                .entry(block)
                .or_insert_with(|| self.through_block(block))
            else {
                continue;
            };
            so_far.extend(own.calls.unavoidable.iter().cloned());
            match called.get(&block) {
                Some(known) if known.is_subset(&so_far) => continue,
                Some(known) => so_far = &so_far & known,
                None => {}
            }
            let onward = block.successors().into_iter();
            let inside = onward.filter(|&next| is_inside(next));
            pending.extend(inside.map(|next| (next, so_far.clone())));
            called.insert(block, so_far);
        }

        let at_ends = called.into_iter().filter(|(block, _)| is_end(*block));
        let unavoidable = at_ends.map(|(_, names)| names).reduce(|a, b| &a & &b)?;
        let mut whole = Passage::default();
        for part in blocks.into_values().flatten() {
            whole.append(part);
        }
        whole.calls.unavoidable = unavoidable;
        Some(whole)
    }

    fn through_block(&mut self, block: Block) -> Option<Passage> {
        let mut passage = Passage::default();
        for instruction in block.instructions() {
            passage.size = passage.size.saturating_add(1);
            let is_ordinary_call = calls::is_call(instruction)
                && instruction.callee().is_function()
                && instruction.calls_as_declared()
                && matches!(
                    calls::effect(instruction),
                    Effect::Visible | Effect::Unknown
                );
            if is_ordinary_call {
                passage.append(self.through_function(instruction.callee())?);
            } else if calls::forbidden(instruction).is_some() {
                return None;
            }
        }
        Some(passage)
    }
}

impl Passage {
    fn of_foreign(function: Item) -> Self {
        let names = BTreeSet::from([function.name()]);
        Self {
            calls: ForeignCalls {
                unavoidable: names.clone(),
                possible: names,
            },
            size: 0,
        }
    }

    fn append(&mut self, later: Self) {
        self.calls.unavoidable.extend(later.calls.unavoidable);
        self.calls.possible.extend(later.calls.possible);
        self.size = self.size.saturating_add(later.size);
    }
}
