//! Tries the ways in which one cycle of dependent statements may run, the best first.

use gridlift_canon::weight;
use gridlift_isl::Comparison;

use super::generate::Context;
use super::{Obstacle, Placement, Scheduler, Sequence, USUAL_TRIPS, has_plane, natural};
use crate::legality::{Band, Order};
use crate::{Outcome, Step};

/// The cost of one operation of isl's scheduler grows quickly with the depth, so the budget alone does not bound it.
const MOST_RESCHEDULED_LOOPS: usize = 4;
/// And likewise with the statements in a cycle.
const MOST_RESCHEDULED_STATEMENTS: usize = 6;
const MOST_EAGER_STATEMENTS: usize = 2;

/// How many loops lie around the statements of a cycle, counted from the outside of the nest.
#[derive(Clone, Copy)]
struct Depths {
    /// Those that have been scheduled already.
    done: usize,
    /// Those around all of the statements.
    shared: usize,
    deepest: usize,
}

/// What keeping the source's next loop has given, and the obstacle that this has found.
struct Repeated {
    sequence: Sequence,
    obstacle: Option<Obstacle>,
}

impl Scheduler<'_> {
    pub(super) fn place(&mut self, cycle: &[usize], context: &Context) -> Outcome<Placement> {
        let depths = self.depths(cycle, context);
        let Depths {
            done,
            shared,
            deepest,
        } = depths;
        if shared <= done {
            return Ok(Placement::Serial(cycle.to_vec()));
        }
        let natural: Vec<_> = self.statements[cycle[0]].loops[done..shared]
            .iter()
            .map(|&id| natural::coordinate(self.model, id))
            .collect();
        let mut parallel = self.parallel_part(&self.band(cycle, &natural), context)?;
        let may_improve = (2..=MOST_RESCHEDULED_LOOPS).contains(&(deepest - done))
            && (parallel.rank == 0 || parallel.rank == 1 && shared < deepest);
        // isl's scheduler takes seconds for a long cycle, so that is first offered to the cheaper ways.
        let tries_cheaply = may_improve && cycle.len() > MOST_EAGER_STATEMENTS;
        let may_block = deepest == done + 3;
        let mut tried = None;
        if tries_cheaply {
            let known = self.obstacle.clone();
            if may_block && let Some(steps) = self.blocked(cycle, context)? {
                return Ok(Placement::Steps(steps));
            }
            if parallel.rank == 0 {
                let sequence = self.repeat(cycle, context)?;
                if Step::are_mostly_parallel(&sequence.steps) && has_plane(&sequence.steps) {
                    return Ok(Placement::Steps(sequence));
                }
                let obstacle = self.obstacle.take();
                tried = Some(Repeated { sequence, obstacle });
            }
            self.obstacle = known;
        }
        let permutable = if may_improve && cycle.len() <= MOST_RESCHEDULED_STATEMENTS {
            self.found_by_isl(cycle, context)?
        } else {
            None
        };
        if let Some(band) = &permutable {
            let other = self.parallel_part(band, context)?;
            if other.rank > parallel.rank {
                parallel = other;
            }
        }
        if (parallel.rank < 2 || parallel.rank == 2 && self.is_ragged(cycle, done))
            && may_block
            && !tries_cheaply
            && let Some(steps) = self.blocked(cycle, context)?
        {
            return Ok(Placement::Steps(steps));
        }
        if parallel.rank > 0 && self.is_large(&parallel, context, deepest > done + parallel.rank)? {
            return Ok(Placement::Parallel(parallel));
        }
        let may_be_substitution =
            done == 0 && deepest == 2 && parallel.rank == 0 && self.writes_only_reals(cycle);
        if may_be_substitution && let Some(steps) = self.blocked(cycle, context)? {
            return Ok(Placement::Steps(steps));
        }
        if let Some(steps) = self.over_antidiagonals(cycle, context)? {
            return Ok(Placement::Steps(steps));
        }
        let known = self.obstacle.clone();
        let repeated = match tried {
            Some(Repeated { sequence, obstacle }) => {
                self.obstacle = obstacle;
                sequence
            }
            None if deepest > done + 1 => self.repeat(cycle, context)?,
            None => Sequence::default(),
        };
        if Step::are_mostly_parallel(&repeated.steps) {
            return Ok(Placement::Steps(repeated));
        }
        if let Some(front) = self.front_of(permutable, context)? {
            self.obstacle = known;
            let step = self.kernel(&front, context)?.map(Step::Wavefront);
            let order = Order::Wavefront(front);
            return Ok(Placement::Steps(Sequence::of(step, order)));
        }
        let obstacle = self.as_obstacle(cycle, depths);
        if parallel.rank == 0 && known.is_none_or(|known| known.work < obstacle.work) {
            self.obstacle = Some(obstacle);
        }
        Ok(if Step::weights(&repeated.steps).parallel > 0.0 {
            Placement::Steps(repeated)
        } else {
            Placement::Serial(cycle.to_vec())
        })
    }

    fn depths(&self, cycle: &[usize], context: &Context) -> Depths {
        let first = &self.statements[cycle[0]].loops;
        let loops = || cycle.iter().map(|&own| &self.statements[own].loops);
        let in_common =
            |other: &Vec<usize>| first.iter().zip(other).take_while(|(a, b)| a == b).count();
        Depths {
            done: context.depth(),
            shared: loops().map(in_common).min().unwrap_or(0),
            deepest: loops().map(Vec::len).max().unwrap_or(0),
        }
    }

    /// Whether the third loop after `depth` changes its length, as that of a triangular factor does.
    fn is_ragged(&self, cycle: &[usize], depth: usize) -> bool {
        let third_limit = |&statement: &usize| {
            let &id = self.statements[statement].loops.get(depth + 2)?;
            self.model.nodes[id].stmt.as_loop()?.limit
        };
        let mut limits = cycle.iter().filter_map(third_limit);
        limits.any(|limit| !self.model.notation.is_fixed(limit))
    }

    /// The wavefront that the source spells out, if it does.
    fn over_antidiagonals(
        &mut self,
        cycle: &[usize],
        context: &Context,
    ) -> Outcome<Option<Sequence>> {
        let Some(plane) = self.plane_of_antidiagonals(cycle, context.depth()) else {
            return Ok(None);
        };
        if !self.suits_wavefront(&plane.band, context)? {
            return Ok(None);
        }
        let step = self.kernel_of_plane(&plane, context)?.map(Step::Wavefront);
        Ok(Some(Sequence::of(step, Order::Wavefront(plane.band))))
    }

    /// The first two of the loops that isl has found, if they make a wavefront.
    fn front_of(&mut self, permutable: Option<Band>, context: &Context) -> Outcome<Option<Band>> {
        let Some(band) = permutable.filter(|band| band.rank > 1) else {
            return Ok(None);
        };
        let front = self.select(&band, &[0, 1]);
        Ok(self.suits_wavefront(&front, context)?.then_some(front))
    }

    fn suits_wavefront(&mut self, plane: &Band, context: &Context) -> Outcome<bool> {
        Ok(self.respects(plane, context.depth(), Comparison::AtMost)?
            && self.is_large(plane, context, false)?)
    }

    fn as_obstacle(&self, cycle: &[usize], depths: Depths) -> Obstacle {
        let bodies = cycle.iter().map(|&own| weight(&self.statements[own].body));
        Obstacle {
            work: bodies.sum::<f64>() * USUAL_TRIPS.powi(depths.deepest as i32),
            cycle: cycle.to_vec(),
            depth: depths.done,
        }
    }
}
