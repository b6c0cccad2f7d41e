//! What becomes of the loops of one function: regions first, and then outer loops, stopgaps and loops that skip.

mod compiler;
mod selection;

use std::collections::{HashMap, HashSet};

use gridlift_ir::{Cause, Decline};
use gridlift_lift::outer::Passages;
use gridlift_lift::{Extent, IdleLoop, LoopId, Survey};
use gridlift_llvm::Item;
use gridlift_map::Character;
use gridlift_options::{BlockedLoop, Options, Target};
use gridlift_pipeline::contained;

pub use self::compiler::compile_all;
pub use self::selection::schedule;
use crate::outer::{self, Choice, Chosen};
use crate::stages::Analysed;
use crate::stopgaps::{self, Settled};
use crate::verdicts::Fates;

/// A function whose regions are chosen and scheduled.
pub struct Scheduled {
    function: Item,
    survey: Survey,
    regions: Vec<Analysed>,
    /// How the loops of each run.
    fates: HashMap<Extent, Fates>,
    /// Why loops run in order.
    reasons: HashMap<LoopId, Decline>,
    /// What the schedules make of the others.
    characters: HashMap<LoopId, Character>,
}

impl Scheduled {
    pub fn function(&self) -> Item {
        self.function
    }

    /// Whether a region of its own has one loop inside another.
    pub fn has_lifted_nest(&self) -> bool {
        let mut loops = self.characters.keys();
        loops.any(|&id| self.survey.outline(id).has_inner_loop)
    }

    /// The loops that might be lifted if the functions of other files were at hand.
    pub fn blocked_loops(&self, passages: &mut Passages) -> Vec<BlockedLoop> {
        let blocked = |id: LoopId| {
            let calls = passages.through_loop(&self.survey, id)?.calls;
            (!calls.possible.is_empty()).then(|| BlockedLoop {
                function: self.function.name(),
                line: self.survey.location(id).line(),
                calls,
            })
        };
        self.candidates().into_iter().filter_map(blocked).collect()
    }

    /// Whether a loop that leads to one of these functions is in a region, or would get a task that is more than a
    /// fallback.
    pub fn lifts_call_of(&self, functions: &HashSet<Item>, options: &Options) -> bool {
        let calls_one = |id: LoopId| outer::leads_to(self.survey.outline(id).callees, functions);
        // A region holds a sum in order only to bridge the nests around it.
        let is_ordered = |id| self.reasons.get(&id).map(|own| own.cause) == Some(Cause::Order);
        if (self.characters.keys()).any(|&id| calls_one(id) && !is_ordered(id)) {
            return true;
        }
        let choice = self.choose_outer_loops(&mut outer::Context::default(), options);
        let alone = (choice.chosen.iter()).filter(|own| !self.characters.contains_key(&own.id));
        let preferred =
            (self.regions.iter()).flat_map(|analysed| self.replacements(analysed, &choice));
        alone.chain(preferred).any(|chosen| calls_one(chosen.id))
    }

    /// The loops that are neither left out nor have met a fault.
    fn candidates(&self) -> Vec<LoopId> {
        let is_left_alone = |id: &LoopId| {
            self.reasons
                .get(id)
                .is_some_and(|reason| matches!(reason.cause, Cause::Excluded | Cause::Internal))
        };
        let mut loops = self.survey.loops();
        loops.retain(|id| !is_left_alone(id));
        loops
    }

    /// Tells the choice of outer loops what calls of this function lead to.
    fn announce(&self, context: &mut outer::Context) {
        if self.regions.iter().any(Analysed::has_shape) {
            context.shaped.insert(self.function);
        }
        if !self.regions.is_empty() {
            context.scheduled.insert(self.function);
        }
    }

    fn choose_outer_loops(&self, context: &mut outer::Context, options: &Options) -> Choice {
        // The threads of an OpenMP team have the cores already.
        if !options.targets.contains(&Target::Cpu) || self.function.name().contains(".omp_outlined")
        {
            return Choice::default();
        }
        context.choose(
            self.function,
            &self.survey,
            &self.candidates(),
            &self.characters,
            options,
        )
    }

    /// The outer loops that are tried before a region's CPU plan, if they are likely to use the cores better.
    fn replacements<'a>(&self, analysed: &Analysed, choice: &'a Choice) -> Vec<&'a Chosen> {
        let characters: HashMap<LoopId, Character> = analysed.characters().collect();
        let inside: Vec<&Chosen> = choice
            .chosen
            .iter()
            .filter(|chosen| characters.contains_key(&chosen.id))
            .collect();
        let is_own = |id: LoopId| inside.iter().any(|chosen| chosen.id == id);
        let is_served = |&id: &LoopId| {
            outer::lineage(&self.survey, id).any(is_own)
                || inside.iter().any(|chosen| {
                    outer::lineage(&self.survey, chosen.id).any(|around| around == id)
                })
                || !self.survey.outline(id).has_inner_loop
        };
        let is_promising = |chosen: &&Chosen| match characters[&chosen.id] {
            Character::Awkward => true,
            Character::WithinAwkward => self.survey.outline(chosen.id).has_inner_loop,
            Character::Dependent => chosen.removes_dependences(),
            _ => false,
        };
        let is_better = inside.iter().any(is_promising)
            && characters.keys().all(is_served)
            && !analysed.has_shape();
        let is_first =
            |chosen: &&Chosen| !outer::lineage(&self.survey, chosen.id).skip(1).any(is_own);
        inside
            .iter()
            .copied()
            .filter(|chosen| is_better && is_first(chosen))
            .collect()
    }

    /// Whether the schedule keeps a loop serial, and makes all that lie in it parallel at little cost.
    fn holds_only_plain_nests(&self, id: LoopId) -> bool {
        let mut inner_loops =
            (self.characters.iter()).filter(|&(&inner, _)| self.survey.parent(inner) == Some(id));
        if self.survey.outline(id).has_inner_loop {
            inner_loops.all(|(_, &character)| character == Character::Plain)
        } else {
            self.characters[&id] == Character::Dependent
        }
    }

    /// The loops that stay serial, but can skip idle iterations.
    fn idle_loops(&self, lifted: &HashSet<LoopId>, options: &Options) -> Vec<IdleLoop> {
        let is_for_size = self.function.attribute("optsize").is_some();
        if is_for_size || !options.targets.contains(&Target::Cpu) {
            return Vec::new();
        }
        let changed: HashSet<LoopId> = lifted
            .iter()
            .flat_map(|&id| outer::lineage(&self.survey, id))
            .collect();
        // A loop that is only too small for threads may be one that LLVM vectorises.
        let is_small = |id: &LoopId| {
            let reason = self.reasons.get(id);
            reason.is_some_and(|reason| reason.cause == Cause::Small)
        };
        let mut candidates = self.candidates();
        candidates.retain(|id| !changed.contains(id) && !is_small(id));
        contained(|| Ok(self.survey.idle_loops(&candidates))).unwrap_or_default()
    }

    fn choose_stopgaps(&self, options: &Options) -> Vec<Analysed> {
        let settled = Settled {
            function: self.function,
            survey: &self.survey,
            regions: &self.regions,
            reason: &|id| {
                self.reasons
                    .get(&id)
                    .cloned()
                    .or_else(|| self.survey.obstacle(id))
            },
        };
        contained(|| Ok(stopgaps::choose(&settled, &self.candidates(), options)))
            .unwrap_or_default()
    }
}
