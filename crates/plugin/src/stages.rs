//! Takes a region from the user's function through [the pipeline](gridlift_pipeline), and puts its code into the module.

use std::ffi::CStr;

use gridlift_abi::Region;
use gridlift_canon::Permissions;
use gridlift_emit::Descriptor;
use gridlift_ir::{Decline, Symbols};
use gridlift_lift::{BlockOwners, Extent, LoopId, Position, Site, Survey};
use gridlift_llvm::{Item, Linker};
use gridlift_map::{Character, Division};
use gridlift_options::{Options, VERDICT_SECTION, Verdict};
use gridlift_pipeline::{Artefacts, Backend, Dump, Request};

use crate::{host, injection, location};

/// Only the late part of the user's pipeline still lies ahead, so generated code is tidied on its own first.
const CLEAN_UP: &CStr =
    c"function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,simplifycfg,\
    loop-mssa(licm),gvn,sccp,adce,instcombine<no-verify-fixpoint>,simplifycfg)";

/// A region whose nests are scheduled.
pub struct Analysed {
    pub extent: Extent,
    pub site: Site,
    stages: gridlift_pipeline::Analysed,
}

/// Where a region is.
#[derive(Clone, Copy)]
pub struct RegionStart {
    pub function: Item,
    /// That of its first loop.
    pub location: Position,
    /// Its number in the module.
    pub number: usize,
}

/// How a region gets to the cores.
pub struct Cores {
    /// The sizes of vector for which its plan's tasks are compiled.
    pub vector_bytes: &'static [u32],
    /// A line about each outer loop in its original code that is tried before the plan.
    pub preferred: Vec<String>,
    /// Whether those only do better where the plan has serial work, or small launches.
    pub suits_large_launches: bool,
}

/// A region that only waits to be put in place.
pub struct Compiled {
    pub function: Item,
    pub location: Position,
    pub verdict: Verdict,
    pub site: Site,
    symbols: Symbols,
    artefacts: Artefacts,
    flags: u32,
    /// Whether it is more than a stopgap, and has code for a GPU.
    runs_everywhere: bool,
    dump: Dump,
}

impl Analysed {
    pub fn division(&self) -> &Division {
        &self.stages.division
    }

    /// What its schedule makes of each of its own loops.
    pub fn characters(&self) -> impl Iterator<Item = (LoopId, Character)> {
        let all = self.division().characters().into_iter();
        all.filter_map(|(counter, character)| Some((*self.site.loops.get(&counter)?, character)))
    }

    /// Whether it holds a large contraction, perhaps in a callee.
    pub fn has_shape(&self) -> bool {
        let mut all = self.division().characters().into_iter();
        all.any(|(_, character)| character == Character::Shaped)
    }

    /// Whether only a GPU is to run it.
    pub fn is_stopgap(&self) -> bool {
        self.stages.is_stopgap
    }
}

pub fn analyse(
    survey: &Survey,
    extent: &Extent,
    owners: &BlockOwners,
    options: &Options,
) -> Result<Analysed, Decline> {
    let mut site = survey.lift(extent, owners)?;
    let stages = gridlift_pipeline::analyse(&mut site.region, permissions(options))?;
    Ok(Analysed {
        extent: extent.clone(),
        site,
        stages,
    })
}

pub fn analyse_stopgap(
    extent: Extent,
    mut site: Site,
    options: &Options,
) -> Result<Analysed, Decline> {
    let stages = gridlift_pipeline::analyse_stopgap(&mut site.region, permissions(options))?;
    Ok(Analysed {
        extent,
        site,
        stages,
    })
}

fn permissions(options: &Options) -> Permissions {
    Permissions {
        reorder: options.reorder,
    }
}

pub fn surround(analysed: &mut Analysed, survey: &Survey, owners: &BlockOwners) {
    survey.surround(&mut analysed.site, &analysed.extent, owners);
    analysed
        .stages
        .division
        .set_prelude(&analysed.site.region.surroundings.prelude);
}

