//! A loop as it stands in the user's function: its edges, and the values that cross them.

use std::collections::{BTreeSet, HashSet};

use gridlift_ir::{Cause, Decline};
use gridlift_llvm::Item;
use gridlift_llvm::Opcode::*;

use crate::flow::Flow;

/// A loop with one latch.
pub struct SourceLoop<'a> {
    pub flow: &'a Flow,
    pub header: usize,
    pub latch: usize,
    pub members: &'a BTreeSet<usize>,
    /// Which of the latch's successors is outside the loop, if the loop ordinarily ends there.
    pub exit: Option<usize>,
    /// The blocks that can follow that exit before the loop starts again.
    afterwards: HashSet<usize>,
}

impl<'a> SourceLoop<'a> {
    pub fn new(flow: &'a Flow, header: usize) -> Result<Self, Decline> {
        let unusual = || Cause::Unsupported.because("it repeats from several places");
        let members = flow.loops.get(&header).ok_or_else(unusual)?;
        let [latch] = flow.latches(header)[..] else {
            return Err(unusual());
        };
        let is_landing = flow.blocks[header]
            .instructions()
            .iter()
            .any(|instruction| instruction.is(LLVMLandingPad));
        if flow.loop_of(latch) != Some(header)
            || !flow.blocks[latch].terminator().is(LLVMBr)
            || is_landing
        {
            return Err(unusual());
        }
        let exit = flow.successors[latch]
            .iter()
            .position(|next| !members.contains(next));
        let mut afterwards = HashSet::new();
        let mut pending: Vec<usize> = exit
            .map(|exit| flow.successors[latch][exit])
            .into_iter()
            .collect();
        while let Some(block) = pending.pop() {
            if block != header && afterwards.insert(block) {
                pending.extend(&flow.successors[block]);
            }
        }
        Ok(Self {
            flow,
            header,
            latch,
            members,
            exit,
            afterwards,
        })
    }

    /// Whether it tests its counter at the top, and something else at the latch. LLVM leaves a loop so if its body ends
    /// in a `break` or a `return`.
    pub fn only_breaks_at_latch(&self) -> bool {
        let variables = self.variables();
        let is_counter = |mut value: Item| {
            while [LLVMAdd, LLVMGetElementPtr, LLVMTrunc, LLVMZExt, LLVMSExt]
                .iter()
                .any(|&opcode| value.is(opcode))
            {
                value = value.operand(0);
            }
            variables.contains(&value)
        };
        let tests_counter = |block: usize| {
            let condition = self.flow.blocks[block].terminator().branch_condition();
            condition
                .is_some_and(|own| own.is(LLVMICmp) && own.operands().into_iter().any(is_counter))
        };
        let mut after_header = self.flow.successors[self.header].iter();
        after_header.any(|next| !self.members.contains(next))
            && tests_counter(self.header)
            && !tests_counter(self.latch)
    }

    /// The same loop, in which an exit at the latch counts as a `break`.
    pub fn without_ordinary_exit(self) -> Self {
        Self {
            exit: None,
            afterwards: HashSet::new(),
            ..self
        }
    }

    pub fn holds(&self, item: Item) -> bool {
        self.flow
            .home(item)
            .is_some_and(|block| self.members.contains(&block))
    }

    pub fn instructions(&self) -> impl Iterator<Item = Item> {
        self.members
            .iter()
            .flat_map(|&block| self.flow.blocks[block].instructions())
    }

    /// The phis of the header.
    pub fn variables(&self) -> Vec<Item> {
        self.flow.blocks[self.header]
            .instructions()
            .into_iter()
            .take_while(|item| item.is(LLVMPHI))
            .collect()
    }

    /// What a phi of the header is in the next iteration.
    pub fn next_value(&self, phi: Item) -> Item {
        let latch = self.flow.blocks[self.latch];
        phi.incoming()
            .into_iter()
            .find(|&(from, _)| from == latch)
            .expect("a phi has a value for each edge")
            .1
    }

    /// The users outside the loop that may see a value after the latch's exit.
    pub fn later_users(&self, value: Item) -> Vec<Item> {
        let is_later = |block: usize| self.afterwards.contains(&block);
        let sees_it = |user: &Item| {
            let Some(home) = self.flow.home(*user) else {
                return false;
            };
            if !user.is(LLVMPHI) {
                return is_later(home);
            }
            let ways = user
                .incoming()
                .into_iter()
                .filter(|&(_, incoming)| incoming == value);
            let mut sources = ways.filter_map(|(from, _)| self.flow.number.get(&from).copied());
            sources.any(|from| is_later(from) || from == self.latch && is_later(home))
        };
        value.users().into_iter().filter(sees_it).collect()
    }

    /// Its values that are used after the latch's exit.
    pub fn results(&self) -> Vec<Item> {
        self.instructions()
            .filter(|&value| !self.later_users(value).is_empty())
            .collect()
    }

    /// A variable on the stack, and the addresses within it that are computed outside the loop, if each iteration has
    /// a new one. `Err` if one begins its life in the loop and may outlive it.
    pub fn local_variable(&self, variable: Item) -> Result<Option<Vec<Item>>, Decline> {
        let starts: Vec<Item> = variable
            .users()
            .into_iter()
            .filter(|user| user.calls("llvm.lifetime.start"))
            .collect();
        if !starts.iter().any(|&start| self.holds(start)) {
            return Ok(None);
        }
        let outlives = || Cause::Unsupported.because("one of its variables outlives its iteration");
        // The optimiser may have copied the loop, and each copy then starts a life of its own.
        let inner_starts: Vec<usize> = starts
            .iter()
            .filter(|&&start| self.holds(start))
            .filter_map(|&start| self.flow.home(start))
            .collect();
        let is_alive_between_iterations = |user: Item| {
            let home = self.flow.home(user).unwrap_or(self.header);
            !self.is_cut_off(home, &inner_starts)
        };
        let mut family = vec![variable];
        let mut position = 0;
        while let Some(&address) = family.get(position) {
            position += 1;
            for user in address.users() {
                if !self.holds(user) && user.is(LLVMGetElementPtr) {
                    family.push(user);
                } else if self.holds(user)
                    && !user.is(LLVMGetElementPtr)
                    && is_alive_between_iterations(user)
                {
                    return Err(outlives());
                }
            }
        }
        let ends: Vec<usize> = variable
            .users()
            .into_iter()
            .filter(|&user| user.calls("llvm.lifetime.end") && self.holds(user))
            .filter_map(|end| self.flow.home(end))
            .collect();
        if inner_starts
            .iter()
            .any(|&start| self.reaches_latch(start, &ends))
        {
            return Err(outlives());
        }
        Ok(Some(family))
    }

    /// Whether each path from the header to a block passes one of some blocks.
    fn is_cut_off(&self, block: usize, barriers: &[usize]) -> bool {
        !self.is_reachable(self.header, block, barriers)
    }

    fn reaches_latch(&self, from: usize, barriers: &[usize]) -> bool {
        self.is_reachable(from, self.latch, barriers)
    }

    fn is_reachable(&self, from: usize, to: usize, barriers: &[usize]) -> bool {
        let mut seen = HashSet::new();
        let mut pending = vec![from];
        while let Some(block) = pending.pop() {
            if self.members.contains(&block) && !barriers.contains(&block) && seen.insert(block) {
                pending.extend(
                    self.flow.successors[block]
                        .iter()
                        .filter(|&&next| next != self.header),
                );
            }
        }
        seen.contains(&to)
    }
}
