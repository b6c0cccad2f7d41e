//! Chooses a function's regions. A loop that turns out to be serial or out of reach is barred, and the rest try again.

use std::collections::{HashMap, HashSet};

use gridlift_ir::{Cause, Decline};
use gridlift_lift::outer::Passages;
use gridlift_lift::{BlockOwners, Extent, HeapChanges, IdleLoop, LoopId, Survey};
use gridlift_llvm::Item;
use gridlift_map::Character;
use gridlift_options::{BlockedLoop, Options, Target};
use gridlift_pipeline::{Backend, Dump, bounded, contained};

use crate::location::{self, file_of};
use crate::outer::{self, Choice, Chosen, Pending, Standing};
use crate::stages::{self, Analysed, Compiled, Cores};
use crate::stopgaps::{self, Settled};
use crate::verdicts::{Explanation, Fates, RegionReport, Verdicts};
use crate::{host, injection};

struct Selection<'a> {
    function: Item,
    survey: &'a Survey,
    options: &'a Options,
    barred: HashSet<LoopId>,
    reasons: HashMap<LoopId, Decline>,
    accepted: HashMap<Extent, Analysed>,
    fates: HashMap<Extent, Fates>,
}

/// A function whose regions are chosen and scheduled.
pub struct Scheduled {
    function: Item,
    survey: Survey,
    regions: Vec<(Extent, Analysed)>,
    /// How the loops of each run.
    fates: HashMap<Extent, Fates>,
    /// Why loops run in order.
    reasons: HashMap<LoopId, Decline>,
    /// What the schedules make of the others.
    characters: HashMap<LoopId, Character>,
}

/// All that waits to be put into a module.
#[derive(Default)]
pub struct Lifted {
    pub regions: Vec<Compiled>,
    pub outer_loops: Vec<Pending>,
    pub idle_loops: Vec<IdleLoop>,
}

impl Lifted {
    /// Whether anything will call the runtime.
    pub fn needs_runtime(&self) -> bool {
        !self.regions.is_empty() || !self.outer_loops.is_empty()
    }

    /// Writes down the tests that lead to a function's lifted loops, which LLVM would lose sight of.
    pub fn keep_conditions(&self, function: Item) {
        let mut branches = Vec::new();
        let mut region_blocks = Vec::new();
        for region in self.regions.iter().filter(|own| own.function == function) {
            branches.push(region.location.branch);
            region_blocks.extend(&region.site.blocks);
        }
        let outer_loops = self.outer_loops.iter().map(|own| &own.chosen);
        let outer_loops = outer_loops.filter(|own| own.function == function);
        branches.extend(outer_loops.map(|chosen| chosen.location.branch));
        function.keep_conditions(&branches, &region_blocks);
    }

    /// The functions that will call it, each once.
    pub fn hosts(&self) -> Vec<Item> {
        let of_regions = self.regions.iter().map(|region| region.function);
        let of_outer_loops = self.outer_loops.iter().map(|own| own.chosen.function);
        let mut seen = HashSet::new();
        of_regions
            .chain(of_outer_loops)
            .filter(|&host| seen.insert(host))
            .collect()
    }
}

/// Returns `None` for a function without loops.
pub fn schedule(function: Item, options: &Options) -> Option<Scheduled> {
    let survey = function
        .is_emitted()
        .then(|| contained(|| Ok(Survey::of(function))).ok()?)
        .flatten()?;
    let mut selection = Selection {
        function,
        survey: &survey,
        options,
        barred: HashSet::new(),
        reasons: HashMap::new(),
        accepted: HashMap::new(),
        fates: HashMap::new(),
    };
    let vector_bytes = host::vector_bytes(function);
    gridlift_isl::inject_errors(injection::is_requested("isl", &function.name()));
    for id in survey.loops() {
        let is_skipped = options.skips(&function.name(), &file_of(function, survey.location(id)))
            || function.has_annotation("gridlift_skip");
        let exclusion = vector_bytes
            .err()
            .or(is_skipped.then_some("it is left out on request"));
        selection.bar(exclusion.map(|why| (id, Cause::Excluded.because(why))));
    }
    let regions = contained(|| Ok(selection.settle())).unwrap_or_default();
    let Selection { reasons, fates, .. } = selection;
    let characters = regions
        .iter()
        .flat_map(|(_, analysed)| characters_in(analysed))
        .collect();
    Some(Scheduled {
        function,
        survey,
        regions,
        fates,
        reasons,
        characters,
    })
}

