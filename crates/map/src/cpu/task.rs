//! From a schedule's tiles to task routines, and the plan's call of them.
//!
//! A kernel with folds or scatters is cut into a few pieces of consecutive items. Each piece has states and copies of
//! its own, which are combined in order, so the result does not depend on which thread ran what.

use gridlift_abi::PRIVATE_GAP_BYTES;
use gridlift_ir::text;
use gridlift_ir::{Block, Builder, Kind, Memory, Place, Role, Routine, Type, Value};
use gridlift_poly::{Dimension, Kernel, Step};

use super::{Cpu, read_errno};
use crate::host::arguments::Arguments;
use crate::host::plan::NestRun;
use crate::host::services::record;
use crate::host::{estimate, flags};
use crate::lower::{Tiles, Worker, lower};
use crate::recipes::cores::{self, MOST_PIECES};
use crate::records::{Sweep, TaskSet, Words};
use crate::schedule::{Binding, FrontOrder, Method, Schedule, Vectors};
use crate::shape::bands::{self, Rows, Subscripts};
use crate::shape::folds::{self, Partials, States};
use crate::shape::scatters::Scatter;
use crate::shape::strides::runs_backwards;
use crate::shape::{grid, has_loop};

/// Private copies may take this much memory, and as much again for each thread.
const COPY_BYTES: i64 = 16 << 20;
/// Beyond the first bytes, a light loop only repays zeroing and merging this many for each of its points.
const FREE_COPY_BYTES: i64 = 1 << 20;
const COPIED_BYTES_PER_POINT: i64 = 1;

/// One copy of a scattered range for each piece.
struct Copies {
    scatter: Scatter,
    start: Value,
    elements: Value,
    first: Value,
    stride: Value,
}

struct Pieces<'a> {
    count: Value,
    partials: Partials<'a>,
    table: Value,
    copies: Vec<Copies>,
}

/// What a task is called with.
#[derive(Clone, Copy)]
struct Parameters {
    words: Value,
    /// The range of its items.
    first: Value,
    end: Value,
    thread: Value,
    scratch: Value,
}

/// A task's routines, as the plan sees them.
struct Task {
    /// The one for the widest vectors that the processor has.
    chosen: Value,
    /// Any one of them.
    symbol: Value,
    /// The variables that the words hold.
    needed: Vec<Value>,
}

impl Parameters {
    fn new() -> Self {
        Self {
            words: Value::variable(Type::PTR),
            first: Value::variable(Type::I64),
            end: Value::variable(Type::I64),
            thread: Value::variable(Type::I64),
            scratch: Value::variable(Type::PTR),
        }
    }

    fn in_order(self) -> Vec<Value> {
        vec![self.words, self.first, self.end, self.thread, self.scratch]
    }
}

