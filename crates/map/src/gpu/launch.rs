//! From a schedule's tiles to a kernel routine, and the plan's launch of it.
//!
//! A kernel with folds or scatters has a bounded number of groups, each of which takes a run of tiles. A group combines
//! its threads' states in a fixed tree, and the host combines the groups' in order.

use std::collections::BTreeMap;

use gridlift_abi::{Claim, Region};
use gridlift_ir::{
    Block, Builder, Callee, DeviceOperation, Fold, Kind, Memory, Op, Role, Routine, Stmt,
    Substitution, Type, Value, logic, text, walk, walk_mut,
};

use super::partition::{Numbering, Partition, Reach};
use super::{Gpu, Picked, give_up_unless, trees, uniforms};
use crate::host::arguments::Arguments;
use crate::host::estimate::times;
use crate::host::flags;
use crate::host::plan::NestRun;
use crate::lower::{MOST_GROUPS, Tiles, Worker, lower};
use crate::records::Candidate;
use crate::schedule::{Method, Schedule};
use crate::shape::folds::{Partials, States};
use crate::shape::scatters::Scatter;
use crate::shape::{at, grid, has_loop};

/// A scattered range of up to this size has a copy in each group's shared memory.
const COPY_BYTES: i64 = 16 << 10;
/// Groups that take runs of tiles begin a row at each such part of the grid, if it has at least so many rows.
const ALIGNED_PARTS: i64 = 8;
const FEWEST_PADDED_ROWS: i64 = 64;
const EDOM: i64 = 33;
const ERANGE: i64 = 34;

/// A kernel while it is being written.
struct Draft<'a> {
    schedule: &'a Schedule,
    tiles: &'a Tiles<'a>,
    arguments: Arguments,
    /// Those of the tiles, as the kernel sees them.
    extents: Vec<Value>,
    /// The group's place in the whole grid, of which a GPU may have only a part.
    group: [Value; 3],
    thread: Value,
}

/// A kernel's grid, and its body. A second body has matrix tiles.
struct Grid {
    groups: [Value; 3],
    numbering: Numbering,
    bodies: Vec<Block>,
}

/// A kernel, as its launch needs to know it.
struct AddedKernel {
    number: usize,
    words: Vec<Value>,
    /// Each with whether it is written.
    arrays: BTreeMap<u32, bool>,
}

impl Draft<'_> {
    fn worker<'a>(&self, coordinates: &'a [Value], shared: Value) -> Worker<'a> {
        Worker {
            coordinates,
            tiles: 1.into(),
            thread: self.thread,
            group_size: self.schedule.group_size,
            local: shared,
            memory: Memory::Shared,
            vector_bytes: 0,
        }
    }

    fn with_a_group_for_each_tile(&self) -> Grid {
        let outer = self.extents.len().saturating_sub(2);
        let (rest, plane) = self.tiles.extents.split_at(outer);
        let mut groups = [1.into(), 1.into(), grid::volume(rest)];
        for (count, &extent) in groups.iter_mut().zip(plane.iter().rev()) {
            *count = extent;
        }
        let mut coordinates = grid::coordinates(&self.extents[..outer], self.group[2]);
        coordinates.extend(self.group[..plane.len()].iter().rev());
        let versions = [&self.tiles.code]
            .into_iter()
            .chain(&self.tiles.with_matrix_tiles);
        let bodies = versions.map(|code| {
            Builder::build(|b| {
                let shared = b.reserve(Memory::Shared, code.local_bytes);
                (code.write)(b, &self.worker(&coordinates, shared));
            })
        });
        let axis = self.extents.len().clamp(1, 3) - 1;
        Grid {
            groups,
            numbering: Numbering {
                axis,
                tiles: groups[axis],
                step_tiles: grid::volume(rest.get(1..).unwrap_or_default()),
            },
            bodies: bodies.collect(),
        }
    }

    /// `finish` adds what a group does with the states of its folds.
    fn with_runs_of_tiles(
        &mut self,
        folds: &[Fold],
        scatters: &[Scatter],
        finish: impl FnOnce(&mut Builder, &States),
    ) -> Grid {
        let code = &self.tiles.code;
        let mut kernel = Builder::default();
        let shared = kernel.reserve(Memory::Shared, code.local_bytes);
        let groups = grid::volume(&self.tiles.extents).min(MOST_GROUPS);
        let numbering = in_runs(&self.tiles.extents, &self.schedule.kernel.body);
        let padded = self.arguments.pass(numbering.tiles);
        let shares = self.arguments.pass(groups);
        let first_tile = |group: Value| (group * padded / shares).min(grid::volume(&self.extents));
        let range = (first_tile(self.group[0]), first_tile(self.group[0] + 1));
        let mut tiles = Builder::build(|b| {
            grid::for_each(b, &self.extents, range, |b, coordinates| {
                (code.write)(b, &self.worker(coordinates, shared));
                if code.local_bytes > 0 {
                    b.push(Kind::Barrier);
                }
            });
        });
        let states = States::new(&mut kernel, folds, 1);
        states.collect(&mut tiles);
        scatter(&mut kernel, tiles, scatters, self);
        finish(&mut kernel, &states);
        Grid {
            groups: [groups, 1.into(), 1.into()],
            numbering,
            bodies: vec![kernel.finish()],
        }
    }
}

