//! Gives each loop of a function its verdict, from all that the scheduler and the choice of outer loops have found.

use std::collections::HashMap;

use gridlift_ir::{Cause, Decline};
use gridlift_lift::{IdleLoop, LoopId, Site, Survey};
use gridlift_llvm::Item;
use gridlift_map::{Fate, Member};
use gridlift_options::{Span, Verdict};

use super::wording::{self, Loops};
use super::{Verdicts, declined};
use crate::location::about;
use crate::outer::Pending;
use crate::outer::{Standing, lineage};
use gridlift_pipeline::contained;

const SKIPS_IDLE_ITERATIONS: &str = "iterations that change nothing are skipped in vectors";
const JOINS_GPU: &str = "on a GPU it runs in parallel";

/// A region that has been compiled.
pub struct RegionReport {
    /// Its place, where it can run, and its mappings.
    pub verdict: Verdict,
    pub fates: Fates,
}

/// What a schedule makes of a region's loops.
#[derive(Default)]
pub struct Fates {
    by_loop: HashMap<LoopId, Fate>,
    /// A callee's loops are not among them.
    loops: HashMap<gridlift_ir::Value, LoopId>,
}

impl Fates {
    pub fn new(site: &Site, mut by_counter: HashMap<gridlift_ir::Value, Fate>) -> Self {
        let by_loop = site
            .loops
            .iter()
            .filter_map(|(counter, &id)| Some((id, by_counter.remove(counter)?)))
            .collect();
        Self {
            by_loop,
            loops: site.loops.clone(),
        }
    }

    /// Why loops run in order.
    pub fn reasons(&self) -> impl Iterator<Item = (LoopId, Decline)> {
        self.by_loop.iter().filter_map(|(&id, fate)| match fate {
            Fate::Serial(reason, _) | Fate::Around(reason, _) => Some((id, reason.clone())),
            _ => None,
        })
    }

    /// The loops that are shared, or lie in one that is.
    pub fn shared(&self) -> impl Iterator<Item = LoopId> {
        self.by_loop
            .iter()
            .filter(|(_, fate)| !matches!(fate, Fate::Serial(..) | Fate::Around(..)))
            .map(|(&id, _)| id)
    }

    fn has(&self, id: LoopId) -> bool {
        self.loops.values().any(|&own| own == id)
    }
}

/// All that is known about the loops of one function.
pub struct Explanation<'a> {
    pub function: Item,
    pub survey: &'a Survey,
    pub regions: &'a [RegionReport],
    pub outer_loops: &'a [Pending],
    pub idle_loops: &'a [IdleLoop],
    /// The loops that have a region for a GPU alone.
    pub stopgaps: &'a [LoopId],
    /// Why the scheduler has left loops alone.
    pub reasons: &'a HashMap<LoopId, Decline>,
    /// Why loops have no task.
    pub outer_reasons: &'a HashMap<LoopId, Decline>,
}

/// A loop's verdict, and the line of the region or the outer loop on which that rests.
struct Finding {
    verdict: Verdict,
    basis: Option<u32>,
}

