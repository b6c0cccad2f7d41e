//! Follows a schedule's levels down to the points of one tile.
//!
//! Only the last tile of a dimension can be short. Loops stop at its end, threads test their positions, and an unrolled
//! level has one version for whole tiles and a rolled one for the rest.

use gridlift_ir::{Builder, Fold, Stmt, Substitution, Value, logic};
use gridlift_poly::Dimension;

use super::staging::{Before, Stage, tidy_addresses};
use super::{Worker, inner_loops, lanes, own_run, slide, stretches};
use crate::schedule::{Binding, Level, Schedule, Staging, span};
use crate::shape::jam::jammed;
use crate::shape::lanes::Sweep;
use crate::shape::ragged::Ragged;
use crate::shape::{at, grid};

pub struct Tile<'a> {
    pub schedule: &'a Schedule,
    pub worker: &'a Worker<'a>,
    pub folds: &'a [Fold],
}

/// Where a thread is in one dimension.
#[derive(Clone, Copy)]
struct Cursor {
    dimension: Dimension,
    position: Value,
    /// The greatest position of any thread in the group.
    furthest: Value,
    /// The position is known to lie within the dimension.
    is_inside: bool,
}

/// Where a thread is in all of them.
#[derive(Clone)]
pub struct Position {
    cursors: Vec<Cursor>,
    /// The thread has points, and does not only fetch for others.
    has_points: Value,
}

pub fn write(b: &mut Builder, schedule: &Schedule, worker: &Worker, folds: &[Fold]) {
    let tile = Tile {
        schedule,
        worker,
        folds,
    };
    let mut block = Builder::build(|b| match &schedule.stretches {
        Some(own) => stretches::write(b, &tile, own),
        None => tile.write_whole_points(b),
    });
    if schedule.staging.is_some() {
        tidy_addresses(&mut block, worker);
    }
    b.extend(block);
}

impl Tile<'_> {
    fn write_whole_points(&self, b: &mut Builder) {
        let mut body = match &self.schedule.own_run {
            Some(buffered) => own_run::through_buffer(self, buffered),
            None => self.schedule.kernel.body.clone(),
        };
        if let Some(staging) = &self.schedule.staging {
            let stage = self.stage(staging);
            stage.fill(
                b,
                self.worker,
                &body,
                &self.unstaged_origins(staging),
                Before::Unused,
            );
            stage.redirect(self.worker, &mut body);
        }
        if let Some(registers) = self.schedule.inner_registers {
            body = inner_loops::in_vectors(&body, self.worker.vector_bytes, registers);
        }
        self.for_each_point(b, &body);
    }

    /// The stage for the whole tile.
    pub fn stage<'a>(&self, staging: &'a Staging) -> Stage<'a> {
        let sides = [staging.rows, Some(staging.columns)];
        let Self {
            schedule, worker, ..
        } = self;
        Stage {
            staging,
            first: sides.map(|side| side.map_or(0.into(), |own| worker.origin(schedule, own))),
            sides: sides.map(|side| side.map_or(1, |own| schedule.fixed_tile_size(own))),
            counts: sides.map(|side| side.map_or(1.into(), |own| schedule.points_along(own))),
        }
    }

    /// The indices that a stage's loads share with the tile's first point.
    pub fn unstaged_origins(&self, staging: &Staging) -> Substitution {
        let staged: Vec<_> = staging.rows.iter().chain([&staging.columns]).collect();
        let mut others = self.schedule.kernel.dimensions.clone();
        others.retain(|other| staged.iter().all(|own| own.index != other.index));
        Substitution::of(self.worker.origins(self.schedule, &others))
    }

    /// Runs a block for each of the thread's points.
    pub fn for_each_point(&self, b: &mut Builder, body: &[Stmt]) {
        self.descend(b, &self.schedule.levels, &self.start(), body);
    }

    /// The thread's first point.
    pub fn start(&self) -> Position {
        let Self {
            schedule, worker, ..
        } = self;
        let at_origin = |&dimension: &Dimension| {
            let position = worker.origin(schedule, dimension);
            Cursor {
                dimension,
                position,
                furthest: position,
                is_inside: true,
            }
        };
        let counts: Vec<_> = schedule
            .bound_to(Binding::Threads)
            .map(|level| level.count)
            .collect();
        let busy_threads = grid::volume(&counts);
        let mut start = Position {
            cursors: schedule.kernel.dimensions.iter().map(at_origin).collect(),
            has_points: if busy_threads == worker.group_size.into() {
                true.into()
            } else {
                worker.thread.less(busy_threads)
            },
        };
        let levels = schedule.levels.iter().enumerate();
        let of_threads = levels.filter(|(_, level)| level.binding == Binding::Threads);
        for ((depth, level), own) in of_threads.zip(grid::coordinates(&counts, worker.thread)) {
            let stride = span(&schedule.levels[depth + 1..], level.dimension);
            let cursor = start.cursor_mut(level.dimension);
            cursor.position = cursor.position + own * stride;
            cursor.furthest = cursor.furthest + (level.count - 1) * stride;
            cursor.is_inside = false;
        }
        start
    }

    fn descend(&self, b: &mut Builder, levels: &[Level], here: &Position, body: &[Stmt]) {
        let Some((level, inner)) = levels.split_first() else {
            return b.when(here.exists(), |b| b.extend(at(body, here.point())));
        };
        let dimension = level.dimension;
        let first = here.cursor(dimension).position;
        let stride = span(inner, dimension);
        let trips = || level.count.min((dimension.count - first).div_ceil(stride));
        match level.binding {
            Binding::Tiles | Binding::Threads => self.descend(b, inner, here, body),
            Binding::Unrolled => self.unroll(b, level, inner, here, body),
            Binding::Loop if !self.schedule.followers.is_empty() && inner.is_empty() => {
                let followers = &self.schedule.followers;
                let marched =
                    slide::with_followers(body, followers, dimension.index, first, trips());
                b.when(here.exists(), |b| {
                    b.extend(at(&marched, here.point_without(dimension)))
                });
            }
            Binding::Loop => b.when(here.exists(), |b| {
                let each = b.repeat(trips(), |b, trip| {
                    self.descend(
                        b,
                        inner,
                        &here.checked().moved(dimension, trip * stride),
                        body,
                    );
                });
                each.unroll = Some(1);
            }),
            Binding::Lanes => b.when(here.exists(), |b| self.sweep(b, level, here, body)),
        }
    }

    /// Runs those points of a line that lie within its row's own columns.
    fn sweep(&self, b: &mut Builder, level: &Level, here: &Position, body: &[Stmt]) {
        let dimension = level.dimension;
        let row = here.point_without(dimension);
        let run = |b: &mut Builder, body: &[Stmt], first: Value, count: Value| {
            let line = at(body, row.clone());
            let sweep = Sweep::new(&line, dimension.index, self.folds);
            lanes::write(b, &sweep, self.worker.vector_bytes, first, count);
        };
        let first = here.cursor(dimension).position;
        let count = (level.count * self.worker.tiles).min(dimension.count - first);
        let Some(ragged) = Ragged::of(&self.schedule.kernel.dimensions, dimension, body) else {
            return run(b, body, first, count);
        };
        let mut in_row = Substitution::of(row.clone());
        let begin = in_row.value(ragged.begin).max(first);
        let end = in_row.value(ragged.end).min(first + count);
        b.when(begin.less(end), |b| {
            run(b, &ragged.kernel.body, begin, end - begin)
        });
    }

    fn unroll(
        &self,
        b: &mut Builder,
        level: &Level,
        inner: &[Level],
        here: &Position,
        body: &[Stmt],
    ) {
        let Dimension { index, .. } = level.dimension;
        let stride = span(inner, level.dimension);
        let last = here.moved(level.dimension, (level.count - 1) * stride);
        // All threads of the group agree on this, so it costs no divergence.
        let is_whole = last.unchecked(level.dimension).exists_for_all();
        b.when(is_whole & here.has_points, |b| {
            let count = level
                .count
                .signed()
                .expect("an unrolled level has a constant count");
            let copies = (0..count).map(|copy| at(body, [(index, index + stride * copy)]));
            self.descend(b, inner, &here.checked(), &jammed(copies.collect()));
        });
        b.when(!is_whole, |b| {
            let each = b.repeat(level.count, |b, copy| {
                let moved = here.moved(level.dimension, copy * stride);
                self.descend(b, inner, &moved.unchecked(level.dimension), body);
            });
            each.unroll = Some(1);
        });
    }
}