impl Gpu<'_> {
    /// Runs the variant that the runtime picks.
    pub(super) fn launch_best(
        &mut self,
        b: &mut Builder,
        variants: &[Schedule],
        picked: &[Picked],
        nest: &mut NestRun,
    ) {
        let folds = &nest.analysis.nest.folds;
        let mut lowered: Vec<_> = variants.iter().map(|own| lower(own, folds)).collect();
        let mut candidates = Vec::new();
        let numbers = self.mapping.device.routines.len() as i64..;
        for ((number, schedule), tiles) in numbers.zip(variants).zip(&mut lowered) {
            for own in picked {
                tiles.arguments.pass_array(own.number, own.array);
            }
            // The groups of one wave share their multiprocessor.
            let resident = schedule.resident.unwrap_or(1);
            candidates.push(Candidate {
                kernel: number.into(),
                groups: grid::volume(&tiles.extents),
                resident: i64::from(resident).into(),
                cost: times(schedule.tile_time, f64::from(resident).into()),
            });
        }
        let chosen = if variants.len() > 1 {
            self.services.choose(b, &candidates)
        } else {
            0.into()
        };
        self.is_offering_variants = variants.len() > 1;
        for ((number, schedule), tiles) in (0..).zip(variants).zip(&lowered) {
            b.when(chosen.equals(number), |b| {
                self.launch(b, schedule, tiles, Partition::of(schedule), nest)
            });
        }
        self.is_offering_variants = false;
    }

    /// Runs all tiles.
    pub(super) fn launch(
        &mut self,
        b: &mut Builder,
        schedule: &Schedule,
        tiles: &Tiles,
        mut partition: Partition,
        nest: &mut NestRun,
    ) {
        let body = &schedule.kernel.body;
        let folds = &nest.analysis.nest.folds;
        let partials = Partials::of(folds, body);
        let mut scatters = Scatter::all(body, nest.analysis);
        if schedule.group_size == 1 {
            scatters.clear();
        }
        self.admit(body, &scatters, nest);
        let offsets = [Type::I64; 3].map(Value::variable);
        let group = [0, 1, 2].map(|axis| {
            Value::apply(Op::GroupId(axis), Type::I64, &[]) + offsets[usize::from(axis)]
        });
        let thread = Value::apply(Op::LocalId, Type::I64, &[]);
        let mut arguments = tiles.arguments.clone();
        let mut draft = Draft {
            schedule,
            tiles,
            extents: tiles
                .extents
                .iter()
                .map(|&extent| arguments.pass(extent))
                .collect(),
            arguments,
            group,
            thread,
        };
        let table = (!partials.used.is_empty())
            .then(|| self.table_of_states(&partials, &mut partition, nest));
        let grid = if table.is_none() && scatters.is_empty() {
            draft.with_a_group_for_each_tile()
        } else {
            draft.with_runs_of_tiles(folds, &scatters, |b, states| {
                let Some(table) = table else { return };
                let threads = (thread, schedule.group_size);
                trees::combine(b, states, &partials.used, threads, |b, fold, whole| {
                    partials.store(b, table, group[0], fold, whole);
                });
            })
        };

        let AddedKernel {
            number,
            mut words,
            arrays,
        } = self.add_kernel(grid.bodies, offsets, schedule, draft.arguments);
        words.push(partition.record(b, &grid.numbering, &arrays));
        let has_launched = self.services.launch(b, number, grid.groups, &words);
        give_up_unless(b, has_launched);
        if let Some((_, start)) = table {
            let groups = grid.groups[0];
            let copy = b.reserve(Memory::Private, MOST_GROUPS * partials.row_bytes());
            b.when(!groups.equals(0), |b| {
                let has_read = self
                    .services
                    .read(b, start, groups * partials.row_bytes(), copy);
                give_up_unless(b, has_read);
                partials.append_to(b, &nest.states, copy, groups);
            });
        }
    }

    /// An array with a row for each group.
    fn table_of_states(
        &mut self,
        partials: &Partials,
        partition: &mut Partition,
        nest: &mut NestRun,
    ) -> (Memory, Value) {
        let bytes = MOST_GROUPS * partials.row_bytes();
        let start = self.temporary(bytes);
        let array = nest.add_array(start, bytes.into());
        let row = Reach {
            start,
            stride: partials.row_bytes().into(),
            length: partials.row_bytes().into(),
            flags: Claim::WRITES | Claim::BY_GROUP,
        };
        partition.reaches.insert(array, vec![row]);
        (Memory::Array(array), start)
    }

    fn admit(&mut self, body: &[Stmt], scatters: &[Scatter], nest: &NestRun) {
        self.mapping.flags |= flags::of_kernel(body, &nest.analysis.nest.folds);
        let is_inexact = |stmt: &Stmt| matches!(stmt.kind, Kind::Call { callee: Callee::Maths(function), .. } if !function.is_exact());
        if self.exact_math && gridlift_ir::any_stmt(body, is_inexact) {
            self.refusal =
                Some("it calls the maths library, and --gridlift-exact-math is given".into());
        }
        let picks_a_zero = |stmt: &Stmt| matches!(stmt.kind, Kind::Call { callee: Callee::Maths(function), .. } if function.picks_a_zero());
        if gridlift_ir::any_stmt(body, picks_a_zero) {
            self.refusal = Some(
                "the plain build takes `fmin` or `fmax` from the C library, and a GPU's may return the other zero"
                    .into(),
            );
        }
        self.admit_complex_functions(body);
        let has_atomic = |scatter: &&Scatter| {
            matches!(scatter.ty, Type::I32 | Type::I64) && scatter.op != Op::Mul
        };
        if let Some(scatter) = scatters.iter().find(|scatter| !has_atomic(scatter)) {
            let name = gridlift_ir::quoted(&nest.analysis.names[scatter.array as usize]);
            self.refusal = Some(format!(
                "a GPU cannot update the elements of {name} atomically with a result that repeats"
            ));
        }
        self.mapping.flags |= if scatters.iter().any(|scatter| scatter.ty == Type::I64) {
            Region::USES_ATOMICS_64
        } else {
            0
        };
    }

    /// Takes a body, and perhaps another with matrix tiles. Both get the same parameters.
    fn add_kernel(
        &mut self,
        mut bodies: Vec<Block>,
        offsets: [Value; 3],
        schedule: &Schedule,
        mut arguments: Arguments,
    ) -> AddedKernel {
        let mut arrays = BTreeMap::new();
        for body in &mut bodies {
            classify_errors(body);
            limit_unrolling(body);
            gridlift_ir::remove_dead(body, &[]);
            walk(
                body,
                &mut |stmt| match (&stmt.kind, stmt.access().map(|(place, _)| place.memory)) {
                    (
                        &Kind::Call {
                            callee:
                                Callee::Device(DeviceOperation::StartCopy {
                                    from: Memory::Array(array),
                                    ..
                                }),
                            ..
                        },
                        _,
                    )
                    | (_, Some(Memory::Array(array))) => {
                        *arrays.entry(array).or_default() |= stmt.written().is_some()
                    }
                    _ => {}
                },
            );
        }
        // The other methods choose their own arguments, and rely on the back end to see the ranges of their sizes.
        if matches!(schedule.method, Method::Points) {
            uniforms::pass_from_host(&mut bodies, &offsets, &mut arguments);
        }
        let needed = Arguments::needed_by(&bodies.concat(), &offsets);
        let words: Vec<_> = needed
            .iter()
            .map(|variable| Value::variable(Type::I64).named(&variable.name().unwrap_or_default()))
            .collect();
        let mut unpacked = Substitution::of(
            needed
                .iter()
                .zip(&words)
                .map(|(&variable, word)| (variable, word.word_as(variable.ty()))),
        );
        let number = self.mapping.device.routines.len();
        let residents = [schedule.resident, schedule.resident_with_copies()];
        let mut kernels = bodies
            .into_iter()
            .zip(residents)
            .map(|(mut body, resident)| {
                unpacked.apply(&mut body);
                let group_size = schedule.group_size as u32;
                let arrays = arrays.keys().copied().collect();
                let role = Role::Kernel {
                    group_size,
                    resident,
                    arrays,
                };
                let name = self.symbols.part(&format!("kernel{number}"));
                let parameters = [&offsets, &words[..]].concat();
                Routine {
                    name,
                    role,
                    parameters,
                    result: None,
                    body,
                }
            });
        let kernel = kernels.next().expect("a kernel has a body");
        let with_matrix_tiles = kernels.next();
        let may_share = with_matrix_tiles.is_none() && !self.is_offering_variants;
        let known = may_share.then(|| {
            let fingerprint = text::fingerprint(&kernel);
            *self.known_kernels.entry(fingerprint).or_insert(number)
        });
        if known.is_none_or(|known| known == number) {
            self.mapping.device.routines.push(kernel);
            (self.with_matrix_tiles).extend(with_matrix_tiles.map(|kernel| (number, kernel)));
            self.mapping.descriptions.push(schedule.description.clone());
        }
        let passed = needed.iter().map(|&variable| arguments.on_host(variable));
        AddedKernel {
            number: known.unwrap_or(number),
            words: passed
                .chain(arrays.keys().map(|&array| arguments.array_on_host(array)))
                .collect(),
            arrays,
        }
    }
}

