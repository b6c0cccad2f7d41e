//! Finds an order for a nest's statements in which most run in parallel.
//!
//! Statements that depend on each other in a cycle stay together, and the rest are split. Each cycle gets the source's
//! own loops where those are parallel, and else what isl's scheduler finds by interchanging, shifting and skewing.
//! Neighbours with the same parallel loops are fused again.

mod antidiagonals;
mod bands;
mod blocking;
mod courses;
mod dependences;
mod explain;
mod generate;
mod natural;
mod placement;
mod statements;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::rc::Rc;

use gridlift_canon::{Nest, weight};
use gridlift_ir::{Cause, Decline, Value};
use gridlift_isl::{Compare, Set, Tuple, Variable};
use petgraph::Direction::Incoming;
use petgraph::algo::condensation;
use petgraph::graph::DiGraph;

use dependences::Dependence;
pub(crate) use dependences::{meet_in, shares_cell};
use generate::Context;
use statements::{Divider, Statement};

use crate::legality::{self, Band, Order, Unit};
use crate::model::variables::{COUNTERS, X};
use crate::model::{Model, Scope};
use crate::{Course, Failure, Outcome, Step, Weights, decline};

/// The most statements that are scheduled together.
const MOST_STATEMENTS: usize = 48;
/// How often a loop is taken to run, to weigh statements against each other.
const USUAL_TRIPS: f64 = 64.0;

/// Steps, and the order that they stand for.
#[derive(Default)]
struct Sequence {
    steps: Vec<Step>,
    orders: Vec<Order>,
}

impl Sequence {
    /// A part without iterations has no step.
    fn of(step: Option<Step>, order: Order) -> Self {
        Self {
            steps: step.into_iter().collect(),
            orders: vec![order],
        }
    }
}

/// When a serial loop around parallel ones is worth steps of its own. Those take isl long to generate.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Repetition {
    Always,
    /// A nest that leaves most of its work serial has no schedule at all.
    IfMostlyParallel,
}

/// What becomes of one cycle.
enum Placement {
    Parallel(Band),
    Serial(Vec<usize>),
    Steps(Sequence),
}

struct Scheduler<'a> {
    model: &'a mut Model,
    statements: Vec<Statement>,
    dependences: Vec<Dependence>,
    repetition: Repetition,
    /// The heaviest cycle that stays serial.
    obstacle: Option<Obstacle>,
}

/// A cycle of statements that stays serial.
#[derive(Clone)]
struct Obstacle {
    work: f64,
    cycle: Vec<usize>,
    /// The level at which it depends on itself.
    depth: usize,
}

/// The fields of an [`Analysis`](crate::Analysis) that the scheduler finds.
pub(crate) struct Schedule {
    pub steps: Vec<Step>,
    pub obstacle: Option<Decline>,
    pub courses: Vec<(Value, Course)>,
}

pub(crate) fn run(model: &mut Model, nest: &Nest, repetition: Repetition) -> Outcome<Schedule> {
    Scheduler::new(model, nest, repetition)?.finish()
}

impl<'a> Scheduler<'a> {
    fn new(model: &'a mut Model, nest: &Nest, repetition: Repetition) -> Outcome<Self> {
        let roots = model.roots.clone();
        let keeps_order = nest.folds.iter().any(|fold| !fold.law.commutes());
        let mut divider = Divider {
            model,
            keeps_order,
            statements: Vec::new(),
        };
        divider.divide(
            &roots,
            &[],
            &Rc::new(Scope {
                depth: 0,
                constraints: Vec::new(),
                is_exact: true,
            }),
            &[],
        )?;
        let statements = divider.statements;
        if statements.len() > MOST_STATEMENTS {
            return decline(
                Cause::Budget,
                format!("it has more than {MOST_STATEMENTS} independent statements"),
            );
        }
        let dependences = dependences::all(model, &statements)?;
        Ok(Self {
            model,
            statements,
            dependences,
            repetition,
            obstacle: None,
        })
    }

    fn finish(mut self) -> Outcome<Schedule> {
        let all: Vec<_> = (0..self.statements.len()).collect();
        let context = Context::outermost();
        let placements = self.placements(&all, &context)?;
        if self.repetition == Repetition::IfMostlyParallel
            && self.are_mostly_serial(&placements, 0)
            && let Some(obstacle) = self.explain()?
        {
            return Err(Failure(obstacle));
        }
        let Sequence { steps, orders } = self.sequence_of(placements, &context)?;
        let units: Vec<_> = self
            .statements
            .iter()
            .map(|own| Unit {
                nodes: &own.nodes,
                scope: &own.scope,
            })
            .collect();
        legality::check(self.model, &units, &orders)?;
        // A schedule that has nearly used up its budget must not be lost for the sake of its remarks.
        gridlift_isl::budget(crate::OPERATIONS);
        Ok(Schedule {
            steps,
            obstacle: self.explain()?,
            courses: self.courses(&orders),
        })
    }