fn characters_in(analysed: &Analysed) -> impl Iterator<Item = (LoopId, Character)> {
    let all = analysed.division().characters().into_iter();
    all.filter_map(|(counter, character)| Some((*analysed.site.loops.get(&counter)?, character)))
}

impl Scheduled {
    pub fn function(&self) -> Item {
        self.function
    }

    pub fn has_regions(&self) -> bool {
        !self.regions.is_empty()
    }

    /// Whether a region of its own has one loop inside another.
    pub fn has_lifted_nest(&self) -> bool {
        let mut loops = self.characters.keys();
        loops.any(|&id| self.survey.outline(id).has_inner_loop)
    }

    /// The loops that might be lifted if the functions of other files were at hand.
    pub fn blocked_loops(&self, passages: &mut Passages) -> Vec<BlockedLoop> {
        let blocked = |id: LoopId| {
            let calls = passages.through_loop(&self.survey, id)?.calls;
            (!calls.possible.is_empty()).then(|| BlockedLoop {
                function: self.function.name(),
                line: self.survey.location(id).line(),
                calls,
            })
        };
        self.candidates().into_iter().filter_map(blocked).collect()
    }

    /// Whether a loop that leads to one of these functions is in a region, or would get a task that is more than a
    /// fallback.
    pub fn lifts_call_of(&self, functions: &HashSet<Item>, options: &Options) -> bool {
        let calls_one = |id: LoopId| outer::leads_to(self.survey.outline(id).callees, functions);
        // A region holds a sum in order only to bridge the nests around it.
        let is_ordered = |id| self.reasons.get(&id).map(|own| own.cause) == Some(Cause::Order);
        if (self.characters.keys()).any(|&id| calls_one(id) && !is_ordered(id)) {
            return true;
        }
        let choice = self.choose_outer_loops(&mut outer::Context::default(), options);
        let alone = (choice.chosen.iter()).filter(|own| !self.characters.contains_key(&own.id));
        let preferred =
            (self.regions.iter()).flat_map(|(_, analysed)| self.replacements(analysed, &choice));
        alone.chain(preferred).any(|chosen| calls_one(chosen.id))
    }

    /// The loops that are neither left out nor have met a fault.
    fn candidates(&self) -> Vec<LoopId> {
        let is_left_alone = |id: &LoopId| {
            self.reasons
                .get(id)
                .is_some_and(|reason| matches!(reason.cause, Cause::Excluded | Cause::Internal))
        };
        let mut loops = self.survey.loops();
        loops.retain(|id| !is_left_alone(id));
        loops
    }

    /// Tells the choice of outer loops what calls of this function lead to.
    pub fn announce(&self, context: &mut outer::Context) {
        let has_shape = |analysed: &Analysed| {
            analysed
                .division()
                .characters()
                .iter()
                .any(|own| own.1 == Character::Shaped)
        };
        if self.regions.iter().any(|(_, analysed)| has_shape(analysed)) {
            context.shaped.insert(self.function);
        }
        if !self.regions.is_empty() {
            context.scheduled.insert(self.function);
        }
    }

    fn choose_outer_loops(&self, context: &mut outer::Context, options: &Options) -> Choice {
        // The threads of an OpenMP team have the cores already.
        if !options.targets.contains(&Target::Cpu) || self.function.name().contains(".omp_outlined")
        {
            return Choice::default();
        }
        context.choose(
            self.function,
            &self.survey,
            &self.candidates(),
            &self.characters,
            options,
        )
    }