pub fn compile(
    analysed: Analysed,
    place: RegionStart,
    cores: Cores,
    options: &Options,
    backend: &Backend,
) -> Result<Compiled, Decline> {
    let Analysed { site, stages, .. } = analysed;
    let RegionStart {
        function,
        location,
        number,
    } = place;
    let mut verdict = location::about(function, location);
    assert!(
        !injection::is_requested("panic", &verdict.function),
        "a fault is injected"
    );
    let symbols = Symbols { number };
    let dump = Dump::new(options, &verdict, number);
    let request = Request {
        options,
        backend,
        vector_bytes: cores.vector_bytes,
        yields_cores: !cores.preferred.is_empty() && !cores.suits_large_launches,
        symbols: &symbols,
        dump: &dump,
    };
    let artefacts = gridlift_pipeline::compile(&site.region, &stages, request)?;

    let mut flags = flags_of(&artefacts, &site, function);
    if !cores.preferred.is_empty() {
        flags |= Region::PREFERS_OUTER_LOOPS;
        if cores.suits_large_launches {
            flags |= Region::SUITS_LARGE_LAUNCHES;
        }
    }
    verdict.mappings = cores.preferred;
    describe(&artefacts, &mut verdict);
    Ok(Compiled {
        function,
        location,
        verdict,
        site,
        symbols,
        runs_everywhere: artefacts.on_gpu.is_some() && !stages.is_stopgap,
        artefacts,
        flags,
        dump,
    })
}

fn flags_of(artefacts: &Artefacts, site: &Site, function: Item) -> u32 {
    let mut flags = if host::has_fast_maths(function) {
        Region::FAST_MATH
    } else {
        0
    };
    if site.may_round_otherwise {
        flags |= Region::BITS_DEPEND_ON_PLACE;
    }
    if let Some(on_cores) = &artefacts.on_cores {
        flags |= on_cores.flags;
        if flags & Region::BITS_DEPEND_ON_PLACE == 0 {
            flags |= Region::IS_EXACT_ON_CORES;
        }
    }
    flags | artefacts.on_gpu.as_ref().map_or(0, |on_gpu| on_gpu.flags)
}

fn describe(artefacts: &Artefacts, verdict: &mut Verdict) {
    let mut places = Vec::new();
    for (label, name, placement) in [
        ("CPU", "all cores", &artefacts.on_cores),
        ("GPU", "a GPU", &artefacts.on_gpu),
    ] {
        if let Some(placement) = placement {
            verdict.mappings.extend(
                placement
                    .descriptions
                    .iter()
                    .map(|description| format!("{label}: {description}")),
            );
            places.push(name);
        }
    }
    verdict.lifted = true;
    verdict.message = [
        &[format!("lifted to {}", places.join(" and to "))],
        &artefacts.notes[..],
    ]
    .concat()
    .join("; ");
}

impl Compiled {
    /// Adds the region's code to the module, and has its function call that. The object keeps `notes` for reports.
    pub fn install(&self, linker: &Linker, notes: &str) -> Result<(), String> {
        let Self {
            symbols,
            artefacts:
                Artefacts {
                    host,
                    device,
                    images,
                    ..
                },
            verdict,
            ..
        } = self;
        let function = &verdict.function;
        let file = &verdict.file;
        let line = verdict.line;
        let descriptor = Descriptor {
            symbols,
            function,
            file,
            line,
            flags: self.flags,
            host,
            device,
            images,
            notes,
            notes_section: VERDICT_SECTION,
        };
        let text = gridlift_emit::host(host, &descriptor, &host::processor(self.function));
        self.dump.write("host.ll", || &text);
        linker.link(&text, CLEAN_UP)?;
        let [enter, leave] = [symbols.enter(), symbols.leave()]
            .map(|name| linker.module.function(&name).ok_or("an entry is missing"));
        self.site.divert(enter?, leave?, self.runs_everywhere);
        Ok(())
    }
}
