//! Chooses a function's regions. A loop that turns out to be serial or out of reach is barred, and the rest try again.

use std::collections::{HashMap, HashSet};

use gridlift_ir::{Cause, Decline};
use gridlift_lift::{BlockOwners, Extent, HeapChanges, LoopId, Survey};
use gridlift_llvm::Item;
use gridlift_options::{Options, Target};
use gridlift_pipeline::{Dump, bounded, contained};

use super::Scheduled;
use crate::location::{self, file_of};
use crate::stages::{self, Analysed};
use crate::verdicts::Fates;
use crate::{host, injection, outer};

struct Selection<'a> {
    function: Item,
    survey: &'a Survey,
    options: &'a Options,
    barred: HashSet<LoopId>,
    reasons: HashMap<LoopId, Decline>,
    accepted: HashMap<Extent, Analysed>,
    fates: HashMap<Extent, Fates>,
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
    let characters = regions.iter().flat_map(Analysed::characters).collect();
    Some(Scheduled {
        function,
        survey,
        regions,
        fates,
        reasons,
        characters,
    })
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

    fn settle(&mut self) -> Vec<Analysed> {
        loop {
            let extents = self.extents();
            let before = self.barred.len();
            let owners = self.survey.owners(&extents);
            self.accepted
                .retain(|_, analysed| analysed.site.suits(&owners));
            for extent in extents.iter() {
                self.consider(extent, &owners);
            }
            if self.barred.len() == before {
                return extents
                    .iter()
                    .filter_map(|extent| self.accepted.remove(extent))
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