    /// The outer loops that are tried before a region's CPU plan, if they are likely to use the cores better.
    fn replacements<'a>(&self, analysed: &Analysed, choice: &'a Choice) -> Vec<&'a Chosen> {
        let characters: HashMap<LoopId, Character> = characters_in(analysed).collect();
        let inside: Vec<&Chosen> = choice
            .chosen
            .iter()
            .filter(|chosen| characters.contains_key(&chosen.id))
            .collect();
        let is_own = |id: LoopId| inside.iter().any(|chosen| chosen.id == id);
        let is_served = |&id: &LoopId| {
            outer::lineage(&self.survey, id).any(is_own)
                || inside.iter().any(|chosen| {
                    outer::lineage(&self.survey, chosen.id).any(|around| around == id)
                })
                || !self.survey.outline(id).has_inner_loop
        };
        let is_promising = |chosen: &&Chosen| match characters[&chosen.id] {
            Character::Awkward => true,
            Character::WithinAwkward => self.survey.outline(chosen.id).has_inner_loop,
            Character::Dependent => chosen.removes_dependences(),
            _ => false,
        };
        let is_better = inside.iter().any(is_promising)
            && characters.keys().all(is_served)
            && analysed
                .division()
                .characters()
                .iter()
                .all(|own| own.1 != Character::Shaped);
        let is_first =
            |chosen: &&Chosen| !outer::lineage(&self.survey, chosen.id).skip(1).any(is_own);
        inside
            .iter()
            .copied()
            .filter(|chosen| is_better && is_first(chosen))
            .collect()
    }

    /// Whether the schedule keeps a loop serial, and makes all that lie in it parallel at little cost.
    fn holds_only_plain_nests(&self, id: LoopId) -> bool {
        let mut inner_loops =
            (self.characters.iter()).filter(|&(&inner, _)| self.survey.parent(inner) == Some(id));
        if self.survey.outline(id).has_inner_loop {
            inner_loops.all(|(_, &character)| character == Character::Plain)
        } else {
            self.characters[&id] == Character::Dependent
        }
    }

    /// The loops that stay serial, but can skip idle iterations.
    fn idle_loops(&self, lifted: &HashSet<LoopId>, options: &Options) -> Vec<IdleLoop> {
        let is_for_size = self.function.attribute("optsize").is_some();
        if is_for_size || !options.targets.contains(&Target::Cpu) {
            return Vec::new();
        }
        let changed: HashSet<LoopId> = lifted
            .iter()
            .flat_map(|&id| outer::lineage(&self.survey, id))
            .collect();
        // A loop that is only too small for threads may be one that LLVM vectorises.
        let is_small = |id: &LoopId| {
            let reason = self.reasons.get(id);
            reason.is_some_and(|reason| reason.cause == Cause::Small)
        };
        let mut candidates = self.candidates();
        candidates.retain(|id| !changed.contains(id) && !is_small(id));
        contained(|| Ok(self.survey.idle_loops(&candidates))).unwrap_or_default()
    }

    fn choose_stopgaps(&self, options: &Options) -> Vec<(Extent, Analysed)> {
        let settled = Settled {
            function: self.function,
            survey: &self.survey,
            regions: &self.regions,
            reason: &|id| {
                self.reasons
                    .get(&id)
                    .cloned()
                    .or_else(|| self.survey.obstacle(id))
            },
        };
        contained(|| Ok(stopgaps::choose(&settled, &self.candidates(), options)))
            .unwrap_or_default()
    }

    pub fn compile(
        mut self,
        context: &mut outer::Context,
        options: &Options,
        backend: &Backend,
        wants_stopgaps: bool,
        lifted: &mut Lifted,
        verdicts: &mut Verdicts,
    ) {
        let function = self.function;
        let choice = self.choose_outer_loops(context, options);
        let vector_bytes = host::vector_bytes(function).unwrap_or_default();
        gridlift_isl::inject_errors(injection::is_requested("isl", &function.name()));
        if wants_stopgaps {
            let found = self.choose_stopgaps(options);
            self.regions.extend(found);
            self.regions.sort_by_key(|(extent, _)| extent.position());
        }
        let regions = std::mem::take(&mut self.regions);
        let survey = &self.survey;
        let owners = survey.owners(
            &regions
                .iter()
                .map(|(extent, _)| extent.clone())
                .collect::<Vec<_>>(),
        );
        let mut in_regions = HashSet::new();
        let mut replacing = HashSet::new();
        let mut for_small_launches = HashSet::new();
        let mut reports = Vec::new();
        let mut stopgaps = Vec::new();
        for (extent, mut analysed) in regions {
            let place = stages::RegionStart {
                function,
                location: survey.location(extent.loops[0]),
                number: lifted.regions.len(),
            };
            if analysed.is_stopgap() {
                let cores = Cores {
                    vector_bytes,
                    preferred: Vec::new(),
                    suits_large_launches: false,
                };
                match bounded(|| stages::compile(analysed, place, cores, options, backend)) {
                    Ok(region) => {
                        stopgaps.push(extent.loops[0]);
                        lifted.regions.push(region);
                    }
                    Err(fault) if fault.cause == Cause::Internal => {
                        _ = self.reasons.insert(extent.loops[0], fault)
                    }
                    Err(_) => {}
                }
                continue;
            }
            let inside: Vec<_> = analysed.site.loops.values().copied().collect();
            let replacements = self.replacements(&analysed, &choice);
            replacing.extend(replacements.iter().map(|chosen| chosen.id));
            let preferred = replacements
                .iter()
                .flat_map(|chosen| chosen.verdict.mappings.clone())
                .collect();
            let suits_large_launches = replacements
                .iter()
                .all(|chosen| self.holds_only_plain_nests(chosen.id));
            if suits_large_launches {
                for_small_launches.extend(replacements.iter().map(|chosen| chosen.id));
            }
            let cores = Cores {
                vector_bytes,
                preferred,
                suits_large_launches,
            };
            let compiled = bounded(|| {
                stages::surround(&mut analysed, survey, &extent, &owners);
                stages::compile(analysed, place, cores, options, backend)
            });
            match compiled {
                Ok(region) => {
                    in_regions.extend(inside);
                    let fates = self.fates.remove(&extent).unwrap_or_default();
                    reports.push(RegionReport {
                        verdict: region.verdict.clone(),
                        fates,
                    });
                    lifted.regions.push(region);
                }
                Err(decline) => self
                    .reasons
                    .extend(inside.into_iter().map(|id| (id, decline.clone()))),
            }
        }

        let first_outer_loop = lifted.outer_loops.len();
        for mut chosen in choice.chosen {
            let has_stopgap = stopgaps.contains(&chosen.id);
            let holds_stopgap = stopgaps.iter().any(|&id| {
                outer::lineage(survey, id)
                    .skip(1)
                    .any(|around| around == chosen.id)
            });
            chosen.holds_regions |= holds_stopgap;
            if has_stopgap || holds_stopgap {
                chosen.announce_gpu();
            } else {
                chosen.explain_gpu(
                    self.reasons
                        .get(&chosen.id)
                        .cloned()
                        .or_else(|| contained(|| Ok(survey.obstacle(chosen.id))).ok()?),
                );
            }
            let standing = if replacing.contains(&chosen.id) || has_stopgap && chosen.is_outermost {
                Standing::Preferred
            } else if chosen.is_outermost && !in_regions.contains(&chosen.id) {
                Standing::Alone
            } else {
                Standing::Fallback
            };
            lifted.outer_loops.push(Pending {
                yields_to_long_loops: for_small_launches.contains(&chosen.id)
                    && survey.outline(chosen.id).has_inner_loop,
                chosen,
                standing,
            });
        }
        let outer_loops = &lifted.outer_loops[first_outer_loop..];
        let with_tasks = outer_loops.iter().map(|pending| pending.chosen.id);
        let idle_loops = self.idle_loops(
            &with_tasks
                .chain(in_regions)
                .chain(stopgaps.iter().copied())
                .collect(),
            options,
        );
        let explanation = Explanation {
            function,
            survey,
            regions: &reports,
            outer_loops,
            idle_loops: &idle_loops,
            stopgaps: &stopgaps,
            reasons: &self.reasons,
            outer_reasons: &choice.reasons,
        };
        // A fault here costs only remarks.
        let _ = contained(|| {
            explanation.add_to(verdicts);
            Ok(())
        });
        lifted.idle_loops.extend(idle_loops);
    }
}