impl Cpu<'_> {
    /// Runs all tiles, which have so many operations together.
    pub(super) fn run(
        &mut self,
        b: &mut Builder,
        schedule: &Schedule,
        tiles: &Tiles,
        work: Value,
        nest: &mut NestRun,
    ) {
        let kernel = &schedule.kernel;
        let folds = &nest.analysis.nest.folds;
        self.flags |= flags::of_task(&kernel.body, folds);
        self.descriptions.push(schedule.description.clone());
        let mut arguments = tiles.arguments.clone();
        let extents: Vec<_> = tiles
            .extents
            .iter()
            .map(|&extent| arguments.pass(extent))
            .collect();
        let items = grid::volume(&tiles.extents);
        let pieces = self.pieces(kernel, items, nest, &mut arguments);
        let task = self.add_task(b, schedule, |parameters, vector_bytes| {
            let worker = Worker {
                coordinates: &[],
                tiles: 1.into(),
                thread: 0.into(),
                group_size: 1,
                local: parameters.scratch,
                memory: Memory::Private,
                vector_bytes: vector_bytes.into(),
            };
            let write_items = |range| write_items(schedule, tiles, &extents, range, worker);
            let range = (parameters.first, parameters.end);
            match &pieces {
                Some(pieces) => pieces.run(folds, range, grid::volume(&extents), write_items),
                None => write_items(range),
            }
        });

        let scratch_bytes = tiles.code.local_bytes.into();
        if tiles.code.local_bytes > 0 {
            // An empty set reserves the scratch memory before the nest's first write.
            let empty = TaskSet {
                task: task.symbol,
                arguments: task.symbol,
                items: 0.into(),
                work: 0.0.into(),
                scratch_bytes,
            };
            nest.is_ready = nest.is_ready & self.services.parallel(&mut nest.prologue, empty);
        }
        let passed = task
            .needed
            .iter()
            .map(|&variable| arguments.on_host(variable));
        let words = record(b, &Vec::from_iter(passed));
        let count = pieces
            .as_ref()
            .map_or(items, |pieces| arguments.on_host(pieces.count));
        b.when(!count.equals(0), |b| {
            let set = TaskSet {
                task: task.chosen,
                arguments: words,
                items: count,
                work,
                scratch_bytes,
            };
            let mut is_deferred = Value::from(false);
            if let Some(rows) = queued_rows(schedule, &tiles.extents) {
                // Pieces are rows only as long as each is one item.
                is_deferred = self.defer_if(b, count.equals(items), kernel, rows, set, &task);
            }
            b.when(!is_deferred, |b| match schedule.method {
                Method::Front(front) if front.order.is_in_strips() => {
                    let is_reversed = front.order == FrontOrder::Strips && runs_backwards(kernel);
                    let steps = tiles.extents[1];
                    self.services.wavefront(b, set, steps, is_reversed);
                }
                _ => _ = self.services.parallel(b, set),
            });
            if let Some(pieces) = pieces {
                self.combine(b, &pieces, &arguments, nest);
            }
        });
    }

    /// Puts a sweep into the runtime's queue where `condition` holds, if its bands are known. Returns whether it has.
    fn defer_if(
        &self,
        b: &mut Builder,
        condition: Value,
        kernel: &Kernel,
        rows: Rows,
        set: TaskSet,
        task: &Task,
    ) -> Value {
        let Some(bands) = bands::of(
            &kernel.body,
            &kernel.dimensions,
            rows,
            Subscripts::WithEdges,
        ) else {
            assert!(!rows.is_ordered, "ordered rows would run in parallel");
            return false.into();
        };
        b.when(condition, |b| {
            let sweep = Sweep {
                tasks: set,
                argument_words: (task.needed.len() as i64).into(),
                rows: rows.count,
                row_items: rows.items,
                is_ordered: i64::from(rows.is_ordered).into(),
                bands: record(b, &bands.words()),
                band_count: (bands.len() as i64).into(),
            };
            self.services.defer(b, sweep);
            b.set(self.may_have_queue, true.into());
        });
        condition
    }

    /// Adds a routine for each size of vector.
    fn add_task(
        &mut self,
        b: &mut Builder,
        schedule: &Schedule,
        body_for: impl Fn(Parameters, u32) -> Block,
    ) -> Task {
        let parameters = Parameters::new();
        let sizes = cores::vector_sizes(schedule, self.vector_bytes);
        let mut bodies: Vec<_> = sizes
            .iter()
            .map(|&bytes| body_for(parameters, bytes))
            .collect();
        for body in &mut bodies {
            read_errno(body);
            gridlift_ir::remove_dead(body, &[]);
            cores::unroll_updates(body);
        }
        let needed = Arguments::needed_by(&bodies.concat(), &parameters.in_order());
        let mut unpacking = Builder::default();
        for (index, &result) in (0..).zip(&needed) {
            let place = Place::new(
                parameters.words.offset(8 * index),
                Memory::Host,
                result.ty(),
            );
            unpacking.push(Kind::Load { result, place });
        }
        let unpacking = unpacking.finish();

        let number = self.tasks.len();
        let mut symbols = Vec::new();
        for (&vector_bytes, body) in sizes.iter().zip(bodies) {
            symbols.push(self.add_unless_known(Routine {
                name: self.symbols.part(&format!("task{number}_v{vector_bytes}")),
                role: Role::Task {
                    vector_bytes,
                    stays_scalar: schedule.vectors == Vectors::Harmful,
                },
                parameters: parameters.in_order(),
                result: None,
                body: [unpacking.clone(), body].concat(),
            }));
        }
        let available = self.services.vector_bytes(b);
        let mut chosen = symbols[0];
        for (&bytes, &wider) in sizes.iter().zip(&symbols).skip(1) {
            chosen = available.less(i64::from(bytes)).select(chosen, wider);
        }
        Task {
            chosen,
            symbol: symbols[0],
            needed,
        }
    }

    /// Returns the symbol of a routine that does the same. The copies of an inlined function share one.
    fn add_unless_known(&mut self, task: Routine) -> Value {
        *self
            .known_tasks
            .entry(text::fingerprint(&task))
            .or_insert_with(|| Value::symbol(&self.tasks.push_mut(task).name))
    }

    /// Combines the pieces' states in order, and merges their copies into the arrays.
    fn combine(
        &mut self,
        b: &mut Builder,
        pieces: &Pieces,
        arguments: &Arguments,
        nest: &mut NestRun,
    ) {
        let count = arguments.on_host(pieces.count);
        self.services.settle_all(b);
        pieces
            .partials
            .append_to(b, &nest.states, pieces.table, count);
        for copies in &pieces.copies {
            let merge = copies.merge(arguments, count);
            let schedule = Schedule {
                description: "a merge of private copies".into(),
                queueing: None,
                ..cores::sweeps(&merge, &[])
            };
            self.run(
                b,
                &schedule,
                &lower(&schedule, &[]),
                estimate::work(&merge),
                nest,
            );
        }
    }

    fn pieces<'a>(
        &self,
        kernel: &Kernel,
        items: Value,
        nest: &mut NestRun<'a>,
        arguments: &mut Arguments,
    ) -> Option<Pieces<'a>> {
        let partials = Partials::of(&nest.analysis.nest.folds, &kernel.body);
        let scatters = Scatter::all(&kernel.body, nest.analysis);
        if partials.used.is_empty() && scatters.is_empty() {
            return None;
        }
        let mut most = Value::from(MOST_PIECES);
        let mut copies = Vec::new();
        let points = points_before_nest(kernel, nest).filter(|_| !has_loop(&kernel.body));
        for scatter in scatters {
            let (start, bytes) = scatter.range?;
            let stride = bytes.div_ceil(128) * 128 + PRIVATE_GAP_BYTES as i64;
            let room = ((self.threads + 1) * COPY_BYTES / stride)
                .min(self.threads)
                .min(MOST_PIECES);
            let repaid = points
                .map(|points| (points * COPIED_BYTES_PER_POINT).max(FREE_COPY_BYTES) / stride);
            let room = repaid.map_or(room, |repaid| room.min(repaid.max(2)));
            let fits = !room.less(self.threads.min(2));
            nest.prologue.when(!fits, |b| {
                self.services
                    .guard_failed(b, "a scattered array is too large to copy for each thread")
            });
            let first = nest
                .prologue
                .when(fits, |b| self.services.temporary(b, room * stride));
            nest.temporaries.push(first);
            most = most.min(room);
            nest.is_ready = nest.is_ready & !first.equals(0);
            let [start, elements, stride] =
                [start, bytes / scatter.ty.bytes(), stride].map(|value| arguments.pass(value));
            copies.push(Copies {
                scatter,
                start,
                elements,
                first,
                stride,
            });
        }
        let table = self.services.temporary(
            &mut nest.prologue,
            (MOST_PIECES * partials.row_bytes()).max(8).into(),
        );
        nest.temporaries.push(table);
        nest.is_ready = nest.is_ready & !table.equals(0);
        Some(Pieces {
            count: arguments.pass(items.min(most)),
            partials,
            table,
            copies,
        })
    }
}

