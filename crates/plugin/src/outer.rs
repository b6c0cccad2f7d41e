//! Chooses a function's outer loops, and says what becomes of them.
//!
//! The scheduler keeps the nests that it gives a shape. Every other loop that may be independent gets a task, and so do
//! the next levels inside it, for the calls in which it is too short or does not pass. A loop that the source marks as
//! parallel gets one wherever the scheduler has not taken it.

use std::collections::{HashMap, HashSet};

use gridlift_abi::{Region, VECTOR_LANES};
use gridlift_ir::{Cause, Decline};
use gridlift_lift::outer::{Callees, Description, OuterLoop, Outline, Vectors};
use gridlift_lift::{LoopId, OriginalCode, Position, Survey};
use gridlift_llvm::Item;
use gridlift_map::Character;
use gridlift_options::{Options, VERDICT_SECTION, Verdict};
use gridlift_pipeline::{Dump, contained};

use crate::hints::Hints;
use crate::location;

/// At most this many loops within each other get tasks.
const MOST_LEVELS: usize = 4;
/// Each level copies the body once more, so a heavy one gets fewer.
const MOST_REPEATED_WEIGHT: u64 = 6000;
/// An innermost loop needs this many operations to gain from a task: by itself, and beside another way to the cores.
const LEAST_WEIGHT: u64 = 8;
const LEAST_WEIGHT_AS_FALLBACK: u64 = 60;
/// A shorter loop, such as one over the atoms of a molecule, would pay for its size test far more often than it gains.
const LEAST_TRIPS_AS_FALLBACK: u64 = 8;

/// What the choice in one function needs to know of the others.
#[derive(Default)]
pub struct Context {
    callees: Callees,
    hints: Hints,
    /// The functions that hold a nest with a shape, and those that hold any region.
    pub shaped: HashSet<Item>,
    pub scheduled: HashSet<Item>,
    /// The tasks so far.
    count: usize,
}

/// A loop with a task.
pub struct Chosen {
    pub function: Item,
    pub id: LoopId,
    pub location: Position,
    pub verdict: Verdict,
    /// Whether no loop around it has one.
    pub is_outermost: bool,
    /// Whether the source marks it as parallel.
    is_marked: bool,
    holds_contraction: bool,
    /// Whether regions lie inside it.
    pub holds_regions: bool,
    /// Whether the loops inside it are all parallel in regions of their own, and it calls nothing else.
    holds_only_regions: bool,
    /// Whether the last bits of some region inside it may depend on the place.
    holds_inexact_maths: bool,
    outer: OuterLoop,
}

/// How an outer loop stands to the other ways in which its iterations may get to the cores.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// It comes first, and has a verdict of its own.
    Alone,
    /// It lies in a region, and is tried before that one's CPU plan.
    Preferred,
    /// It only gets the calls that a region or an outer loop around it has declined.
    Fallback,
}

/// An outer loop that waits to be put in place.
pub struct Pending {
    pub chosen: Chosen,
    pub standing: Standing,
    /// Whether its region shares out the loops inside it instead, in the calls where those are long.
    pub yields_to_long_loops: bool,
}

/// The outcome for one function.
#[derive(Default)]
pub struct Choice {
    /// Each comes after those around it.
    pub chosen: Vec<Chosen>,
    pub reasons: HashMap<LoopId, Decline>,
}

/// A loop, and those around it.
pub fn lineage(survey: &Survey, id: LoopId) -> impl Iterator<Item = LoopId> {
    std::iter::successors(Some(id), |&inner| survey.parent(inner))
}

/// Whether any of some functions is in a set, or calls one that is, however indirectly.
pub fn leads_to(mut pending: Vec<Item>, functions: &HashSet<Item>) -> bool {
    let mut seen = HashSet::new();
    while let Some(function) = pending.pop().filter(|_| !functions.is_empty()) {
        if functions.contains(&function) {
            return true;
        }
        if seen.insert(function) {
            pending.extend(Outline::callees_of(function));
        }
    }
    false
}

/// Whether a loop calls the function that holds it. It is then the step of a search or of a walk through a tree, which
/// makes that call often and is itself short.
pub fn recurses(function: Item, outline: &Outline) -> bool {
    leads_to(outline.callees.clone(), &HashSet::from([function]))
}

/// The choice in one function, as far as it has got.
struct Chooser<'a> {
    context: &'a mut Context,
    function: Item,
    survey: &'a Survey,
    candidates: &'a [LoopId],
    characters: &'a HashMap<LoopId, Character>,
    /// The loops that hold a nest with a shape, and those that hold any region.
    around_shapes: HashSet<LoopId>,
    around_regions: HashSet<LoopId>,
    options: &'a Options,
    choice: Choice,
}