impl Explanation<'_> {
    pub fn add_to(&self, verdicts: &mut Verdicts) {
        let loops = self.survey.loops();
        let mut findings: Vec<Finding> = loops.iter().map(|&id| self.finding(id)).collect();
        for region in self.regions {
            // Its runs and its mappings are shown with the first of its loops that gains from it.
            let members = || (0..loops.len()).filter(|&number| region.fates.has(loops[number]));
            if let Some(head) = members()
                .find(|&number| findings[number].verdict.lifted)
                .or_else(|| members().next())
            {
                let verdict = &mut findings[head].verdict;
                verdict.log_lines.push(region.verdict.line);
                verdict
                    .mappings
                    .extend(region.verdict.mappings.iter().cloned());
                verdict.within = None;
            }
        }
        for (id, Finding { mut verdict, basis }) in loops.into_iter().zip(findings) {
            verdict
                .log_lines
                .extend(self.task(id).map(|_| verdict.line));
            let position = self.survey.location(id);
            let region = self.regions.iter().find(|region| region.fates.has(id));
            verdict.regions = Vec::from_iter(region.map(|region| region.verdict.line));
            verdict.span = self.survey.span(id).map(|lines| Span {
                first: *lines.start(),
                last: *lines.end(),
            });
            if self.idle_loops.iter().any(|idle| idle.id == id) {
                add_clause(&mut verdict, SKIPS_IDLE_ITERATIONS);
            }
            if self.stopgaps.contains(&id) && self.task(id).is_none() {
                verdict.log_lines.push(verdict.line);
                add_clause(&mut verdict, JOINS_GPU);
            }
            verdict.written_in = position.written_in();
            verdicts.add(position, verdict, basis);
        }
    }

    fn finding(&self, id: LoopId) -> Finding {
        let place = about(self.function, self.survey.location(id));
        if let Some(fault) = self
            .outer_reasons
            .get(&id)
            .filter(|reason| reason.cause == Cause::Internal)
        {
            return Finding {
                verdict: declined(place, fault),
                basis: None,
            };
        }
        let region = self.regions.iter().find(|region| region.fates.has(id));
        let fate = region.and_then(|region| region.fates.by_loop.get(&id));
        let task_around = lineage(self.survey, id)
            .skip(1)
            .filter(|&around| self.is_shared_by_task(around))
            .last();
        let is_scheduled = fate.is_some_and(|fate| !matches!(fate, Fate::Serial(..)));
        let is_scheduled_apart =
            |around| is_scheduled && !region.is_some_and(|region| region.fates.has(around));
        match (self.task(id), task_around, region) {
            (_, Some(around), _) if !is_scheduled_apart(around) => {
                self.inside_task(id, around, place)
            }
            (Some(task), None, _) if self.is_shared_by_task(id) => {
                let mut clause = "on the cores this loop runs in parallel, for each call whose iterations turn out to be independent".to_owned();
                if task.yields_to_long_loops {
                    clause += ", unless the loops inside it are long enough to share instead";
                }
                let verdict = match region {
                    Some(region) => lifted(
                        place,
                        wording::with_clause(&region.verdict.message, Some(clause)),
                    ),
                    None => task.chosen.verdict.clone(),
                };
                Finding {
                    basis: Some(verdict.line),
                    verdict,
                }
            }
            (_, _, Some(region)) => Finding {
                verdict: self.in_region(id, region, place),
                basis: Some(region.verdict.line),
            },
            _ => Finding {
                verdict: self.with_shared_loops(id, declined(place, &self.reason(id))),
                basis: None,
            },
        }
    }

    fn task(&self, id: LoopId) -> Option<&Pending> {
        self.outer_loops
            .iter()
            .find(|pending| pending.chosen.id == id)
    }

    /// Whether a loop has a task that is its first way to the cores, and that is not known to fail every time.
    fn is_shared_by_task(&self, id: LoopId) -> bool {
        self.task(id).is_some_and(|task| {
            let is_in_region = self.regions.iter().any(|region| region.fates.has(id));
            let is_doomed = self
                .reasons
                .get(&id)
                .is_some_and(|reason| reason.is_certain)
                && !task.chosen.keeps_an_order();
            !is_doomed && (task.standing != Standing::Fallback || !is_in_region)
        })
    }

    fn inside_task(&self, id: LoopId, around: LoopId, place: Verdict) -> Finding {
        let line = self.line(around);
        let outer = Loops::new([line], place.line).named();
        let otherwise = match (self.task(id), self.reasons.get(&id)) {
            _ if self.is_shared_by_task(id) => {
                "; where that does not run in parallel, this loop may".to_owned()
            }
            (_, Some(reason)) if reason.cause != Cause::Small => {
                format!("; by itself it is serial: {reason}")
            }
            _ => String::new(),
        };
        let message = format!("lifted with {outer}, within whose iterations it runs{otherwise}");
        Finding {
            verdict: Verdict {
                within: Some(line),
                ..lifted(place, message)
            },
            basis: Some(line),
        }
    }

    fn in_region(&self, id: LoopId, region: &RegionReport, place: Verdict) -> Verdict {
        let Fates { by_loop, loops } = &region.fates;
        let own_line = place.line;
        let line_of = |member: &Member| {
            loops
                .get(&member.counter)
                .map_or(member.line, |&id| self.line(id))
        };
        let lines = |members: &[Member]| Loops::new(members.iter().map(line_of), own_line);
        let with_clause = |clause| {
            let outermost = lineage(self.survey, id)
                .skip(1)
                .filter(|around| matches!(by_loop.get(around), Some(Fate::Around(..))));
            let within = outermost.last().map(|around| self.line(around));
            let message = if within.is_some() {
                wording::places(&region.verdict.message)
            } else {
                &region.verdict.message
            };
            Verdict {
                within,
                ..lifted(place.clone(), wording::with_clause(message, clause))
            }
        };
        let with_outer = |outer: &Member, how: &str| Verdict {
            within: Some(line_of(outer)),
            ..lifted(
                place.clone(),
                format!("lifted with {}, {how}", lines(&[*outer]).named()),
            )
        };
        match by_loop.get(&id) {
            Some(Fate::Shared(course)) => {
                let is_partner = |fate: &Fate| matches!(fate, Fate::SharedWith(outer) if loops.get(&outer.counter) == Some(&id));
                let partners = by_loop
                    .iter()
                    .filter(|(_, fate)| is_partner(fate))
                    .map(|(&inner, _)| self.line(inner));
                let around = Loops::new(
                    self.survey.parent(id).map(|parent| self.line(parent)),
                    own_line,
                );
                let has_inner_loops = self.survey.outline(id).has_inner_loop;
                with_clause(wording::shared(
                    course,
                    &Loops::new(partners, own_line),
                    has_inner_loops,
                    &around,
                ))
            }
            Some(Fate::SharedWith(outer)) => with_outer(outer, "and runs in parallel too"),
            Some(Fate::Inside(outer)) => with_outer(outer, "within whose iterations it runs"),
            Some(Fate::Around(reason, shared)) => {
                with_clause(Some(wording::around(reason, &lines(shared))))
            }
            Some(Fate::Serial(reason, shared)) => {
                besides(declined(place.clone(), reason), &lines(shared))
            }
            None => declined(
                place.clone(),
                &Cause::Small.because("nothing is left of it to run"),
            ),
        }
    }

    /// Adds to the verdict on a loop outside all regions which loops inside it are parallel.
    fn with_shared_loops(&self, id: LoopId, verdict: Verdict) -> Verdict {
        let is_shared = |inner: LoopId| {
            let is_scheduled = |region: &RegionReport| {
                matches!(region.fates.by_loop.get(&inner), Some(Fate::Shared(_)))
            };
            self.regions.iter().any(is_scheduled) || self.is_shared_by_task(inner)
        };
        let is_outermost_inside = |inner: &LoopId| {
            let mut around = lineage(self.survey, *inner).skip(1);
            is_shared(*inner) && around.find(|&outer| outer == id || is_shared(outer)) == Some(id)
        };
        let lines = self
            .survey
            .loops()
            .into_iter()
            .filter(is_outermost_inside)
            .map(|inner| self.line(inner));
        let shared = Loops::new(lines, verdict.line);
        besides(verdict, &shared)
    }

    fn reason(&self, id: LoopId) -> Decline {
        let obstacle = || contained(|| Ok(self.survey.obstacle(id))).ok().flatten();
        let own = self
            .reasons
            .get(&id)
            .cloned()
            .or_else(obstacle)
            .or_else(|| self.outer_reasons.get(&id).cloned());
        own.or_else(|| self.survey.parent(id).map(|parent| self.reason(parent)))
            .unwrap_or_else(|| {
                Cause::Budget.because("it is too complex to analyse; split it into simpler loops")
            })
    }

    fn line(&self, id: LoopId) -> u32 {
        self.survey.location(id).line()
    }
}

fn lifted(place: Verdict, message: String) -> Verdict {
    Verdict {
        lifted: true,
        message,
        ..place
    }
}

fn besides(mut verdict: Verdict, shared: &Loops) -> Verdict {
    if !shared.is_empty() {
        add_clause(
            &mut verdict,
            &format!("inside it, {}", shared.run_in_parallel()),
        );
    }
    verdict
}

/// Adds to the reason why a loop is serial, whose code stays at the end.
fn add_clause(verdict: &mut Verdict, clause: &str) {
    if let Some(code) = verdict.message.rfind(" [") {
        verdict.message.insert_str(code, &format!("; {clause}"));
    }
}
