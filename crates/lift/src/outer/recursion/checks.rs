//! Adds the checks to the copies.

use std::collections::HashMap;
use std::ops::Range;

use gridlift_llvm::IntPredicate::{LLVMIntUGE, LLVMIntUGT};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Block, Builder, Item};

use super::context::{Context, Window, WindowId};
use super::loans::{Loans, Terms, Use};
use super::origins::fixed_step;
use crate::flow::Flow;
use crate::outer::accesses::{Length, joined};
use crate::outer::calls;

/// Reads with no more than this between them share a check. It is padding, and too little for a field that the loop writes.
const MOST_PADDING: i64 = 3;

/// Some bytes from a pointer on, which are checked before an instruction.
struct Site {
    before: Item,
    base: Item,
    offset: i64,
    length: Length,
    /// The window that they must lie in. Without one, they are read and must not be written by the loop.
    lent: Option<WindowId>,
}

/// Returns the number of windows that the context needs, of which `window_count` were taken before.
pub fn add(function: Item, uses: &[Use], loans: &Loans, mut window_count: usize) -> Option<usize> {
    let flow = Flow::of(function)?;
    let sites = sites_in(function, &flow, uses, loans);
    let latches = flow.loops.keys().flat_map(|&header| flow.latches(header));
    let mut repeats: Vec<usize> = latches.collect();
    repeats.sort_unstable();
    repeats.dedup();
    let repeats: Vec<Item> = (repeats.iter().map(|&at| flow.blocks[at].terminator())).collect();

    let context = Context::of(function);
    let give_up = context.add_block_that_gives_up();
    gather_variables(function);
    let at_start = Builder::at_entry(function);
    let may_go_deeper = function
        .instructions()
        .into_iter()
        .any(calls::calls_checked_copy);
    let must_end = may_go_deeper.then(|| {
        at_start.or(
            context.is_cancelled(&at_start),
            context.is_too_deep(&at_start),
        )
    });
    let lent_windows: Vec<Window> = (0..loans.window_count)
        .map(|id| context.window(&at_start, WindowId(id)))
        .collect();
    for site in sites {
        if let Some(WindowId(id)) = site.lent {
            site.check_within(lent_windows[id], give_up);
        } else {
            site.check_read(context, WindowId(window_count));
            window_count += 1;
        }
    }
    // An iteration that the source never gets to may go on for ever.
    for branch in repeats {
        branch.leave_if(context.is_cancelled(&Builder::before(branch)), give_up);
    }
    if let Some(must_end) = must_end {
        let rest = must_end
            .next_instruction()
            .expect("a block has a terminator");
        rest.leave_if(must_end, give_up);
    }
    Some(window_count)
}

/// Moves the variables to the top of the first block. Behind a check they would be allocated at run time.
fn gather_variables(function: Item) {
    let entry = function.entry_block().expect("a copy has a body");
    let at_top = Builder::at_entry(function);
    let later = entry
        .instructions()
        .into_iter()
        .skip_while(|own| own.is(LLVMAlloca));
    for variable in later.filter(|own| own.is(LLVMAlloca) && own.operand(0).is_constant()) {
        variable.replace_by(at_top.duplicate(variable));
    }
}

/// Each comes after those that dominate it.
fn sites_in(function: Item, flow: &Flow, uses: &[Use], loans: &Loans) -> Vec<Site> {
    let mut sites: Vec<Site> = (uses.iter())
        .filter(|own| flow.home(own.instruction).is_some())
        .filter_map(|own| Site::of(own, loans, function))
        .collect();
    sites.sort_by_key(|site| flow.home(site.before));
    widen_reads(&mut sites);
    let mut needed: Vec<Site> = Vec::new();
    for site in sites {
        if !needed.iter().any(|earlier| earlier.covers(&site, flow)) {
            needed.push(site);
        }
    }
    needed
}

/// Has the first read of a record check all neighbouring fields that the function reads.
fn widen_reads(sites: &mut [Site]) {
    let mut runs: HashMap<Item, Vec<Range<i64>>> = HashMap::new();
    for site in sites.iter().filter(|site| site.lent.is_none()) {
        runs.entry(site.base).or_default().extend(site.bytes());
    }
    for ranges in runs.values_mut() {
        *ranges = joined(std::mem::take(ranges), MOST_PADDING);
    }
    for site in sites.iter_mut().filter(|site| site.lent.is_none()) {
        let mut own_runs = runs[&site.base].iter();
        if site.bytes().is_some()
            && let Some(run) = own_runs.find(|run| run.contains(&site.offset))
        {
            site.offset = run.start;
            site.length = Length::Fixed(run.end - run.start);
        }
    }
}

impl Site {
    /// `None` for a use that needs no check.
    fn of(own: &Use, loans: &Loans, function: Item) -> Option<Self> {
        let terms = || own.origin.arguments.keys().map(|at| &loans.terms[at]);
        let lent = terms().find_map(Terms::window);
        let is_shared = own.origin.is_unknown || terms().any(|terms| *terms == Terms::Shared);
        (lent.is_some() || is_shared).then_some(())?;
        let mut base = own.pointer;
        let mut offset = 0_i32;
        while base.is(LLVMGetElementPtr)
            && let Some(step) = fixed_step(base, function)
            && let Some(sum) = i32::try_from(step)
                .ok()
                .and_then(|own| offset.checked_add(own))
        {
            offset = sum;
            base = base.operand(0);
        }
        Some(Self {
            before: own.instruction,
            base,
            offset: offset.into(),
            length: own.length,
            lent,
        })
    }

    fn bytes(&self) -> Option<Range<i64>> {
        match self.length {
            Length::Fixed(bytes) => Some(self.offset..self.offset.saturating_add(bytes)),
            Length::Variable(_) => None,
        }
    }

    /// Whether a later site is needless after this one.
    fn covers(&self, later: &Self, flow: &Flow) -> bool {
        let homes = flow.home(self.before).zip(flow.home(later.before));
        let ranges = self.bytes().zip(later.bytes());
        self.base == later.base
            && self.lent == later.lent
            && ranges.is_some_and(|(own, other)| own.start <= other.start && other.end <= own.end)
            && homes.is_some_and(|(own, other)| flow.dominates(own, other))
    }

    /// Its first address and its length, as words.
    fn span(&self, builder: &Builder) -> Window {
        let word = builder.module.integer_type(64);
        let base = builder.cast(LLVMPtrToInt, self.base, word);
        Window {
            first: builder.add(base, builder.word(self.offset)),
            length: self.length.as_word(builder),
        }
    }

    fn check_within(&self, window: Window, give_up: Block) {
        let builder = Builder::before(self.before);
        let own = self.span(&builder);
        let starts = window.starts_for(own.length, &builder);
        let distance = builder.sub(own.first, window.first);
        let is_outside = builder.compare(LLVMIntUGE, distance, starts);
        self.before.leave_if(is_outside, give_up);
    }

    /// The site has a window to itself, in which the runtime leaves the addresses that will pass too.
    fn check_read(&self, context: Context, id: WindowId) {
        let builder = Builder::before(self.before);
        let own = self.span(&builder);
        let needs_look = match self.length {
            Length::Fixed(_) => {
                let window = context.window(&builder, id);
                let distance = builder.sub(own.first, window.first);
                builder.compare(LLVMIntUGE, distance, window.length)
            }
            Length::Variable(_) => builder.compare(LLVMIntUGT, own.length, builder.word(0)),
        };
        context.check_read_if(needs_look, own, id, self.before);
    }
}
