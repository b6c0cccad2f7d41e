//! Factorisations and triangular solves in blocks of pivots, so that most of the work is a contraction.
//!
//! Each iteration has a pivot and a cell that it writes. The rows and columns of one block of pivots cut the cells into
//! the corner where they cross, two panels, and the rest. These run in that order, and each cell still takes its updates
//! in the source's order.

use gridlift_ir::{Stmt, any_stmt};
use gridlift_isl::{Affine, Compare, Comparison, Condition, Instances, Relation, Tuple};

use super::generate::Context;
use super::{Scheduler, Sequence};
use crate::legality::{Band, LAUNCH_RANK, Order, TIME_RANK};
use crate::model::variables::{
    COUNTERS, OTHER_POINT, POINT, X, ahead_by, identity, precedes_at, projection,
};
use crate::{Dimension, Kernel, Outcome, Step};

/// The pivots in a block. The panels' work grows with it, and the passes over the rest shrink.
const BLOCK: i64 = 48;
const MOST_STATEMENTS: usize = 8;
/// A statement with more accesses is no step of a factorisation, and trying each as the pivot takes long.
const MOST_ACCESSES: usize = 16;
/// The axes of a cell.
const ROW: usize = 0;
const COLUMN: usize = 1;

/// From the iterations of one statement to its pivot, and to its cell. Pivots rise with time.
#[derive(Clone)]
struct Roles {
    statement: usize,
    pivot: Relation,
    cell: Relation,
}

/// The iterations of one statement, or of several, that run as one kernel.
struct Piece {
    band: Band,
    /// The pivots, which order the iterations of one point.
    order: Relation,
}

