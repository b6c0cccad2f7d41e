//! Turns a region into code: a plan for each kind of place, tasks for all cores, and kernels for a GPU.
//!
//! [`Division`] finds the region's nests, and `shape` recognises what kind of work a kernel is. From that `recipes`
//! choose a `schedule`, which is data, and `lower` turns it into the code for one tile. `cpu` and `gpu` make tasks and
//! kernels of that code, and `host` writes what runs around them. Each folder uses only those before it in the order
//! `shape`, `schedule`, `recipes`, `division`, `host`, `lower`, and the two platforms.

mod cpu;
mod division;
mod gpu;
mod host;
mod lower;
mod recipes;
mod records;
mod schedule;
mod shape;

use gridlift_ir::{Block, Program, Region, Routine, Symbols, Value};
use gridlift_poly::Analysis;

use host::outline;

pub use division::{Character, Division, Fate, Member, Part};
pub use gpu::expand_matrix_tiles;
pub use gridlift_poly::Course;

/// The code for one kind of place.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    /// The plan, and on a CPU its tasks.
    pub host: Vec<Routine>,
    /// The kernels.
    pub device: Program,
    /// The same kernels for NVIDIA's GPUs.
    pub with_shuffles: Program,
    /// The same kernels with asynchronous copies, if any gains from them. With a probe, they have matrix tiles too.
    pub with_matrix_tiles: Option<Program>,
    /// What would make the code faster.
    pub advice: Option<&'static str>,
    /// How each parallel step is laid out.
    pub descriptions: Vec<String>,
    /// The schedule of each step in its text form, and why the recipes before it do not apply.
    pub schedules: String,
    /// A union of the constants of [`gridlift_abi::Region`].
    pub flags: u32,
    /// The plan's nests once more, each on its own, for the check of the mapping.
    pub nests: Vec<MappedNest>,
}

/// The part of a plan that runs one nest's steps, once its guard holds.
#[derive(Clone, Debug)]
pub struct MappedNest {
    /// What it must do.
    pub analysis: Analysis,
    /// The variable that points to the runtime's [`gridlift_abi::Run`].
    pub run: Value,
    /// What the host does. It has no other inputs than `run` and those of the nest.
    pub code: Block,
    /// What the results of all folds come to after that.
    pub folded: Vec<Value>,
}

impl Mapping {
    fn with_short_routines(mut self, plan: &str, long_plan: usize) -> Self {
        outline::cut(&mut self.host, plan, long_plan);
        self
    }
}

/// A region, and all that is known about it before it is mapped.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The region.
    pub region: &'a Region,
    /// What must hold of its inputs.
    pub condition: Value,
    /// Its nests.
    pub division: &'a Division,
    /// The names for what is generated.
    pub symbols: &'a Symbols,
}

impl Subject<'_> {
    /// The routines that the user's function calls before and after the original loops.
    pub fn entry(&self) -> Vec<Routine> {
        vec![host::entry::enter(self), host::entry::leave(self.symbols)]
    }

    /// Maps the region to all cores, with tasks for each size of vector register.
    pub fn for_cpu(&self, vector_bytes: &[u32]) -> Mapping {
        let subject = Subject {
            division: &self.division.for_cores(self.region),
            ..*self
        };
        cpu::map(&subject, vector_bytes)
            .with_short_routines(&self.symbols.cpu_plan(), outline::LONG_CPU_PLAN)
    }

    /// Maps the region to a GPU, or says why none can run it.
    pub fn for_gpu(&self, exact_math: bool) -> Result<Mapping, String> {
        let mapping = gpu::map(
            &Subject {
                division: &self.division.for_gpu()?,
                ..*self
            },
            exact_math,
        )?;
        Ok(mapping.with_short_routines(&self.symbols.gpu_plan(), outline::LONG_GPU_PLAN))
    }
}
