//! Work arrays of which each iteration uses a part that depends on the data, such as a list of neighbours or a stack.
//!
//! No summary could show that an iteration only reads what it has written there. So the task works on a thread's copy,
//! *stamps* each element that it writes with the iteration's number, and checks the stamp of each that it reads. When a
//! chunk is committed, the runtime copies the stamped elements to the real array.

mod stamps;

use std::collections::HashSet;

use gridlift_llvm::Item;
use gridlift_llvm::Opcode::*;
use gridlift_summary::LoopId;

pub use self::stamps::add_stamps;
use super::Body;
use super::accesses::{Access, Length, RootId};
use super::arrays;
use super::calls::{self, Effect};

/// A stamp takes four bytes, which is too much for each of a text's characters.
const LEAST_ELEMENT_BYTES: i64 = 2;

#[derive(Clone, Copy)]
pub struct WorkList {
    pub root: RootId,
    /// What one stamp stands for. Each load and store covers whole elements.
    pub element_bytes: u8,
}

impl WorkList {
    pub fn all(body: &Body) -> Vec<Self> {
        let roots = (0..body.accesses.roots.len()).map(RootId);
        roots.filter_map(|root| Self::of(root, body)).collect()
    }

    fn of(root: RootId, body: &Body) -> Option<Self> {
        let mut accesses: Vec<&Access> = body.accesses.list.iter().collect();
        accesses.retain(|own| own.group.root == root);
        let first = accesses.first()?;
        let is_filled_and_read = first.is_write
            && (accesses.iter()).any(|own| !own.is_write && own.group.cell.is_none());
        let moves = |own: &&Access| depends_on_iteration(own.pointer(), Through::Arithmetic, body);
        let is_at_one_place = || {
            !depends_on_iteration(first.pointer(), Through::Loads, body)
                && !accesses.iter().any(moves)
        };
        let is_list = is_filled_and_read
            && accesses.iter().all(|own| can_be_stamped(own, body))
            && accesses.iter().any(|own| is_irregular(own, body))
            && is_at_one_place();
        if !is_list {
            return None;
        }

        let unit_of = |own: &&Access| match own.length {
            Length::Fixed(bytes) if !calls::is_call(own.instruction) => {
                Some((1 << bytes.trailing_zeros()).min(own.instruction.alignment().into()))
            }
            _ => None,
        };
        let element_bytes: i64 = accesses.iter().filter_map(unit_of).min()?;
        (element_bytes >= LEAST_ELEMENT_BYTES).then(|| Self {
            root,
            element_bytes: element_bytes.min(8) as u8,
        })
    }
}

fn can_be_stamped(access: &Access, body: &Body) -> bool {
    let is_plain = !calls::is_call(access.instruction)
        || matches!(
            calls::effect(access.instruction),
            Effect::Fills | Effect::Copies
        );
    is_plain && !body.accesses.may_be_local(access)
}

/// Whether the runtime could not tell beforehand which elements an access uses.
fn is_irregular(access: &Access, body: &Body) -> bool {
    if !access.is_write {
        return body.is_watched(access) && !arrays::has_enclosing_variable(access, body);
    }
    let follows_data = |id: LoopId| {
        let mut tests = body.facts.counting_tests(id, &body.values).peekable();
        let is_looked_up = |side| {
            let fact = body.facts.get(side);
            fact.changes_with_outer_loop() && (fact.lookups > 0 || fact.is_unpredictable)
        };
        tests.peek().is_none()
            || tests.any(|exit| is_looked_up(exit.test.left) || is_looked_up(exit.test.right))
    };
    let fact = body.address_fact(access);
    let around = |level: &LoopId| body.values.graph.parents[level.0];
    let levels = std::iter::successors(body.control.level(access.home), around);
    let mut moving = levels
        .filter(|&id| id != LoopId::OUTER && fact.changes_at(body.values.graph.depth(Some(id))));
    body.is_watched(access) || fact.changes_with_outer_loop() || moving.any(follows_data)
}

/// How far the search for a value's origin goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Through {
    Arithmetic,
    /// Also to the addresses that indices are loaded from.
    Loads,
}

/// Whether an address is computed from one of the outer loop's variables. The number of a loop's iterations is no part
/// of its counter. This only guesses at what is a work array: the stamps turn down any other when the loop runs.
fn depends_on_iteration(address: Item, through: Through, body: &Body) -> bool {
    let variables = body.outer_phis();
    let mut seen = HashSet::new();
    let mut pending = vec![address];
    while let Some(value) = pending.pop() {
        if variables.contains(&value) {
            return true;
        }
        let is_index = value.is(LLVMLoad) && !value.ty().is_pointer();
        let ends = value.block().is_none()
            || is_index && through == Through::Arithmetic
            || counts_down_to_constant(value);
        if !ends && seen.insert(value) {
            // `count += is_near` and its kin depend on the iteration, but do not move the list.
            let is_data = |own: &Item| {
                own.ty().integer_bits() != Some(1)
                    && (through == Through::Loads || !own.ty().is_real())
            };
            pending.extend(value.operands().into_iter().filter(is_data));
        }
    }
    false
}

/// Such a counter fills a list from its end, so where it starts is only the list's length.
fn counts_down_to_constant(value: Item) -> bool {
    let is_step_down = |own: &Item| {
        own.is(LLVMAdd)
            && own.operand(0) == value
            && own.operand(1).integer().is_some_and(|step| step < 0)
    };
    let is_tested = |own: Item| {
        own.users()
            .iter()
            .any(|user| user.is(LLVMICmp) && user.operand(1).is_constant())
    };
    value.is(LLVMPHI)
        && (value.operands().into_iter().find(is_step_down))
            .is_some_and(|next| is_tested(value) || is_tested(next))
}
