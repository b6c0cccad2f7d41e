//! Chooses a function's regions. A loop that turns out to be serial or out of reach is barred, and the rest try again.

use std::collections::{HashMap, HashSet};

use gridlift_ir::{Cause, Decline};
use gridlift_lift::llvm::Item;
use gridlift_lift::{Extent, LoopId, Survey, Territory};
use gridlift_options::Options;

use crate::containment::contained;
use crate::stages::{self, Analysed, Compiled};
use crate::verdicts::{Verdicts, file_of};
use crate::{host, injection};

struct Selection<'a> {
    survey: &'a Survey,
    options: &'a Options,
    barred: HashSet<LoopId>,
    reasons: HashMap<LoopId, Decline>,
    accepted: HashMap<Extent, Analysed>,
}

pub fn compile(function: Item, options: &Options, regions: &mut Vec<Compiled>, verdicts: &mut Verdicts) {
    let Some(survey) = function.is_emitted().then(|| contained(|| Ok(Survey::of(function))).ok()?).flatten() else {
        return;
    };
    let (barred, reasons, accepted) = Default::default();
    let mut selection = Selection { survey: &survey, options, barred, reasons, accepted };
    let vector_bytes = host::vector_bytes(function);
    gridlift_isl::inject_errors(injection::is_requested("isl", &function.name()));
    for id in survey.loops() {
        let is_skipped = options.skips(&function.name(), &file_of(function, survey.location(id)))
            || function.has_annotation("gridlift_skip");
        let exclusion = vector_bytes.err().or(is_skipped.then_some("it is left out on request"));
        selection.bar(exclusion.map(|why| (id, Cause::Excluded.because(why))));
    }

    let mut lifted = HashSet::new();
    let chosen = contained(|| Ok(selection.settle())).unwrap_or_default();
    let territory = survey.territory(&chosen.iter().map(|(extent, _)| extent.clone()).collect::<Vec<_>>());
    for (extent, mut analysed) in chosen {
        let place = stages::Place { function, location: survey.location(extent.loops[0]), number: regions.len() };
        let inside: Vec<_> = analysed.site.loops.values().copied().collect();
        let compiled = contained(|| {
            stages::surround(&mut analysed, &survey, &extent, &territory);
            stages::compile(analysed, place, vector_bytes.unwrap_or_default(), options)
        });
        match compiled {
            Ok(region) => {
                lifted.extend(inside);
                regions.push(region);
            }
            Err(decline) => selection.bar(extent.loops.iter().map(|&id| (id, decline.clone()))),
        }
    }
    for id in survey.loops() {
        let obstacle = || contained(|| Ok(survey.obstacle(id))).ok().flatten().filter(|_| !lifted.contains(&id));
        let reason = selection.reasons.get(&id).cloned().or_else(obstacle);
        let repeats_parent = survey.parent(id).is_some_and(|parent| selection.reasons.get(&parent) == reason.as_ref());
        reason
            .into_iter()
            .filter(|_| !repeats_parent)
            .for_each(|reason| verdicts.decline(function, survey.location(id), &reason));
    }
}

impl Selection<'_> {
    fn bar(&mut self, loops: impl IntoIterator<Item = (LoopId, Decline)>) {
        for (id, reason) in loops {
            self.barred.insert(id);
            self.reasons.entry(id).or_insert(reason);
        }
    }

    fn settle(&mut self) -> Vec<(Extent, Analysed)> {
        loop {
            let (extents, before) = (self.survey.extents(&self.barred), self.barred.len());
            let territory = self.survey.territory(&extents);
            self.accepted.retain(|_, analysed| analysed.site.suits(&territory));
            extents.iter().for_each(|extent| self.consider(extent, &territory));
            if self.barred.len() == before {
                return extents.iter().filter_map(|extent| self.accepted.remove_entry(extent)).collect();
            }
        }
    }

    fn consider(&mut self, extent: &Extent, territory: &Territory) {
        if self.accepted.contains_key(extent) {
            return;
        }
        let analysed = match contained(|| stages::analyse(self.survey, extent, territory, self.options)) {
            Ok(analysed) => analysed,
            Err(decline) => return self.bar(extent.loops.iter().map(|&id| (id, decline.clone()))),
        };
        let own = |counter| analysed.site.loops.get(counter).copied();
        self.reasons.extend(
            analysed.division.obstacles.iter().filter_map(|(counter, reason)| Some((own(counter)?, reason.clone()))),
        );
        let mut burdens: Vec<_> = analysed.division.burdens().iter().filter_map(own).collect();
        if !analysed.division.is_parallel() {
            burdens.clone_from(&extent.loops);
        }
        if burdens.is_empty() {
            self.accepted.insert(extent.clone(), analysed);
        }
        self.bar(burdens.into_iter().map(|id| (id, Cause::Small.because("too little of it can run in parallel"))));
    }
}
