//! The stages that each region goes through, from the IR to its plans, tasks and device code.
//!
//! [`analyse`] finds and schedules a region's nests, and [`compile`] makes its [`Artefacts`]. Neither needs LLVM, so a
//! region may as well come from a text file as from the plugin.

mod backend;
mod checking;
mod containment;
mod device;
mod dump;

use gridlift_canon::Permissions;
use gridlift_emit::Image;
use gridlift_ir::{Block, Cause, Decline, Program, Region, Symbols, Value, text, verify};
use gridlift_map::{Division, Mapping, Subject};
use gridlift_options::{Options, Target};
use gridlift_poly::Analysis;

pub use crate::backend::Backend;
use crate::checking::checked;
pub use crate::containment::{bounded, contained};
pub use crate::dump::Dump;

/// What is known about a region whose nests are scheduled.
pub struct Analysed {
    /// Its nests, and the statements between them.
    pub division: Division,
    as_lifted: Block,
    /// What must hold of its inputs.
    condition: Value,
    /// Whether only a GPU is to run it.
    pub is_stopgap: bool,
}

/// What a region is to be compiled for.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The targets, and what the back end needs.
    pub options: &'a Options,
    /// What compiles its kernels.
    pub backend: &'a Backend,
    /// The sizes of vector for which tasks are written.
    pub vector_bytes: &'a [u32],
    /// Whether outer loops take its calls on the cores.
    pub yields_cores: bool,
    /// The names of what is generated.
    pub symbols: &'a Symbols,
    /// Receives the text of each stage.
    pub dump: &'a Dump,
}

/// All that is generated for a region.
#[derive(Default)]
pub struct Artefacts {
    /// The entry, the plans and the tasks.
    pub host: Program,
    /// The kernels.
    pub device: Program,
    /// The kernels as each target's driver loads them.
    pub images: Vec<Image>,
    /// The region on all cores, if it can run there.
    pub on_cores: Option<Placement>,
    /// The same for a GPU.
    pub on_gpu: Option<Placement>,
    /// For the user, such as why some target has no image.
    pub notes: Vec<String>,
}

/// How a region runs in one kind of place.
pub struct Placement {
    /// How each parallel step is laid out.
    pub descriptions: Vec<String>,
    /// The schedules behind those, in their text form.
    pub schedules: String,
    /// A union of the constants of [`gridlift_abi::Region`].
    pub flags: u32,
}

/// Simplifies a region, and schedules its nests.
pub fn analyse(region: &mut Region, permissions: Permissions) -> Result<Analysed, Decline> {
    analyse_by(region, false, |region| {
        Ok(Division::of(region, permissions))
    })
}

/// The same for a region that only a GPU is to run.
pub fn analyse_stopgap(region: &mut Region, permissions: Permissions) -> Result<Analysed, Decline> {
    analyse_by(region, true, |region| {
        Division::of_stopgap(region, permissions)
    })
}

fn analyse_by(
    region: &mut Region,
    is_stopgap: bool,
    divide: impl FnOnce(&Region) -> Result<Division, Decline>,
) -> Result<Analysed, Decline> {
    let as_lifted = region.body.clone();
    let condition = gridlift_canon::region(region);
    verify(&region.input_variables(), &region.body)?;
    Ok(Analysed {
        division: divide(region)?,
        as_lifted,
        condition,
        is_stopgap,
    })
}