impl Selection<'_> {
    fn bar(&mut self, loops: impl IntoIterator<Item = (LoopId, Decline)>) {
        for (id, reason) in loops {
            self.barred.insert(id);
            self.reasons.entry(id).or_insert(reason);
        }
    }

    /// A function's only region gains more from being whole, unless the user has asked for data to stay on a GPU.
    fn extents(&self) -> Vec<Extent> {
        let longest = self.survey.extents(&self.barred, HeapChanges::Inside);
        let has_gpu = self
            .options
            .targets
            .iter()
            .any(|target| *target != Target::Cpu);
        if has_gpu && (longest.len() > 1 || self.options.whole_program) {
            self.survey.extents(&self.barred, HeapChanges::Between)
        } else {
            longest
        }
    }

    fn settle(&mut self) -> Vec<(Extent, Analysed)> {
        loop {
            let extents = self.extents();
            let before = self.barred.len();
            let owners = self.survey.owners(&extents);
            self.accepted
                .retain(|_, analysed| analysed.site.suits(&owners));
            extents
                .iter()
                .for_each(|extent| self.consider(extent, &owners));
            if self.barred.len() == before {
                return extents
                    .iter()
                    .filter_map(|extent| self.accepted.remove_entry(extent))
                    .collect();
            }
        }
    }

    fn consider(&mut self, extent: &Extent, owners: &BlockOwners) {
        if self.accepted.contains_key(extent) {
            return;
        }
        let analysed = match bounded(|| stages::analyse(self.survey, extent, owners, self.options))
        {
            Ok(analysed) => analysed,
            Err(decline) => return self.bar(extent.loops.iter().map(|&id| (id, decline.clone()))),
        };
        let own = |counter| analysed.site.loops.get(counter).copied();
        let is_repeated = self.survey.parent(extent.loops[0]).is_some();
        let fates = Fates::new(
            &analysed.site,
            analysed
                .division()
                .fates(&analysed.site.region.body, is_repeated),
        );
        self.reasons.extend(fates.reasons());
        let mut serial_loops: Vec<_> = analysed
            .division()
            .serial_loops()
            .iter()
            .filter_map(own)
            .collect();
        if !analysed.division().is_parallel() {
            serial_loops.clone_from(&extent.loops);
        }
        let is_in_serial_loop = |id: &LoopId| {
            outer::lineage(self.survey, *id)
                .skip(1)
                .any(|around| serial_loops.contains(&around))
        };
        let wasted =
            || Cause::Small.because("it is too small a part of the serial loop around it to gain");
        self.reasons.extend(
            fates
                .shared()
                .filter(is_in_serial_loop)
                .map(|id| (id, wasted())),
        );
        if serial_loops.is_empty() {
            self.accepted.insert(extent.clone(), analysed);
            self.fates.insert(extent.clone(), fates);
        } else {
            let place = location::about(self.function, self.survey.location(extent.loops[0]));
            Dump::new(self.options, &place, self.barred.len())
                .write(&format!("line{}.no-region.txt", place.line), || {
                    gridlift_ir::text::region(&analysed.site.region)
                });
        }
        self.bar(serial_loops.into_iter().map(|id| {
            (
                id,
                Cause::Small.because("too little of it can run in parallel"),
            )
        }));
    }
}
