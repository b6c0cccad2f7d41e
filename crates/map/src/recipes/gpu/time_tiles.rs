//! Several time steps of a stencil in each launch, in tiles that overlap. A thread keeps a few cells of one column in
//! registers, and gets its other neighbours through shared memory.

use std::rc::Rc;

use gridlift_ir::{Type, Value, logic};
use gridlift_poly::Dimension;

use super::time_loops::all_statements;
use super::{GROUP, Repetition, SHARED_BYTES};
use crate::recipes::require_fixed_sizes;
use crate::recipes::{Context, Proposal};
use crate::schedule::{Exchange, LocalMemory, Method, Schedule, TimeTiles};
use crate::shape::pipeline::Pipeline;
use crate::shape::stencil::{Source, Stencil, Sweep};
use crate::shape::{Reason, periodic, require};

/// The first that fits is taken. Two sub-groups side by side read whole cache lines of any type.
const PLANE_TILES: [TileSize; 3] = [
    TileSize {
        width: 64,
        cells: 16,
        widest_rim: 6,
    },
    TileSize {
        width: 64,
        cells: 8,
        widest_rim: 4,
    },
    // Three rotating arrays of `double` need a wide rim, and too many registers for the first.
    TileSize {
        width: 64,
        cells: 10,
        widest_rim: 6,
    },
];
/// A thread of a march keeps several planes of each of its cells. A square leaves the most inside the rim.
const VOLUME_TILE: TileSize = TileSize {
    width: 32,
    cells: 4,
    widest_rim: 4,
};
/// More time steps in a launch save little more memory traffic.
const MOST_STEPS: i64 = 8;
/// What a thread may spend on the cells that it keeps. A march has fewer addresses and masks to keep beside them.
const PLANE_REGISTER_BYTES: i64 = 256;
const VOLUME_REGISTER_BYTES: i64 = 320;
/// The most copies of statements in a kernel's loop, to bound the time that compiling takes.
const MOST_STATEMENTS: i64 = 400;
/// Marches are cut short to make this many groups, but not below a length that repays their rims.
const ENOUGH_GROUPS: i64 = 1024;
const SHORTEST_MARCH: i64 = 16;

const REACHES_TOO_FAR: Reason = "two time steps reach too far";

#[derive(Clone, Copy)]
struct TileSize {
    width: i64,
    /// The cells of one column that each thread has.
    cells: i64,
    /// The widest rim that is worth computing twice.
    widest_rim: i64,
}

/// Whether a loop would get time tiles, if it were the outermost of its nest.
pub fn applies(repetition: &Repetition) -> bool {
    of_plane(repetition).is_ok() || of_volume(repetition).is_ok()
}

pub fn plane(repetition: &Repetition, context: &Context) -> Result<Proposal, Reason> {
    require_fixed_sizes(context)?;
    of_plane(repetition)
}

pub fn volume(repetition: &Repetition, context: &Context) -> Result<Proposal, Reason> {
    require_fixed_sizes(context)?;
    of_volume(repetition)
}

fn of_plane(repetition: &Repetition) -> Result<Proposal, Reason> {
    let stencil = periodic::or_bounded(repetition.rounds.index, &repetition.steps)
        .ok_or("its steps are not sweeps over one plane that read cells at fixed distances")?;
    first_fit(PLANE_TILES, |size| overlapping(repetition, &stencil, size))
}

/// The first candidate that works, or why the last does not.
fn first_fit<T>(
    candidates: impl IntoIterator<Item = T>,
    attempt: impl Fn(T) -> Result<Proposal, Reason>,
) -> Result<Proposal, Reason> {
    let mut reason = REACHES_TOO_FAR;
    for candidate in candidates {
        match attempt(candidate) {
            Ok(proposal) => return Ok(proposal),
            Err(own) => reason = own,
        }
    }
    Err(reason)
}

fn overlapping(
    repetition: &Repetition,
    stencil: &Stencil,
    size: TileSize,
) -> Result<Proposal, Reason> {
    let steps = size.possible_steps(stencil).next().ok_or(REACHES_TOO_FAR)?;
    let fields = stencil.fields.iter();
    let cell_bytes: i64 = fields.map(|field| register_bytes(field.ty)).sum();
    require(
        size.cells * cell_bytes <= PLANE_REGISTER_BYTES,
        "its fields need too many registers",
    )?;
    require(
        size.cells * statements(stencil) <= MOST_STATEMENTS,
        "its sweeps are too long",
    )?;
    let (tiles, memory) = size.tiles(repetition, stencil, steps)?;

    let [rows, columns] = sides(stencil);
    let description = format!(
        "stencil, {steps} time steps in each launch, in overlapping tiles of {}×{}",
        size.height(),
        size.width
    );
    let schedule = Schedule::new(&all_statements(repetition, &[rows, columns]), description)
        .tiles([rows, columns]);
    let holds = holds(&tiles)?;
    let mut schedule = size
        .shared_out(schedule, [rows, columns])
        .by(Method::TimeTiles(Rc::new(tiles)));
    schedule.memory = memory;
    Ok(Proposal::when(holds, schedule))
}

/// A box of cells that fits in registers would be mostly rim. So a tile of one plane marches through the others.
fn of_volume(repetition: &Repetition) -> Result<Proposal, Reason> {
    let stencil = periodic::or_bounded(repetition.rounds.index, &repetition.steps)
        .ok_or("its steps are not sweeps over one volume that read cells at fixed distances")?;
    // Each step would wait for them between two barriers, and keep their addresses in registers.
    let has_uniform_inputs = |sweep: &Sweep<3>| sweep.inputs().all(|own| sweep.is_uniform(own));
    require(
        stencil.sweeps.iter().all(has_uniform_inputs),
        "its coefficients differ from cell to cell",
    )?;
    first_fit(VOLUME_TILE.possible_steps(&stencil), |steps| {
        marching(repetition, &stencil, steps)
    })
}

