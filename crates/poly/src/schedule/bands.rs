//! Makes bands of statements, and asks isl whether they are parallel, large enough, or can be fused.

use gridlift_canon::weight;
use gridlift_isl::{Affine, Comparison, Condition, Instances, Relation, Tuple};

use super::Scheduler;
use super::generate::Context;
use crate::Outcome;
use crate::legality::Band;
use crate::model::variables::{
    self, COUNTERS, OTHER_POINT, POINT, ahead_by, compare_each, identity, projection,
};

/// Loops with a constant number of iterations below this are not worth running in parallel.
const FEWEST_POINTS: i64 = 32;

impl Scheduler<'_> {
    pub(super) fn instance(&self, statement: usize) -> Tuple {
        variables::instance(statement, COUNTERS, self.statements[statement].loops.len())
    }

    /// The statements' iterations within one of the context's.
    pub(super) fn domain(&self, group: &[usize], context: &Context) -> Instances {
        let piece = |&statement: &usize| {
            let condition = self.statements[statement]
                .scope
                .with(context.fixed_counters())
                .condition();
            self.instance(statement).such_that(condition)
        };
        group.iter().map(piece).collect()
    }

    pub(super) fn band(&self, group: &[usize], coordinates: &[Affine]) -> Band {
        let piece =
            |&statement: &usize| self.instance(statement).to(Tuple::of(coordinates.to_vec()));
        Band {
            statements: group.to_vec(),
            coordinates: group.iter().map(piece).collect(),
            rank: coordinates.len(),
        }
    }

    fn relation(&self, group: &[usize], depth: usize) -> Relation {
        self.between(group, depth)
            .fold(Relation::none(), |all, dependence| {
                all.union(&dependence.pairs)
            })
    }

    pub(super) fn found_by_isl(&self, cycle: &[usize], context: &Context) -> Outcome<Option<Band>> {
        let found = self
            .domain(cycle, context)
            .outer_band(&self.relation(cycle, context.depth()).coalesce());
        match found {
            Ok(band) => Ok(band.map(|(coordinates, rank)| Band {
                statements: cycle.to_vec(),
                coordinates,
                rank,
            })),
            // The scheduler gives up on some valid inputs. The source's own order is always left.
            Err(gridlift_isl::Error::Failed(_)) => Ok(None),
            Err(spent) => Err(spent.into()),
        }
    }

    pub(super) fn select(&self, band: &Band, members: &[usize]) -> Band {
        Band {
            statements: band.statements.clone(),
            coordinates: band.coordinates.then(&projection(band.rank, members)),
            rank: members.len(),
        }
    }

    /// Whether each coordinate of every dependence's start compares so with that of its end.
    ///
    /// Every band passes this test before it is used, wherever it came from.
    pub(super) fn respects(
        &self,
        band: &Band,
        depth: usize,
        comparison: Comparison,
    ) -> Outcome<bool> {
        let condition = Condition::all(compare_each([POINT, OTHER_POINT], comparison, band.rank));
        let pairs = POINT.tuple(band.rank).to(OTHER_POINT.tuple(band.rank));
        let allowed = Relation::from(pairs.such_that(condition));
        for dependence in self.between(&band.statements, depth) {
            if !band
                .coordinates
                .reverse()
                .then(&dependence.pairs)
                .then(&band.coordinates)
                .is_subset(&allowed)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn parallel_part(&self, band: &Band, context: &Context) -> Outcome<Band> {
        let mut members = Vec::new();
        for member in 0..band.rank {
            members.extend(
                self.respects(
                    &self.select(band, &[member]),
                    context.depth(),
                    Comparison::Equal,
                )?
                .then_some(member),
            );
        }
        Ok(self.select(band, &members))
    }

    /// Whether a band has enough points. With `has_inner_loops`, a few points are better left to those.
    pub(super) fn is_large(
        &self,
        band: &Band,
        context: &Context,
        has_inner_loops: bool,
    ) -> Outcome<bool> {
        let points = self
            .domain(&band.statements, context)
            .apply(&band.coordinates);
        if points.is_empty()? {
            return Ok(true);
        }
        let points = points.to_set();
        let mut count = 1;
        for member in 0..band.rank {
            let values = points.coordinate(member).to_instances();
            let spread = |at_least: i64| ahead_by(at_least - 1).within(&values).is_empty();
            if !spread(FEWEST_POINTS)? {
                return Ok(true);
            }
            let mut length = 1;
            while !spread(length * 2)? {
                length *= 2;
            }
            count *= length;
        }
        let is_heavy = |&statement: &usize| weight(&self.statements[statement].body) > 1000.0;
        Ok(count >= FEWEST_POINTS
            || count > 1 && !has_inner_loops && band.statements.iter().any(is_heavy))
    }

    /// Whether some coordinate has only one value, as along an edge. The box around such a band and another is mostly empty.
    fn is_thin(&self, band: &Band, context: &Context) -> Outcome<bool> {
        let points = self
            .domain(&band.statements, context)
            .apply(&band.coordinates);
        let increases = ahead_by(1);
        for member in 0..if points.is_empty()? { 0 } else { band.rank } {
            if increases
                .within(&points.to_set().coordinate(member).to_instances())
                .is_empty()?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// One band for two, if the later needs nothing but the same point of the earlier.
    pub(super) fn fused(
        &self,
        earlier: &Band,
        later: &Band,
        context: &Context,
    ) -> Outcome<Option<Band>> {
        let statements = [&earlier.statements[..], &later.statements].concat();
        let orders: &[&[usize]] = if later.rank == 2 {
            &[&[0, 1], &[1, 0]]
        } else {
            &[&(0..later.rank).collect::<Vec<_>>()]
        };
        let is_linked = self
            .between(&statements, context.depth())
            .any(|d| later.statements.contains(&d.to) && earlier.statements.contains(&d.from));
        let share_loops =
            self.statements[statements[0]].loops == self.statements[later.statements[0]].loops;
        for order in orders
            .iter()
            .filter(|_| earlier.rank == later.rank && (is_linked || share_loops))
        {
            let coordinates = earlier
                .coordinates
                .union(&self.select(later, order).coordinates);
            let both = Band {
                statements: statements.clone(),
                coordinates,
                rank: later.rank,
            };
            // Iterations that run together in the source must not be dragged to different points.
            let depth = self.statements[statements[0]].loops.len();
            let [from, to] = [statements[0], later.statements[0]]
                .map(|own| variables::instance(own, COUNTERS, depth));
            let moves = both
                .coordinates
                .reverse()
                .then(&from.to(to).into())
                .then(&both.coordinates);
            if (!share_loops || moves.is_subset(&identity(both.rank))?)
                && self.respects(&both, context.depth(), Comparison::Equal)?
                && !self.is_thin(earlier, context)?
                && !self.is_thin(later, context)?
            {
                return Ok(Some(both));
            }
        }
        Ok(None)
    }
}