    /// Places statements within one iteration of the context's loops, which are around them all.
    fn placements(&mut self, group: &[usize], context: &Context) -> Outcome<Vec<Placement>> {
        let mut placements: Vec<Placement> = Vec::new();
        for cycle in self.cycles(group, context.depth()) {
            let placement = self.place(&cycle, context)?;
            match (placements.last_mut(), placement) {
                (Some(Placement::Serial(earlier)), Placement::Serial(later)) => {
                    earlier.extend(later)
                }
                (Some(Placement::Parallel(earlier)), Placement::Parallel(later)) => {
                    match self.fused(earlier, &later, context)? {
                        Some(both) => *earlier = both,
                        None => placements.push(Placement::Parallel(later)),
                    }
                }
                (_, placement) => placements.push(placement),
            }
        }
        Ok(placements)
    }

    /// Generates the code, which costs isl more than finding the placements does.
    fn sequence_of(&mut self, placements: Vec<Placement>, context: &Context) -> Outcome<Sequence> {
        let mut all = Sequence::default();
        for placement in placements {
            let part = match placement {
                Placement::Parallel(band) => Sequence::of(
                    self.kernel(&band, context)?.map(Step::Parallel),
                    Order::Parallel(band),
                ),
                Placement::Serial(group) => Sequence::of(
                    Some(Step::Serial(self.serial(&group, context)?)),
                    Order::Source(group),
                ),
                Placement::Steps(inner) => inner,
            };
            all.steps.extend(part.steps);
            all.orders.extend(part.orders);
        }
        Ok(all)
    }

    fn between(&self, group: &[usize], depth: usize) -> impl Iterator<Item = &Dependence> {
        self.dependences
            .iter()
            .filter(move |d| d.level >= depth && group.contains(&d.from) && group.contains(&d.to))
    }

    /// The strongly connected components, in an order that respects the dependences and otherwise the source.
    fn cycles(&self, group: &[usize], depth: usize) -> Vec<Vec<usize>> {
        // A node is a position in `group`.
        let mut graph = DiGraph::<usize, ()>::new();
        let nodes: HashMap<usize, _> = group
            .iter()
            .enumerate()
            .map(|(position, &statement)| (statement, graph.add_node(position)))
            .collect();
        for dependence in self.between(group, depth) {
            graph.update_edge(nodes[&dependence.from], nodes[&dependence.to], ());
        }
        let mut components = condensation(graph, true);
        components
            .node_weights_mut()
            .for_each(|positions| positions.sort_unstable());
        let mut cycles = Vec::new();
        while let Some(ready) = components
            .externals(Incoming)
            .min_by_key(|&own| components[own][0])
        {
            let positions = components.remove_node(ready).unwrap_or_default();
            cycles.push(
                positions
                    .into_iter()
                    .map(|position| group[position])
                    .collect(),
            );
        }
        cycles
    }

    /// Keeps the source's next loop, and schedules its body. There are no steps if all of that stays serial.
    fn repeat(&mut self, cycle: &[usize], context: &Context) -> Outcome<Sequence> {
        let counter = self.band(cycle, &[COUNTERS.at(context.depth()).into()]);
        let Some((dimension, inside)) = self.enter_loop(&counter, context)? else {
            return Ok(Sequence::default());
        };
        let placements = self.placements(cycle, &inside)?;
        let is_futile = self.repetition == Repetition::IfMostlyParallel
            && self.are_mostly_serial(&placements, inside.depth());
        if is_futile || matches!(placements[..], [Placement::Serial(_)]) {
            return Ok(Sequence::default());
        }
        let Sequence { steps, orders } = self.sequence_of(placements, &inside)?;
        Ok(Sequence::of(
            Some(Step::Repeat(dimension, steps)),
            Order::Repeat(orders),
        ))
    }

    /// Whether most of the work inside so many loops stays serial.
    fn are_mostly_serial(&self, placements: &[Placement], depth: usize) -> bool {
        let work_of = |group: &[usize]| {
            let of_statement = |&number: &usize| {
                let Statement { body, loops, .. } = &self.statements[number];
                weight(body) * USUAL_TRIPS.powi((loops.len() - depth) as i32)
            };
            group.iter().map(of_statement).sum::<f64>()
        };
        let excess_of_serial = |placement: &Placement| match placement {
            Placement::Serial(group) => work_of(group),
            Placement::Parallel(band) => -work_of(&band.statements),
            Placement::Steps(inner) => {
                let Weights { serial, parallel } = Step::weights(&inner.steps);
                serial - parallel
            }
        };
        placements.iter().map(excess_of_serial).sum::<f64>() > 0.0
    }
}

/// Whether some step is parallel in two dimensions or more.
fn has_plane(steps: &[Step]) -> bool {
    steps.iter().any(|step| match step {
        Step::Repeat(_, inner) => has_plane(inner),
        other => matches!(other, Step::Parallel(kernel) if kernel.dimensions.len() > 1),
    })
}

/// The values of the parameters for which a set has a point between two of `values`.
fn between_ends(values: &Set, parameter: Variable) -> Set {
    let side = |condition| {
        values
            .intersect(&Tuple::of([X]).such_that(condition).into())
            .parameters()
    };
    side(X.at_most(parameter))
        .intersect(&side(X.at_least(parameter)))
        .coalesce()
}