/// The numbering for groups that take runs of tiles. Two GPUs cannot both write one row, so a kernel that stores gets
/// a few empty rows, which put the ends of the even shares between rows.
fn in_runs(extents: &[Value], body: &[Stmt]) -> Numbering {
    let rows = extents.first().copied().unwrap_or(1.into());
    let step_tiles = grid::volume(extents.get(1..).unwrap_or_default());
    let stores = Value::from(gridlift_ir::any_stmt(body, |stmt| {
        matches!(stmt.kind, Kind::Store { .. })
    }));
    let is_padded =
        stores & !rows.less(FEWEST_PADDED_ROWS) & !(rows * step_tiles).at_most(MOST_GROUPS);
    let rows = is_padded.select(rows.div_ceil(ALIGNED_PARTS) * ALIGNED_PARTS, rows);
    Numbering {
        axis: 0,
        tiles: rows * step_tiles,
        step_tiles,
    }
}

/// Runs the tiles with atomic updates, through a copy in shared memory if there is one small range.
fn scatter(b: &mut Builder, mut tiles: Block, scatters: &[Scatter], draft: &mut Draft) {
    let id = draft.thread;
    let group_size = draft.schedule.group_size;
    walk_mut(&mut tiles, &mut |stmt| {
        if let Kind::Update { place, atomic, .. } = &mut stmt.kind {
            *atomic |= scatters
                .iter()
                .any(|scatter| place.memory == Memory::Array(scatter.array));
        }
    });
    let (
        &[
            scatter @ Scatter {
                array,
                op,
                ty,
                range: Some((start, bytes)),
            },
        ],
        0,
    ) = (scatters, draft.tiles.code.local_bytes)
    else {
        return b.extend(tiles);
    };
    let [start, bytes] = [start, bytes].map(|value| draft.arguments.pass(value));
    let copy = b.reserve(Memory::Shared, COPY_BYTES);
    let mut through_copy = at(&tiles, []);
    scatter.redirect(&mut through_copy, start, (Memory::Shared, copy));
    let each_element = |b: &mut Builder, visit: &dyn Fn(&mut Builder, Value)| {
        b.repeat(
            (bytes / ty.bytes() - id).max(0).div_ceil(group_size),
            |b, round| visit(b, (round * group_size + id) * ty.bytes()),
        );
    };
    b.when(bytes.at_most(COPY_BYTES), |b| {
        each_element(b, &|b, offset| {
            b.store(Memory::Shared, copy.offset(offset), op.identity(ty))
        });
        b.push(Kind::Barrier);
        b.extend(through_copy);
        b.push(Kind::Barrier);
        each_element(b, &|b, offset| {
            let value = b.load(Memory::Shared, copy.offset(offset), ty);
            let place = gridlift_ir::Place::new(start.offset(offset), Memory::Array(array), ty);
            b.when(scatter.is_touched(value), |b| {
                b.push(Kind::Update {
                    place,
                    op,
                    value,
                    atomic: true,
                })
            });
        });
    });
    b.when(!bytes.at_most(COPY_BYTES), |b| b.extend(tiles));
}