impl Position {
    /// The value of each index.
    pub fn point(&self) -> Vec<(Value, Value)> {
        let indexed = |cursor: &Cursor| (cursor.dimension.index, cursor.position);
        self.cursors.iter().map(indexed).collect()
    }

    fn point_without(&self, dimension: Dimension) -> Vec<(Value, Value)> {
        let mut point = self.point();
        point.retain(|&(index, _)| index != dimension.index);
        point
    }

    pub fn exists(&self) -> Value {
        self.has_points & self.is_within(|cursor| cursor.position)
    }

    fn exists_for_all(&self) -> Value {
        self.is_within(|cursor| cursor.furthest)
    }

    fn is_within(&self, position: impl Fn(&Cursor) -> Value) -> Value {
        let doubtful = self.cursors.iter().filter(|cursor| !cursor.is_inside);
        logic::all(doubtful.map(|cursor| position(cursor).less(cursor.dimension.count)))
    }

    /// The same position, for code that runs only if it exists.
    fn checked(&self) -> Self {
        let inside = |&cursor: &Cursor| Cursor {
            is_inside: true,
            ..cursor
        };
        Self {
            cursors: self.cursors.iter().map(inside).collect(),
            has_points: true.into(),
        }
    }

    fn unchecked(mut self, dimension: Dimension) -> Self {
        self.cursor_mut(dimension).is_inside = false;
        self
    }

    fn moved(&self, dimension: Dimension, distance: Value) -> Self {
        let mut moved = self.clone();
        let cursor = moved.cursor_mut(dimension);
        cursor.position = cursor.position + distance;
        cursor.furthest = cursor.furthest + distance;
        moved
    }

    fn number_of(&self, dimension: Dimension) -> usize {
        let is_own = |cursor: &Cursor| cursor.dimension.index == dimension.index;
        let number = self.cursors.iter().position(is_own);
        number.expect("a level runs along a dimension of its kernel")
    }

    fn cursor(&self, dimension: Dimension) -> Cursor {
        self.cursors[self.number_of(dimension)]
    }

    fn cursor_mut(&mut self, dimension: Dimension) -> &mut Cursor {
        let number = self.number_of(dimension);
        &mut self.cursors[number]
    }
}
