//! Reads off a finished schedule what has become of each of the source's loops.

use gridlift_canon::weight;
use gridlift_ir::{Cause, Value};

use super::Scheduler;
use crate::Course;
use crate::legality::Order;

/// How often each loop is taken to run, to tell the main part of a loop that has been split.
const TYPICAL_TRIPS: f64 = 64.0;

/// What one statement's place in the schedule says of a loop around it.
struct Finding {
    /// The loop's node.
    node: usize,
    work: f64,
    kind: Kind,
}

enum Kind {
    Parallel,
    Interchanged,
    Wavefront,
    Blocked,
    /// Among these statements, at this depth.
    InOrder(Vec<usize>, usize),
}

impl Scheduler<'_> {
    /// By each loop's counter in the region. A loop that simply runs inside a parallel one is left out.
    pub(super) fn courses(&mut self, orders: &[Order]) -> Vec<(Value, Course)> {
        let mut findings = Vec::new();
        for order in orders.iter() {
            self.find(order, 0, &mut findings);
        }
        findings.sort_by(|a, b| b.work.total_cmp(&a.work));
        let mut courses: Vec<(Value, Course)> = Vec::new();
        for Finding { node, kind, .. } in findings {
            let counter = self.model.nodes[node]
                .stmt
                .as_loop()
                .and_then(|own| self.model.facts.of(own.counter).counter_in_region);
            let Some(counter) =
                counter.filter(|counter| courses.iter().all(|known| known.0 != *counter))
            else {
                continue;
            };
            let course = match kind {
                Kind::Parallel => Course::Parallel,
                Kind::Interchanged => Course::Interchanged,
                Kind::Wavefront => Course::Wavefront,
                Kind::Blocked => Course::Blocked,
                Kind::InOrder(group, depth) if self.carries(&group, node, depth) => {
                    let within: Vec<_> = self.within(&group, node).collect();
                    let vague = || {
                        Cause::Dependence
                            .because("an iteration may use what an earlier one has written")
                    };
                    Course::InOrder(
                        self.explain_at(&within, depth)
                            .ok()
                            .flatten()
                            .unwrap_or_else(vague),
                    )
                }
                Kind::InOrder(..) => {
                    Course::InOrder(Cause::Small.because("it has too few iterations to gain"))
                }
            };
            courses.push((counter, course));
        }
        courses
    }

    fn find(&self, order: &Order, depth: usize, findings: &mut Vec<Finding>) {
        let group = statements_of(order);
        for &number in &group {
            let loops = &self.statements[number].loops;
            let work =
                weight(&self.statements[number].body) * TYPICAL_TRIPS.powi(loops.len() as i32);
            let mut note = |level: usize, kind| {
                findings.push(Finding {
                    node: loops[level],
                    work,
                    kind,
                })
            };
            let levels = depth..loops.len();
            let in_order = |level| Kind::InOrder(group.clone(), level);
            match order {
                Order::Repeat(_) => levels
                    .take(1)
                    .for_each(|level| note(level, in_order(level))),
                Order::Source(_) => levels.for_each(|level| note(level, in_order(level))),
                Order::Blocked(..) => levels.for_each(|level| note(level, Kind::Blocked)),
                Order::Wavefront(_) => levels
                    .take(2)
                    .for_each(|level| note(level, Kind::Wavefront)),
                Order::Parallel(band) => {
                    let is_free = |level: &usize| !self.carries(&group, loops[*level], *level);
                    let free: Vec<_> = levels.clone().filter(is_free).take(band.rank).collect();
                    // Where every loop has a dependence, isl has found a diagonal without one.
                    let Some(&first) = free.first() else {
                        levels
                            .take(band.rank + 1)
                            .for_each(|level| note(level, Kind::Wavefront));
                        continue;
                    };
                    (depth..first).for_each(|level| note(level, in_order(level)));
                    let kind = || {
                        if first > depth {
                            Kind::Interchanged
                        } else {
                            Kind::Parallel
                        }
                    };
                    for level in free.into_iter() {
                        note(level, kind());
                    }
                }
            }
        }
        if let Order::Repeat(inner) = order {
            for order in inner.iter() {
                self.find(order, depth + 1, findings);
            }
        }
    }

    fn within(&self, group: &[usize], node: usize) -> impl Iterator<Item = usize> {
        group
            .iter()
            .copied()
            .filter(move |&number| self.statements[number].loops.contains(&node))
    }

    /// Whether some of the statements depend on each other from one iteration of a loop to a later one.
    fn carries(&self, group: &[usize], node: usize, depth: usize) -> bool {
        let within: Vec<_> = self.within(group, node).collect();
        self.between(&within, depth)
            .any(|dependence| dependence.level == depth)
    }
}

fn statements_of(order: &Order) -> Vec<usize> {
    match order {
        Order::Repeat(inner) => inner.iter().flat_map(statements_of).collect(),
        Order::Source(statements) => statements.clone(),
        Order::Blocked(band, _) | Order::Parallel(band) | Order::Wavefront(band) => {
            band.statements.clone()
        }
    }
}