/// A driver that unrolls a nest of loops as it likes runs out of registers.
fn limit_unrolling(body: &mut Block) {
    let is_long = |stmt: &Stmt| {
        stmt.as_loop()
            .is_some_and(|inner| inner.limit.is_none_or(|limit| limit.bits().is_none()))
    };
    walk_mut(body, &mut |stmt| {
        let Kind::Loop(outer) = &mut stmt.kind else {
            return;
        };
        for inner in outer.body.iter_mut().filter(|inner| is_long(inner)) {
            outer.unroll.get_or_insert(1);
            let count = if has_loop(inner.body()) { 1 } else { 4 };
            if let Kind::Loop(inner) = &mut inner.kind {
                inner.unroll.get_or_insert(count);
            }
        }
    });
}

/// A device's library has no `errno`, so the error is read off the result.
fn classify_errors(body: &mut Block) {
    let mut codes = Vec::new();
    walk_mut(body, &mut |stmt| {
        let Kind::Call {
            callee: Callee::Maths(function),
            arguments,
            results,
        } = &mut stmt.kind
        else {
            return;
        };
        let (&[result], &[code]) = results.split_at(function.result_scalars()) else {
            return;
        };
        results.pop();
        let compare = |outcomes: u8, x: Value, number: f64| {
            x.abs()
                .binary(Op::FCmp(outcomes), Value::float(x.ty(), number))
        };
        let all = |outcomes: u8, number: f64| {
            logic::all(
                arguments
                    .iter()
                    .filter(|x| x.ty().is_float())
                    .map(|&x| compare(outcomes, x, number)),
            )
        };
        let errors = function.errors();
        let ordered = all(Op::LESS | Op::EQUAL, f64::INFINITY);
        let finite = all(Op::LESS, f64::INFINITY);
        let is = |possible: bool, outcomes: u8, number: f64| {
            if possible && result.ty().is_float() {
                compare(outcomes, result, number)
            } else {
                false.into()
            }
        };
        let vanishes = is(errors.underflow, Op::EQUAL, 0.0) & all(Op::GREATER, 0.0);
        let range = finite & (is(errors.overflow, Op::EQUAL, f64::INFINITY) | vanishes);
        codes.push((
            code,
            (ordered & is(errors.domain, Op::UNORDERED, 0.0))
                .select(EDOM.into(), range.select(ERANGE.into(), 0)),
        ));
    });
    Substitution::of(codes).apply(body);
}