impl Context {
    /// `characters` has the loops of the function's regions.
    pub fn choose(
        &mut self,
        function: Item,
        survey: &Survey,
        candidates: &[LoopId],
        characters: &HashMap<LoopId, Character>,
        options: &Options,
    ) -> Choice {
        let around = |is_wanted: fn(Character) -> bool| -> HashSet<LoopId> {
            let wanted = characters
                .iter()
                .filter(|&(_, &character)| is_wanted(character));
            wanted.flat_map(|(&id, _)| lineage(survey, id)).collect()
        };
        let mut chooser = Chooser {
            context: self,
            function,
            survey,
            candidates,
            characters,
            around_shapes: around(|character| character == Character::Shaped),
            around_regions: around(|_| true),
            options,
            choice: Choice::default(),
        };
        for &id in candidates {
            chooser.consider(id);
        }
        chooser.choice
    }
}

impl Chooser<'_> {
    fn consider(&mut self, id: LoopId) {
        let location = self.survey.location(id);
        let place = location::about(self.function, location);
        let outline = self.survey.outline(id);
        let is_taken =
            self.is_scheduled(id) || self.characters.get(&id) == Some(&Character::Shaped);
        let is_marked = !is_taken && self.context.hints.marks(&place.file, place.line);
        if !is_marked && !self.is_worth_a_task(id, &outline) {
            return;
        }
        let holds_contraction = self.around_shapes.contains(&id)
            || leads_to(outline.callees.clone(), &self.context.shaped);
        if !is_marked && holds_contraction {
            return;
        }
        let outer = match contained(|| self.make_task(id, &outline, is_marked)) {
            Ok(outer) => outer,
            Err(decline) => {
                let dump = Dump::new(self.options, &place, self.choice.reasons.len());
                dump.write(&format!("line{}.no-outer.txt", place.line), || {
                    format!("{decline}\n")
                });
                self.choice.reasons.insert(id, decline);
                return;
            }
        };
        let verdict = verdict_on(&outer, place);
        let dump = Dump::new(self.options, &verdict, self.context.count);
        dump.write("outer.txt", || outer.summary.to_string());
        dump.write("outer-task.txt", || outer.task_text());
        dump.write("outer-vector-task.txt", || outer.vector_task_text());
        self.context.count += 1;

        let is_outside_regions = !self.characters.contains_key(&id);
        let holds_only_regions = is_outside_regions && self.holds_only_plain_nests(id, &outline);
        let holds_regions = is_outside_regions
            && (self.around_regions.contains(&id)
                || leads_to(outline.callees, &self.context.scheduled));
        let is_outermost = self.tasks_around(id).next().is_none();
        self.choice.chosen.push(Chosen {
            function: self.function,
            id,
            location,
            verdict,
            is_outermost,
            is_marked,
            holds_contraction,
            holds_regions,
            holds_only_regions,
            holds_inexact_maths: self.options.reorder
                || outer.may_round_otherwise
                || outer.calls_inexact_maths,
            outer,
        });
    }

    /// Whether a region already shares the loop out at little cost.
    fn is_scheduled(&self, id: LoopId) -> bool {
        matches!(
            self.characters.get(&id),
            Some(Character::Plain | Character::Skewed)
        )
    }

    fn tasks_around(&self, id: LoopId) -> impl Iterator<Item = &Chosen> {
        let task_of = |around| self.choice.chosen.iter().find(|own| own.id == around);
        lineage(self.survey, id).filter_map(task_of)
    }

    fn is_worth_a_task(&self, id: LoopId, outline: &Outline) -> bool {
        let levels = self.tasks_around(id).count();
        let least_weight = if levels > 0 || self.is_scheduled(id) {
            LEAST_WEIGHT_AS_FALLBACK
        } else {
            LEAST_WEIGHT
        };
        // A loop that only holds regions is mostly a time loop, and then no help when one of those fails its guard.
        let covers = |own: &Chosen| !own.holds_only_regions || !outline.has_inner_loop;
        let has_enough = levels >= MOST_LEVELS
            || levels > 0 && self.survey.most_trips(id) < LEAST_TRIPS_AS_FALLBACK
            || self.is_scheduled(id) && self.tasks_around(id).any(covers)
            || levels as u64 * outline.weight > MOST_REPEATED_WEIGHT;
        !is_lighter_than(least_weight, outline) && !has_enough
    }

    fn make_task(
        &self,
        id: LoopId,
        outline: &Outline,
        is_marked: bool,
    ) -> Result<OuterLoop, Decline> {
        let name = format!("gridlift.outer{}", self.context.count);
        let vectors = if self.tasks_around(id).any(|own| own.outer.has_vector_task()) {
            Vectors::IfSmall
        } else {
            Vectors::Always
        };
        let outer = OuterLoop::of(self.survey, id, &self.context.callees, &name, vectors)?;
        // Such rows are hardly ever long enough, and a test in front of each takes registers from it.
        let is_light_row = !is_marked
            && is_lighter_than(LEAST_WEIGHT_AS_FALLBACK, outline)
            && self.survey.has_length_from_table(id);
        if is_light_row && outer.has_ordered_part {
            return Err(Cause::Small.because(
                "it is one row of many, and too light to share with its updates in order",
            ));
        }
        if !is_marked && recurses(self.function, outline) {
            return Err(Cause::Call
                .because("it calls its own function again, which only the original loop may"));
        }
        Ok(outer)
    }

    fn holds_only_plain_nests(&self, id: LoopId, outline: &Outline) -> bool {
        let mut inner_loops =
            (self.candidates.iter()).filter(|&&inner| self.survey.parent(inner) == Some(id));
        outline.has_inner_loop
            && outline.callees.is_empty()
            && inner_loops.all(|inner| self.characters.get(inner) == Some(&Character::Plain))
    }
}