impl Scheduler<'_> {
    /// The steps for a cycle of two or three nested loops, if it can be blocked.
    pub(super) fn blocked(
        &mut self,
        cycle: &[usize],
        context: &Context,
    ) -> Outcome<Option<Sequence>> {
        let is_short = |&statement: &usize| {
            let nodes = self.statements[statement].nodes.iter();
            let accesses = nodes.filter(|&&id| self.model.nodes[id].access.is_some());
            accesses.count() <= MOST_ACCESSES
        };
        if cycle.len() > MOST_STATEMENTS || !cycle.iter().all(is_short) {
            return Ok(None);
        }
        let depths = cycle.iter().map(|&own| self.statements[own].loops.len());
        let deepest = depths.max().unwrap_or(0);
        for sign in [1, -1] {
            let mut choices = Vec::new();
            for &statement in cycle {
                let roles = self.possible_roles(statement, sign, deepest, context)?;
                if roles.is_empty() {
                    return Ok(None);
                }
                choices.push(roles);
            }
            choices.sort_by_key(Vec::len);
            if let Some(roles) = self.choose_roles(Vec::new(), &choices, context.depth())? {
                return self.in_blocks(roles, context);
            }
        }
        Ok(None)
    }

    /// Two loops only gain from blocks if their sums must keep their order. The plain build adds integers in vectors.
    pub(super) fn writes_only_reals(&self, cycle: &[usize]) -> bool {
        !(cycle.iter()).any(|&own| any_stmt(&self.statements[own].body, Stmt::writes_integer))
    }

    /// A pivot is a subscript. In the deepest statements it is one that changes while the written cell stays the same.
    fn possible_roles(
        &mut self,
        statement: usize,
        sign: i64,
        deepest: usize,
        context: &Context,
    ) -> Outcome<Vec<Roles>> {
        let own = &self.statements[statement];
        let domain = self.domain(&[statement], context);
        let mut cells = Vec::new();
        let mut subscripts = Vec::new();
        let iterations =
            Relation::from(self.instance(statement).to(COUNTERS.tuple(own.loops.len())));
        for &id in &own.nodes {
            let Some(access) = self.model.nodes[id].access.clone() else {
                continue;
            };
            let rank = access.subscripts.len();
            let touched = iterations
                .then(&self.model.touches(id))
                .starting_at(&domain);
            let [row, column] = [2, 1].map(|from_end| rank.saturating_sub(from_end));
            let picked = |axes: &[usize]| {
                let signed = Tuple::of(axes.iter().map(|&axis| POINT.at(axis) * sign));
                touched.then(&POINT.tuple(rank).to(signed).into())
            };
            if !touched.is_empty()? && !self.model.arrays[access.array].is_scattered {
                cells.extend(
                    self.model.nodes[id]
                        .stmt
                        .written()
                        .map(|_| picked(&[row, column])),
                );
                subscripts.extend([picked(&[row]), picked(&[column])]);
            }
        }
        let is_function = |relation: &Relation| -> Outcome<bool> {
            Ok(relation.is_single_valued()? && domain.is_subset(&relation.domain())?)
        };
        let Some(cell) = cells.last().cloned() else {
            return Ok(Vec::new());
        };
        if !is_function(&cell)? {
            return Ok(Vec::new());
        }
        let mut moving = Vec::<Relation>::new();
        let mut fixed = Vec::new();
        for pivot in subscripts {
            let kind = if cell.reverse().then(&pivot).is_single_valued()? {
                &mut fixed
            } else {
                &mut moving
            };
            let is_known = kind
                .iter()
                .any(|known| pivot.is_subset(known).unwrap_or(true));
            if !is_known && is_function(&pivot)? {
                kind.push(pivot);
            }
        }
        moving.extend(fixed.into_iter().filter(|_| own.loops.len() < deepest));
        Ok(moving
            .into_iter()
            .map(|pivot| Roles {
                statement,
                pivot,
                cell: cell.clone(),
            })
            .collect())
    }

    /// One choice for each statement, such that no dependence leads back to an earlier pivot.
    fn choose_roles(
        &self,
        chosen: Vec<Roles>,
        choices: &[Vec<Roles>],
        depth: usize,
    ) -> Outcome<Option<Vec<Roles>>> {
        let Some((own, later)) = choices.split_first() else {
            return Ok(Some(chosen));
        };
        for roles in own {
            let more = [&chosen[..], std::slice::from_ref(roles)].concat();
            if self.respects(&pivots(&more), depth, Comparison::AtMost)?
                && let Some(all) = self.choose_roles(more, later, depth)?
            {
                return Ok(Some(all));
            }
        }
        Ok(None)
    }

    /// Sorts the statements so that each needs only earlier ones at the same pivot, where that is possible.
    fn sort_within_pivot(&self, mut roles: Vec<Roles>, depth: usize) -> Outcome<Vec<Roles>> {
        let all = pivots(&roles);
        let mut needs = Vec::new();
        let same_pivot = all.coordinates.then(&all.coordinates.reverse());
        for dependence in self
            .between(&all.statements, depth)
            .filter(|d| d.from != d.to)
        {
            needs.extend(
                (!dependence.pairs.intersect(&same_pivot).is_empty()?)
                    .then_some((dependence.from, dependence.to)),
            );
        }
        roles.sort_by_key(|own| own.statement);
        let mut sorted = Vec::new();
        while !roles.is_empty() {
            let is_ready = |own: &Roles| {
                roles
                    .iter()
                    .all(|other| !needs.contains(&(other.statement, own.statement)))
            };
            sorted.push(roles.remove(roles.iter().position(is_ready).unwrap_or(0)));
        }
        Ok(sorted)
    }

    fn in_blocks(&mut self, roles: Vec<Roles>, context: &Context) -> Outcome<Option<Sequence>> {
        let roles = self.sort_within_pivot(roles, context.depth())?;
        let all = pivots(&roles);
        let cells = roles
            .iter()
            .fold(Relation::none(), |all, own| all.union(&own.cell));
        if ahead_by(BLOCK)
            .within(&all.coordinates.range())
            .is_empty()?
        {
            return Ok(None);
        }
        let Some((blocks, first, inside)) = self.enter_blocks(&all, BLOCK, context)? else {
            return Ok(None);
        };
        let line = |condition| Instances::from(Tuple::of([X]).such_that(condition));
        let before = line(X.less(first));
        let within = line(Condition::all([first.at_most(X), X.less(first + BLOCK)]));
        let after = line(X.at_least(first + BLOCK));
        let now = all.coordinates.ending_at(&within).domain();

        // For rows and for columns: the iterations that write one of the block's own, and those that write another. If
        // there are others on both sides, the dimension has nothing to do with the pivots, as a right-hand side has not.
        let mut sides = Vec::new();
        let mut is_ahead = true;
        for axis in [ROW, COLUMN] {
            let own = cells.starting_at(&now).then(&projection(2, &[axis]));
            let [earlier, near, later] =
                [&before, &within, &after].map(|lines| own.ending_at(lines));
            sides.push(match (earlier.is_empty()?, later.is_empty()?) {
                (false, false) => [Instances::none(), own.domain()],
                (false, true) => {
                    is_ahead = false;
                    [near.domain(), earlier.domain()]
                }
                (true, _) => [near.domain(), later.domain()],
            });
        }
        if sides
            .iter()
            .all(|[near, _]| near.is_empty().unwrap_or(true))
        {
            return Ok(None);
        }
        let part = |row: usize, column: usize| {
            cells
                .starting_at(&sides[0][row])
                .starting_at(&sides[1][column])
        };
        let piece = |roles: &[Roles], cells: Relation, rank: usize| {
            let own = pivots(roles);
            let coordinates = cells.starting_at(&own.coordinates.domain()).coalesce();
            Piece {
                order: own.coordinates,
                band: Band {
                    statements: own.statements,
                    coordinates,
                    rank,
                },
            }
        };
        let line = |cells: &Relation, along: usize| cells.then(&projection(2, &[along]));
        let each = |cells: Relation| {
            let of_statement = |own: &[Roles]| {
                let own_cells = cells.starting_at(&own[0].pivot.domain());
                let is_diagonal = line(&own_cells, ROW)
                    .reverse()
                    .then(&own_cells)
                    .is_single_valued()?;
                Ok(if is_diagonal {
                    piece(own, line(&cells, ROW), 1)
                } else {
                    piece(own, own_cells, 2)
                })
            };
            roles
                .chunks(1)
                .map(of_statement)
                .collect::<Outcome<Vec<_>>>()
        };
        let panel = |cells: Relation, along: usize| piece(&roles, line(&cells, along), 1);
        let corner = each(part(0, 0))?;
        let panels = [panel(part(1, 0), ROW), panel(part(0, 1), COLUMN)];
        let rest = each(part(1, 1))?;
        // Updates that go behind the pivots, as in a product in place, need the panels as they were.
        let others: Vec<_> = if is_ahead {
            panels.into_iter().chain(rest).collect()
        } else {
            rest.into_iter().chain(panels).collect()
        };
        let times = times(&corner, &others);
        if !self.are_in_order(&times, &all.statements, context.depth())? {
            return Ok(None);
        }

        let mut steps = Vec::from_iter(self.corner(&corner, &all, &inside)?);
        for Piece { band, order } in &others {
            steps.extend(
                self.ordered_kernel(band, Some(order), &inside)?
                    .map(Step::Parallel),
            );
        }
        Ok(Some(Sequence::of(
            Some(Step::Repeat(blocks, steps)),
            Order::Blocked(all, times),
        )))
    }

    /// Whether every dependence within a block leads to a later launch, or stays in one point of one.
    fn are_in_order(&self, times: &Relation, cycle: &[usize], depth: usize) -> Outcome<bool> {
        let is_later =
            (0..LAUNCH_RANK).map(|level| precedes_at([POINT, OTHER_POINT], level, LAUNCH_RANK));
        let pairs = POINT.tuple(TIME_RANK).to(OTHER_POINT.tuple(TIME_RANK));
        let allowed =
            Relation::from(pairs.such_that(Condition::any(is_later))).union(&identity(TIME_RANK));
        for dependence in self.between(cycle, depth) {
            if !times
                .reverse()
                .then(&dependence.pairs)
                .then(times)
                .is_subset(&allowed)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The corner takes one pivot at a time. Its sizes show their bound, so that a mapping can keep it in one place.
    fn corner(&mut self, pieces: &[Piece], all: &Band, context: &Context) -> Outcome<Option<Step>> {
        let own = pieces.iter().fold(Relation::none(), |own, piece| {
            own.union(&piece.band.coordinates)
        });
        let pivots = Band {
            coordinates: all.coordinates.starting_at(&own.domain()),
            ..all.clone()
        };
        let Some((rounds, pivot, inside)) = self.enter_blocks(&pivots, 1, context)? else {
            return Ok(None);
        };
        let now = pivots
            .coordinates
            .ending_at(&Tuple::of([pivot]).such_that(true.into()).into())
            .domain();
        let bounded = |dimension: Dimension| Dimension {
            count: dimension.count.min(BLOCK),
            ..dimension
        };
        let mut steps = Vec::new();
        for Piece { band, .. } in pieces {
            let band = Band {
                coordinates: band.coordinates.starting_at(&now),
                ..band.clone()
            };
            if let Some(Kernel { dimensions, body }) = self.kernel(&band, &inside)? {
                steps.push(Step::Parallel(Kernel {
                    dimensions: dimensions.into_iter().map(bounded).collect(),
                    body,
                }));
            }
        }
        Ok(Some(Step::Repeat(bounded(rounds), steps)))
    }
}

/// See [`Order::Blocked`].
fn times(corner: &[Piece], others: &[Piece]) -> Relation {
    // A point of `order.beside(coordinates)` is the pivot, and then the band's coordinates.
    let pivot = POINT.at(0);
    let mut all = Relation::none();
    for (number, Piece { band, order }) in corner.iter().chain(others).enumerate() {
        let is_corner = number < corner.len();
        let time: [Affine; TIME_RANK] = [
            i64::from(!is_corner).into(),
            if is_corner { pivot.into() } else { 0.into() },
            (number as i64).into(),
            POINT.at(1).into(),
            POINT.at(band.rank).into(),
        ];
        let to_time = Relation::from(POINT.tuple(1 + band.rank).to(Tuple::of(time)));
        all = all.union(&order.beside(&band.coordinates).then(&to_time));
    }
    all
}

fn pivots(roles: &[Roles]) -> Band {
    let coordinates = roles
        .iter()
        .fold(Relation::none(), |all, own| all.union(&own.pivot));
    Band {
        statements: roles.iter().map(|own| own.statement).collect(),
        coordinates,
        rank: 1,
    }
}