/// Maps a region to each target. It fails only if the cores are a target and cannot run it, or if nothing can.
pub fn compile(
    region: &Region,
    analysed: &Analysed,
    request: Request,
) -> Result<Artefacts, Decline> {
    let Request {
        options,
        vector_bytes,
        yields_cores,
        symbols,
        dump,
        ..
    } = request;
    let Analysed {
        division,
        as_lifted,
        ..
    } = analysed;
    dump.write("1-lifted.txt", || {
        text::region(&Region {
            body: as_lifted.clone(),
            ..region.clone()
        })
    });
    dump.write("2-nests.txt", || {
        division.print(|analysis, printer| analysis.nest.print(printer))
    });
    dump.write("3-guard.txt", || division.print(Analysis::print_guard));
    dump.write("4-schedule.txt", || division.print(Analysis::print_steps));

    let subject = analysed.subject(region, symbols);
    let mut artefacts = Artefacts::default();
    let wants_cores = options.targets.contains(&Target::Cpu);
    let wants_gpu = options.targets.iter().any(|target| *target != Target::Cpu);
    let mut solvers = None;
    let with_stopgaps = (wants_gpu && !analysed.is_stopgap)
        .then(|| division.with_stopgaps())
        .flatten();
    let for_device = Subject {
        division: with_stopgaps.as_ref().unwrap_or(division),
        ..subject
    };
    let for_gpu = match wants_gpu.then(|| bounded(|| compile_for_gpu(&for_device, request))) {
        None => None,
        Some(Ok(compiled)) => {
            artefacts.images = compiled.code.images;
            artefacts.notes = compiled.code.notes;
            solvers = if analysed.is_stopgap {
                Some(division.clone())
            } else {
                compiled.form.solvers.filter(|_| yields_cores)
            };
            Some(compiled.form.mapping)
        }
        Some(Err(decline)) if !wants_cores || analysed.is_stopgap => return Err(decline),
        Some(Err(decline)) => {
            artefacts.notes.push(format!("not for a GPU: {decline}"));
            None
        }
    };
    // Where outer loops take the solvers on the cores, the plan for those only has to stand in for a GPU that fails.
    let for_replay = solvers.is_some().then(|| division.for_replay());
    let [estimated, on_cores] = match solvers.as_ref().zip(for_replay.as_ref()) {
        Some((solvers, for_replay)) => [solvers, for_replay],
        None if for_gpu.is_some() => [for_device.division, division],
        None => [division; 2],
    }
    .map(|division| Subject {
        division,
        ..subject
    });
    let mut for_cores = wants_cores
        .then(|| checked(on_cores.for_cpu(vector_bytes), "5-cpu", dump))
        .transpose()?;
    if let Some(mapping) = for_cores.as_mut().filter(|_| solvers.is_some()) {
        mapping.flags |= gridlift_abi::Region::ALWAYS_YIELDS;
    }
    artefacts.host.routines = estimated.entry();
    artefacts.on_cores = for_cores.map(|mapping| artefacts.add(mapping, options));
    artefacts.on_gpu = for_gpu.map(|mapping| artefacts.add(mapping, options));
    Ok(artefacts)
}

/// The region's checked mapping to a GPU, without the back end's work on it.
pub fn map_to_gpu(
    region: &Region,
    analysed: &Analysed,
    symbols: &Symbols,
) -> Result<Mapping, Decline> {
    let form = checked_for_gpu(&analysed.subject(region, symbols), false, &Dump::NONE)?;
    Ok(form.mapping)
}

/// How a region runs on a GPU.
struct GpuForm {
    mapping: Mapping,
    /// The division that it has mapped, if that has distributed any solver.
    solvers: Option<Division>,
}

/// The same, with the kernels as the drivers load them.
struct CompiledForGpu {
    form: GpuForm,
    code: device::Code,
}

fn checked_for_gpu(subject: &Subject, exact_math: bool, dump: &Dump) -> Result<GpuForm, Decline> {
    let solvers = subject.division.with_solvers();
    let mut on_gpu = *subject;
    if let Some(solvers) = &solvers {
        on_gpu.division = solvers;
        dump.write("6-gpu.guard", || solvers.print(Analysis::print_guard));
    }
    let mapping = on_gpu
        .for_gpu(exact_math)
        .map_err(|why| Cause::Unsupported.because(why))?;
    Ok(GpuForm {
        mapping: checked(mapping, "6-gpu", dump)?,
        solvers,
    })
}

fn compile_for_gpu(subject: &Subject, request: Request) -> Result<CompiledForGpu, Decline> {
    let form = checked_for_gpu(subject, request.options.exact_math, request.dump)?;
    let code = device::compile(&form.mapping, request)?;
    Ok(CompiledForGpu { form, code })
}

impl Analysed {
    fn subject<'a>(&'a self, region: &'a Region, symbols: &'a Symbols) -> Subject<'a> {
        Subject {
            region,
            condition: self.condition,
            division: &self.division,
            symbols,
        }
    }
}

impl Artefacts {
    fn add(&mut self, mapping: Mapping, options: &Options) -> Placement {
        self.host.routines.extend(mapping.host);
        self.device.routines.extend(mapping.device.routines);
        self.notes.extend(
            mapping
                .advice
                .filter(|_| options.targets.contains(&Target::Cuda))
                .map(String::from),
        );
        Placement {
            descriptions: mapping.descriptions,
            schedules: mapping.schedules,
            flags: mapping.flags,
        }
    }
}