fn marching(repetition: &Repetition, stencil: &Stencil<3>, steps: i64) -> Result<Proposal, Reason> {
    let size = VOLUME_TILE;
    let pipeline = Pipeline::of(stencil, steps);
    let versions = pipeline.versions.iter();
    let cell_bytes: i64 = versions
        .map(|version| version.kept * register_bytes(stencil.fields[version.field].ty))
        .sum();
    require(
        size.cells * cell_bytes <= VOLUME_REGISTER_BYTES,
        "its planes need too many registers",
    )?;
    require(
        size.cells * steps * statements(stencil) <= MOST_STATEMENTS,
        "its sweeps are too long",
    )?;
    let (tiles, memory) = size.tiles(repetition, stencil, steps)?;

    let [depth, rows, columns] = sides(stencil);
    let rims = 2 * tiles.rim;
    let tiles_across =
        rows.count.div_ceil(size.height() - rims) * columns.count.div_ceil(size.width - rims);
    let length = (depth.count * tiles_across)
        .div_ceil(ENOUGH_GROUPS)
        .max(SHORTEST_MARCH);
    let description = format!(
        "stencil, {steps} time steps in each launch, in overlapping tiles of {}×{} that march through the planes",
        size.height(),
        size.width
    );
    let kernel = all_statements(repetition, &[depth, rows, columns]);
    let schedule = Schedule::new(&kernel, description)
        .tiles([depth, rows, columns])
        .in_turn(depth, length + rims);
    let holds = holds(&tiles)?;
    let mut schedule = size
        .shared_out(schedule, [rows, columns])
        .by(Method::TimeMarch {
            tiles: Rc::new(tiles),
            pipeline: Rc::new(pipeline),
        });
    schedule.memory = memory;
    Ok(Proposal::when(holds, schedule))
}

/// The calls that the tiles can take. A rim may wrap round a periodic side only once.
fn holds<const N: usize>(tiles: &TimeTiles<N>) -> Result<Value, Reason> {
    let stencil = &tiles.stencil;
    let periodic = (0..N).filter(|&side| stencil.is_periodic[side]);
    let periods = periodic.map(|side| stencil.sweeps[0].patch.counts[side]);
    let holds = stencil.holds()
        & !tiles.rounds.count.less(2)
        & logic::all(periods.map(|period| !period.less(tiles.rim)));
    require(!holds.is_false(), "its sizes never suit a tile")?;
    Ok(holds)
}

fn sides<const N: usize>(stencil: &Stencil<N>) -> [Dimension; N] {
    stencil.bounds().counts.map(|count| Dimension {
        index: Value::variable(Type::I64),
        count,
    })
}

fn statements<const N: usize>(stencil: &Stencil<N>) -> i64 {
    let sweeps = stencil.sweeps.iter();
    sweeps.map(|sweep| sweep.body.len() as i64).sum()
}

fn register_bytes(ty: Type) -> i64 {
    ty.bytes().max(4)
}

impl TileSize {
    fn height(self) -> i64 {
        GROUP / self.width * self.cells
    }

    /// The most first. With one, a launch could be left with no step, since their number is even.
    fn possible_steps<const N: usize>(self, stencil: &Stencil<N>) -> impl Iterator<Item = i64> {
        (2..=MOST_STEPS)
            .rev()
            .filter(move |&steps| stencil.rim(steps) <= self.widest_rim)
    }

    fn shared_out(self, schedule: Schedule, [rows, columns]: [Dimension; 2]) -> Schedule {
        schedule
            .threads(rows, GROUP / self.width)
            .unrolled(rows, self.cells)
            .threads(columns, self.width)
    }

    fn tiles<const N: usize>(
        self,
        repetition: &Repetition,
        stencil: &Stencil<N>,
        steps: i64,
    ) -> Result<(TimeTiles<N>, LocalMemory), Reason> {
        let mut memory = LocalMemory::default();
        let mut exchanges = Vec::new();
        for sweep in &stencil.sweeps {
            // A barrier lies between two sweeps, so each has all of the memory.
            let mut own = LocalMemory::default();
            exchanges.push(self.exchanges(stencil, sweep, &mut own));
            memory.bytes = memory.bytes.max(own.bytes);
        }
        require(
            memory.bytes <= SHARED_BYTES,
            "its fields need too much shared memory",
        )?;
        let tiles = TimeTiles {
            stencil: stencil.clone(),
            rounds: repetition.rounds,
            steps,
            rim: stencil.rim(steps),
            exchanges,
        };
        Ok((tiles, memory))
    }

    fn exchanges<const N: usize>(
        self,
        stencil: &Stencil<N>,
        sweep: &Sweep<N>,
        memory: &mut LocalMemory,
    ) -> Vec<Exchange> {
        // Points in the rim read so many elements before and after the tile.
        let distances = sweep.accesses.values().map(|access| {
            let [down, along] = access.in_plane();
            (down * self.width + along).abs()
        });
        let margin = distances.max().unwrap_or(0);
        let exchange = |source: Source| {
            let ty = stencil.fields[source.field].ty;
            let mut buffer = memory.buffer(ty, 1, self.height() * self.width + 2 * margin);
            buffer.start += margin * ty.bytes();
            buffer.pitch = self.width;
            Exchange { source, buffer }
        };
        sweep.exchanged().into_iter().map(exchange).collect()
    }
}