/// Has a worker run a range of tiles.
fn write_items(
    schedule: &Schedule,
    tiles: &Tiles,
    extents: &[Value],
    (first, end): (Value, Value),
    worker: Worker,
) -> Block {
    Builder::build(|b| {
        if schedule.joins_tiles {
            let joined = Worker {
                coordinates: &[first],
                tiles: end - first,
                ..worker
            };
            b.when(first.less(end), |b| (tiles.code.write)(b, &joined));
        } else {
            grid::for_each(b, extents, (first, end), |b, coordinates| {
                (tiles.code.write)(
                    b,
                    &Worker {
                        coordinates,
                        ..worker
                    },
                );
            });
        }
    })
}

/// How the tiles form rows, if the runtime may queue them.
fn queued_rows(schedule: &Schedule, extents: &[Value]) -> Option<Rows> {
    let queueing = schedule.queueing?;
    let Some(rows) = queueing.rows else {
        return Some(Rows::one());
    };
    let depth = (schedule.bound_to(Binding::Tiles)).position(|level| level.is_along(rows))?;
    Some(Rows {
        index: Some(rows.index),
        height: schedule.tile_size(rows),
        count: extents[depth],
        items: grid::volume(&extents[depth + 1..]),
        is_ordered: queueing.is_ordered,
    })
}

