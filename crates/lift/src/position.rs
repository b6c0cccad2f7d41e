//! Where a loop stands, as its user would say.
//!
//! An iterator or an algorithm has its loop in someone else's file. The user's line is the one that calls it.

use std::ops::RangeInclusive;

use gridlift_llvm::Opcode::{LLVMFAdd, LLVMFDiv, LLVMFMul, LLVMFSub, LLVMLoad, LLVMPHI, LLVMStore};
use gridlift_llvm::{Item, Location};

use crate::{LoopId, Survey};

/// How many calls away from a library's function the user's code is looked for.
const MOST_CALLS: u32 = 6;

/// A loop's place in the source.
#[derive(Clone, Copy)]
pub struct Position {
    /// The branch that repeats the loop.
    pub branch: Item,
    location: Option<Location>,
}

impl Position {
    /// Its file, or an empty string.
    pub fn file(self) -> String {
        self.location.map(Location::file).unwrap_or_default()
    }

    /// Its line, or 0.
    pub fn line(self) -> u32 {
        self.location.map_or(0, Location::line)
    }

    /// Its column, or 0.
    pub fn column(self) -> u32 {
        self.location.map_or(0, Location::column)
    }

    /// The function in which the user has written the loop, unless the symbol that holds it says that.
    pub fn written_in(self) -> Option<String> {
        self.location?.written_in(self.branch.block()?.function())
    }

    /// Whether the loop is a copy, in a caller of the function in which the user has written it.
    pub fn is_inlined(self) -> bool {
        self.location
            .is_some_and(|location| location.caller().is_some())
    }

    /// Whether the loop is the standard library's own, and no line of the user's leads to it.
    pub fn is_standard(self) -> bool {
        self.location.is_some_and(Location::is_standard)
    }

    /// Reports what became of the loop, if the user asked for remarks.
    pub fn remark(self, is_lifted: bool, name: &str, text: &str) {
        self.branch.remark(self.location, is_lifted, name, text);
    }
}

impl Survey {
    /// A loop's place in the source.
    pub fn location(&self, id: LoopId) -> Position {
        let branch = self.flow.loop_branch(id.0);
        let body = || {
            self.flow
                .members(id.0)
                .into_iter()
                .flat_map(|block| self.flow.blocks[block].instructions())
        };
        let is_work = |item: &Item| {
            matches!(
                item.opcode(),
                Some(LLVMLoad | LLVMStore | LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv)
            )
        };
        let users_work = || {
            let locations = body().filter(is_work).filter_map(Item::location);
            locations.filter(|location| location.line() > 0 && !location.is_in_library())
        };
        // The optimiser gives no line to a branch that it has made out of two.
        let has_line = |location: &Location| location.line() > 0;
        let own = [Some(branch), branch.branch_condition()]
            .into_iter()
            .flatten()
            .filter_map(Item::location)
            .find(has_line);
        let own = own
            .or_else(|| users_work().next())
            .or_else(|| body().filter_map(Item::location).find(has_line));
        let location = match own {
            Some(own) if own.is_in_library() => {
                let closure = || users_work().min_by_key(|location| location.line());
                only_call_by_user(self.flow.blocks[id.0].function(), MOST_CALLS)
                    .or_else(closure)
                    .or(Some(own))
            }
            Some(own) => {
                // A loop whose work is written in a caller's file is an iterator that has been handed a closure.
                let file = own.file();
                let mut callers = own
                    .outwards()
                    .filter(|call| !call.is_in_library() && call.file() != file);
                callers
                    .find(|call| users_work().any(|work| work.file() == call.file()))
                    .or(Some(own))
            }
            None => None,
        };
        Position { branch, location }
    }

    /// The lines of its file that a loop covers, if lines are known.
    pub fn span(&self, id: LoopId) -> Option<RangeInclusive<u32>> {
        let own = self.location(id).location.filter(|own| own.line() > 0)?;
        let blocks = self.flow.members(id.0).into_iter();
        let lines: Vec<u32> = blocks
            .flat_map(|block| self.flow.blocks[block].instructions())
            .filter(|item| !item.is(LLVMPHI))
            .filter_map(|item| item.own_location()?.outwards().find(|at| at.is_beside(own)))
            .map(Location::line)
            .filter(|&line| line > 0)
            .collect();
        let last = lines.iter().copied().fold(own.line(), u32::max);
        // The optimiser moves earlier lines into a loop, so those only count where the loop has its test at the end.
        let first = if last == own.line() {
            lines.iter().copied().fold(last, u32::min)
        } else {
            own.line()
        };
        Some(first..=last)
    }
}

/// The user's line that calls a library's function, if there is just one.
fn only_call_by_user(function: Item, calls_left: u32) -> Option<Location> {
    let is_call_from_outside = |user: &Item| {
        user.block()
            .is_some_and(|block| block.function() != function)
    };
    let mut lines = function
        .users()
        .into_iter()
        .filter(is_call_from_outside)
        .map(|call| {
            let own = call.location().filter(|location| !location.is_in_library());
            own.or_else(|| only_call_by_user(call.block()?.function(), calls_left.checked_sub(1)?))
        });
    let first = lines.next()??;
    let is_same = |other: Location| other.line() == first.line() && other.file() == first.file();
    lines
        .all(|other| other.is_some_and(is_same))
        .then_some(first)
}