fn is_lighter_than(weight: u64, outline: &Outline) -> bool {
    !outline.has_inner_loop && outline.callees.is_empty() && outline.weight < weight
}

fn verdict_on(outer: &OuterLoop, place: Verdict) -> Verdict {
    let mut traits = vec![format!(
        "the iterations of the loop at line {} are shared out",
        place.line
    )];
    let mut names: Vec<String> = Vec::new();
    for name in outer.scratch_names() {
        let name = if name.is_empty() {
            "scratch".to_owned()
        } else {
            format!("`{name}`")
        };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    traits.extend(
        (!names.is_empty()).then(|| format!("each thread has its own {}", names.join(", "))),
    );
    let early_part = if outer.summary.seeds.is_empty() {
        "a recurrence runs ahead"
    } else {
        "a generator jumps ahead"
    };
    traits.extend(outer.has_early_part.then(|| early_part.to_owned()));
    traits.extend(
        outer
            .has_ordered_part
            .then(|| "updates are replayed in order".to_owned()),
    );
    traits.extend(
        outer
            .may_pause
            .then(|| "it pauses for rare branches and full lists".to_owned()),
    );
    traits.extend(
        outer
            .has_vector_task()
            .then(|| format!("{VECTOR_LANES} iterations share each vector")),
    );
    Verdict {
        lifted: true,
        message:
            "lifted to all cores; this loop runs in parallel, for each call whose iterations turn out to be independent"
                .to_owned(),
        mappings: vec![format!("CPU: {}", traits.join("; "))],
        ..place
    }
}

impl Chosen {
    /// Whether it has a way round a dependence that the scheduler has found.
    pub fn removes_dependences(&self) -> bool {
        self.keeps_an_order() || !self.outer.scratch_names().is_empty()
    }

    /// Whether a part of each iteration still runs in the source's order.
    pub fn keeps_an_order(&self) -> bool {
        self.outer.has_early_part || self.outer.has_ordered_part
    }

    /// The code that must give its task's bits, if any.
    pub fn exact_original(&self) -> Option<OriginalCode> {
        self.outer.exact_original()
    }

    /// Adds to its verdict why the scheduler has left it alone.
    pub fn explain_gpu(&mut self, reason: Option<Decline>) {
        let why = reason.map_or_else(
            || "the scheduler keeps it serial".to_owned(),
            |reason| reason.to_string(),
        );
        self.verdict.message += &format!("; not for a GPU: {why}");
    }

    /// Adds to its verdict that a stopgap takes it to a GPU.
    pub fn announce_gpu(&mut self) {
        self.verdict.message =
            self.verdict
                .message
                .replacen("to all cores", "to all cores and to a GPU", 1);
    }

    /// Comes before any region is diverted.
    pub fn hold_inputs(&mut self) {
        self.outer.hold_inputs();
    }

    /// Comes after all regions are. The object keeps `notes` for reports.
    pub fn install(self, standing: Standing, notes: &str) {
        let mut flags = match standing {
            Standing::Alone => 0,
            Standing::Preferred => Region::IS_PREFERRED,
            Standing::Fallback => Region::IS_FALLBACK,
        };
        if self.is_marked {
            flags |= Region::IS_MARKED_PARALLEL;
        }
        if self.holds_contraction {
            flags |= Region::PACKS_OPERANDS;
        }
        if self.holds_regions {
            flags |= Region::HOLDS_REGIONS;
        }
        if !self.holds_inexact_maths {
            flags |= Region::HOLDS_NO_INEXACT_MATHS;
        }
        if self.holds_only_regions {
            flags |= Region::HOLDS_ONLY_REGIONS;
        }
        if self.outer.may_round_otherwise {
            flags |= Region::BITS_DEPEND_ON_PLACE;
        }
        let Verdict {
            function,
            file,
            line,
            ..
        } = &self.verdict;
        self.outer.divert(&Description {
            function,
            file,
            line: *line,
            flags,
            notes,
            notes_section: VERDICT_SECTION,
        });
    }
}
