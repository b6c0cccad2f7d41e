//! All scheduling policy. A recipe looks at one step, and proposes schedules for it or says why it does not apply.
//!
//! `cores` and `gpu` list the recipes for each kind of step, from the most particular to the most general.

mod closure;
pub mod cores;
pub mod gpu;

use gridlift_ir::text::Printer;
use gridlift_ir::{Fold, Value};
use gridlift_poly::{Dimension, Footprint, Step};

use crate::schedule::Schedule;
use crate::shape::{Reason, require};

pub struct Recipe<Input> {
    name: &'static str,
    propose: fn(&Input, &Context) -> Result<Proposal, Reason>,
}

/// A loop around steps.
pub struct Repetition {
    pub rounds: Dimension,
    pub steps: Vec<Step>,
}

/// What a recipe knows beside its step.
pub struct Context<'a> {
    pub folds: &'a [Fold],
    pub footprints: &'a [Footprint],
    /// The most threads that the pool will use.
    pub threads: Value,
    /// The sizes of vector for which tasks are written.
    pub vector_bytes: &'a [u32],
    /// The iterations of the loop around the step, if the runtime can queue all of that loop's steps.
    pub queued_rounds: Option<Value>,
    /// The step is inside a repetition, so its sizes may change while its nest runs.
    pub is_repeated: bool,
    /// The columns that the step before has shared out among the cores in strips.
    pub columns_in_strips: Option<Value>,
}

/// The first case whose condition holds at run time is taken.
#[derive(Default)]
pub struct Proposal {
    pub cases: Vec<Case>,
}

pub struct Case {
    pub condition: Value,
    /// Schedules that differ in their parameters. The runtime picks one by the sizes, or as `gridlift tune` has found.
    pub variants: Vec<Schedule>,
}

/// What became of each recipe, up to the first that applies.
pub struct Decision {
    declined: Vec<Declined>,
    chosen: Option<&'static str>,
    pub proposal: Proposal,
}

struct Declined {
    recipe: &'static str,
    reason: Reason,
}

pub fn decide<Input>(recipes: &[Recipe<Input>], input: &Input, context: &Context) -> Decision {
    let mut declined = Vec::new();
    for recipe in recipes {
        match (recipe.propose)(input, context) {
            Ok(proposal) => {
                return Decision {
                    declined,
                    chosen: Some(recipe.name),
                    proposal,
                };
            }
            Err(reason) => declined.push(Declined {
                recipe: recipe.name,
                reason,
            }),
        }
    }
    Decision {
        declined,
        chosen: None,
        proposal: Proposal::default(),
    }
}

/// For the recipes that make their own arrays before the nest starts.
fn require_fixed_sizes(context: &Context) -> Result<(), Reason> {
    require(
        !context.is_repeated,
        "it lies in another loop, so its sizes may change",
    )
}

impl From<Schedule> for Proposal {
    fn from(schedule: Schedule) -> Self {
        Self::variants(vec![schedule])
    }
}

impl Proposal {
    fn variants(variants: Vec<Schedule>) -> Self {
        let condition = true.into();
        Self {
            cases: vec![Case {
                condition,
                variants,
            }],
        }
    }

    fn when(condition: Value, schedule: Schedule) -> Self {
        let case = Case {
            condition,
            variants: vec![schedule],
        };
        Self {
            cases: Vec::from_iter((!condition.is_false()).then_some(case)),
        }
    }

    fn otherwise(mut self, fallback: impl Into<Self>) -> Self {
        if !self.is_uncovered().is_false() {
            self.cases.extend(fallback.into().cases);
        }
        self
    }

    /// Whether the case with this number is the one that is taken.
    pub fn takes(&self, number: usize) -> Value {
        none_of(&self.cases[..number]) & self.cases[number].condition
    }

    /// Whether no case is taken.
    pub fn is_uncovered(&self) -> Value {
        none_of(&self.cases)
    }
}

fn none_of(cases: &[Case]) -> Value {
    gridlift_ir::logic::all(cases.iter().map(|case| !case.condition))
}

impl Decision {
    pub fn print(&self, step: &Step, printer: &mut Printer) {
        let heading = step.heading(printer);
        printer.nested(&heading, |printer| {
            for Declined { recipe, reason } in &self.declined {
                printer.line(&format!("not {recipe}: {reason}"));
            }
            let name = self.chosen.unwrap_or_default();
            for case in &self.proposal.cases {
                let heading = if case.condition.is_true() {
                    name.to_owned()
                } else {
                    format!("{name} if {}", printer.value(case.condition))
                };
                for schedule in &case.variants {
                    printer.nested(&heading, |printer| schedule.print(printer));
                }
            }
        });
    }
}
