//! Compiles the regions and the outer loops of a module's functions, and gives each loop its verdict.

use std::collections::HashSet;

use gridlift_ir::Cause;
use gridlift_lift::{BlockOwners, Extent, LoopId};
use gridlift_options::{Options, Target};
use gridlift_pipeline::{Backend, bounded, contained};

use super::Scheduled;
use crate::lifted::Lifted;
use crate::outer::{self, Choice, Chosen, Pending, Standing, lineage};
use crate::stages::{self, Analysed, Cores, RegionStart};
use crate::verdicts::{Explanation, RegionReport, Verdicts};
use crate::{host, injection};

/// What the functions of one module share.
struct Compiler<'a> {
    options: &'a Options,
    backend: Backend,
    outer_loops: outer::Context,
    wants_stopgaps: bool,
    lifted: Lifted,
}

/// What the regions of one function have come to.
#[derive(Default)]
struct Regions {
    reports: Vec<RegionReport>,
    /// The loops in those.
    loops: HashSet<LoopId>,
    stopgaps: Vec<LoopId>,
    /// The outer loops that are tried before the plan of the region around them.
    preferred: HashSet<LoopId>,
    /// Those of them that only do better than it where its launches are small.
    for_small_launches: HashSet<LoopId>,
}

pub fn compile_all(
    functions: Vec<Scheduled>,
    options: &Options,
    verdicts: &mut Verdicts,
) -> Lifted {
    // Without other regions around it, a stopgap would bridge nothing.
    let has_regions = functions.iter().any(|own| !own.regions.is_empty());
    let wants_stopgaps = options.targets.contains(&Target::Cpu)
        && options.targets.len() > 1
        && (options.whole_program || has_regions);
    let mut compiler = Compiler {
        options,
        backend: Backend::default(),
        outer_loops: outer::Context::default(),
        wants_stopgaps,
        lifted: Lifted::default(),
    };
    for function in &functions {
        function.announce(&mut compiler.outer_loops);
    }
    for function in functions {
        compiler.function(function, verdicts);
    }
    compiler.lifted
}

impl Compiler<'_> {
    fn function(&mut self, mut own: Scheduled, verdicts: &mut Verdicts) {
        let choice = own.choose_outer_loops(&mut self.outer_loops, self.options);
        gridlift_isl::inject_errors(injection::is_requested("isl", &own.function.name()));
        if self.wants_stopgaps {
            let found = own.choose_stopgaps(self.options);
            own.regions.extend(found);
            own.regions.sort_by_key(|region| region.extent.position());
        }
        let extents: Vec<Extent> = own
            .regions
            .iter()
            .map(|region| region.extent.clone())
            .collect();
        let owners = own.survey.owners(&extents);
        let mut regions = Regions::default();
        for analysed in std::mem::take(&mut own.regions) {
            if analysed.is_stopgap() {
                self.stopgap(&mut own, analysed, &mut regions);
            } else {
                self.region(&mut own, analysed, &choice, &owners, &mut regions);
            }
        }

        let settle = |chosen| regions.settle(chosen, &own);
        let outer_loops: Vec<Pending> = choice.chosen.into_iter().map(settle).collect();
        let mut changed = regions.loops.clone();
        changed.extend(&regions.stopgaps);
        changed.extend(outer_loops.iter().map(|pending| pending.chosen.id));
        let idle_loops = own.idle_loops(&changed, self.options);
        let explanation = Explanation {
            function: own.function,
            survey: &own.survey,
            regions: &regions.reports,
            outer_loops: &outer_loops,
            idle_loops: &idle_loops,
            stopgaps: &regions.stopgaps,
            reasons: &own.reasons,
            outer_reasons: &choice.reasons,
        };
        // A fault here costs only remarks.
        let _ = contained(|| {
            explanation.add_to(verdicts);
            Ok(())
        });
        self.lifted.outer_loops.extend(outer_loops);
        self.lifted.idle_loops.extend(idle_loops);
    }

    fn start_of(&self, own: &Scheduled, analysed: &Analysed) -> RegionStart {
        RegionStart {
            function: own.function,
            location: own.survey.location(analysed.extent.loops[0]),
            number: self.lifted.regions.len(),
        }
    }

    fn stopgap(&mut self, own: &mut Scheduled, analysed: Analysed, regions: &mut Regions) {
        let id = analysed.extent.loops[0];
        let start = self.start_of(own, &analysed);
        let cores = Cores {
            vector_bytes: host::vector_bytes(own.function).unwrap_or_default(),
            preferred: Vec::new(),
            suits_large_launches: false,
        };
        match bounded(|| stages::compile(analysed, start, cores, self.options, &self.backend)) {
            Ok(region) => {
                regions.stopgaps.push(id);
                self.lifted.regions.push(region);
            }
            Err(fault) if fault.cause == Cause::Internal => _ = own.reasons.insert(id, fault),
            Err(_) => {}
        }
    }

    fn region(
        &mut self,
        own: &mut Scheduled,
        mut analysed: Analysed,
        choice: &Choice,
        owners: &BlockOwners,
        regions: &mut Regions,
    ) {
        let start = self.start_of(own, &analysed);
        let inside: Vec<LoopId> = analysed.site.loops.values().copied().collect();
        let fates = own.fates.remove(&analysed.extent).unwrap_or_default();
        let replacements = own.replacements(&analysed, choice);
        let preferred = || replacements.iter().map(|chosen| chosen.id);
        let suits_large_launches = preferred().all(|id| own.holds_only_plain_nests(id));
        regions.preferred.extend(preferred());
        if suits_large_launches {
            regions.for_small_launches.extend(preferred());
        }
        let mappings = replacements
            .iter()
            .flat_map(|chosen| &chosen.verdict.mappings);
        let cores = Cores {
            vector_bytes: host::vector_bytes(own.function).unwrap_or_default(),
            preferred: mappings.cloned().collect(),
            suits_large_launches,
        };
        let compiled = bounded(|| {
            stages::surround(&mut analysed, &own.survey, owners);
            stages::compile(analysed, start, cores, self.options, &self.backend)
        });
        match compiled {
            Ok(region) => {
                regions.loops.extend(inside);
                let verdict = region.verdict.clone();
                regions.reports.push(RegionReport { verdict, fates });
                self.lifted.regions.push(region);
            }
            Err(decline) => {
                for id in inside {
                    own.reasons.insert(id, decline.clone());
                }
            }
        }
    }
}

impl Regions {
    /// Finds how an outer loop stands to the regions of its function.
    fn settle(&self, mut chosen: Chosen, own: &Scheduled) -> Pending {
        let id = chosen.id;
        let survey = &own.survey;
        let has_stopgap = self.stopgaps.contains(&id);
        let lies_inside =
            |&inner: &LoopId| lineage(survey, inner).skip(1).any(|around| around == id);
        let holds_stopgap = self.stopgaps.iter().any(lies_inside);
        chosen.holds_regions |= holds_stopgap;
        if has_stopgap || holds_stopgap {
            chosen.announce_gpu();
        } else {
            let obstacle = || contained(|| Ok(survey.obstacle(id))).ok()?;
            chosen.explain_gpu(own.reasons.get(&id).cloned().or_else(obstacle));
        }
        let standing = if self.preferred.contains(&id) || has_stopgap && chosen.is_outermost {
            Standing::Preferred
        } else if chosen.is_outermost && !self.loops.contains(&id) {
            Standing::Alone
        } else {
            Standing::Fallback
        };
        Pending {
            yields_to_long_loops: self.for_small_launches.contains(&id)
                && survey.outline(id).has_inner_loop,
            chosen,
            standing,
        }
    }
}