/// The number of a kernel's points, if that is known before its nest starts.
fn points_before_nest(kernel: &Kernel, nest: &NestRun) -> Option<Value> {
    let is_repeated = nest
        .analysis
        .steps
        .iter()
        .any(|step| matches!(step, Step::Repeat(..)));
    (!is_repeated && nest.analysis.survey.is_none()).then(|| grid::points(&kernel.dimensions))
}

impl Pieces<'_> {
    /// Runs a range of pieces. `items` writes the code for a range of items.
    fn run(
        &self,
        folds: &[gridlift_ir::Fold],
        (first, end): (Value, Value),
        total: Value,
        items: impl Fn((Value, Value)) -> Block,
    ) -> Block {
        let mut b = Builder::default();
        b.repeat(end - first, |b, offset| {
            let piece = first + offset;
            let mut body = items(grid::share(total, self.count, piece));
            for Copies {
                scatter,
                start,
                elements,
                first,
                stride,
            } in &self.copies
            {
                let copy = first.offset(piece * *stride);
                let ty = scatter.ty;
                b.repeat(*elements, |b, index| {
                    b.store(
                        Memory::Private,
                        copy.offset(index * ty.bytes()),
                        scatter.op.identity(ty),
                    )
                });
                scatter.redirect(&mut body, *start, (Memory::Private, copy));
            }
            let whole = States::new(b, folds, 1);
            let vectors: Vec<_> = folds::used_in(&body)
                .1
                .into_iter()
                .filter(|&lanes| lanes > 1)
                .map(|lanes| (lanes, States::new(b, folds, lanes)))
                .collect();
            vectors
                .iter()
                .map(|vector| &vector.1)
                .chain([&whole])
                .for_each(|states| states.collect(&mut body));
            b.extend(body);
            for &fold in &self.partials.used {
                for (lanes, states) in vectors.iter().filter(|_| folds[fold].law.commutes()) {
                    let state = states.get(b, fold);
                    for lane in 0..*lanes {
                        let own: Vec<_> = state.iter().map(|part| part.lane(lane)).collect();
                        whole.append(b, fold, &own, true.into());
                    }
                }
                let state = whole.get(b, fold);
                self.partials
                    .store(b, (Memory::Host, self.table), piece, fold, &state);
            }
        });
        b.finish()
    }
}

impl Copies {
    /// The kernel that combines the copies into the array.
    fn merge(&self, arguments: &Arguments, pieces: Value) -> Kernel {
        let [start, elements, stride] =
            [self.start, self.elements, self.stride].map(|value| arguments.on_host(value));
        let index = Value::variable(Type::I64);
        let Scatter { array, op, ty, .. } = self.scatter;
        let body = Builder::build(|b| {
            let total = b.fold(pieces, &[op.identity(ty)], |b, piece, total| {
                vec![total[0].binary(
                    op,
                    b.load(
                        Memory::Host,
                        self.first.offset(piece * stride + index * ty.bytes()),
                        ty,
                    ),
                )]
            })[0];
            let cell = start.offset(index * ty.bytes());
            let update = Builder::build(|b| {
                let old = b.load(Memory::Array(array), cell, ty);
                b.store(Memory::Array(array), cell, old.binary(op, total));
            });
            b.extend(update.into_iter().map(|stmt| gridlift_ir::Stmt {
                guard: self.scatter.is_touched(total),
                ..stmt
            }));
        });
        Kernel {
            dimensions: vec![Dimension {
                index,
                count: elements,
            }],
            body,
        }
    }
}
