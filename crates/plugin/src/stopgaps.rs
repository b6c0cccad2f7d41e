//! Chooses the loops that get a region for a GPU alone, so that a time step need not bring its arrays home for them.

use std::collections::HashSet;

use gridlift_ir::{Cause, Decline, text};
use gridlift_lift::{Extent, LoopId, Survey};
use gridlift_llvm::Item;
use gridlift_options::Options;
use gridlift_pipeline::{Dump, bounded};

use crate::location;
use crate::outer::{lineage, recurses};
use crate::stages::{self, Analysed};

/// What has been settled for the loops of a function.
pub struct Settled<'a> {
    pub function: Item,
    pub survey: &'a Survey,
    pub regions: &'a [Analysed],
    /// Why the scheduler has left a loop alone.
    pub reason: &'a dyn Fn(LoopId) -> Option<Decline>,
}

/// Looks among `candidates`, in which outer loops come first.
pub fn choose(settled: &Settled, candidates: &[LoopId], options: &Options) -> Vec<Analysed> {
    let Settled {
        survey, regions, ..
    } = *settled;
    let mut found: Vec<Analysed> = Vec::new();
    for &id in candidates {
        let all = || regions.iter().chain(&found);
        let roots: HashSet<LoopId> = all().flat_map(|own| own.extent.loops.clone()).collect();
        let meets_region = lineage(survey, id).any(|around| roots.contains(&around))
            || roots
                .iter()
                .any(|&root| lineage(survey, root).any(|around| around == id));
        if meets_region || !settled.may_suit(id) {
            continue;
        }
        let extent = survey.extent_of(id);
        let mut extents: Vec<Extent> = all().map(|own| own.extent.clone()).collect();
        extents.push(extent.clone());
        let owners = survey.owners(&extents);
        if !all().all(|own| own.site.suits(&owners)) {
            continue;
        }
        let Ok(site) = bounded(|| survey.lift_without_calls(&extent, &owners)) else {
            continue;
        };
        let as_lifted = site.region.clone();
        match bounded(|| stages::analyse_stopgap(extent, site, options)) {
            Ok(analysed) => found.push(analysed),
            Err(decline) => {
                let place = location::about(settled.function, survey.location(id));
                let name = format!("line{}.no-stopgap.txt", place.line);
                let why = || format!("// {decline}\n{}", text::region(&as_lifted));
                Dump::new(options, &place, found.len()).write(&name, why);
            }
        }
    }
    found
}

impl Settled<'_> {
    /// Whether a loop may be one of a time step's own. A single sum in a loop without regions or calls is
    /// more likely to be short and frequent.
    fn is_step_sized(&self, id: LoopId) -> bool {
        self.survey.parent(id).is_none_or(|parent| {
            let mut roots = self.regions.iter().flat_map(|own| &own.extent.loops);
            roots.any(|&root| lineage(self.survey, root).any(|around| around == parent))
                || self.survey.outline(id).has_inner_loop
                || !self.survey.outline(parent).callees.is_empty()
        })
    }

    fn may_suit(&self, id: LoopId) -> bool {
        match (self.reason)(id).map(|reason| reason.cause) {
            Some(Cause::Order) => self.is_step_sized(id) && self.survey.obstacle(id).is_none(),
            Some(Cause::Dependence | Cause::Small) => self.survey.obstacle(id).is_none(),
            Some(Cause::Call) => {
                self.survey.has_only_rare_calls(id)
                    && !recurses(self.function, &self.survey.outline(id))
            }
            _ => false,
        }
    }
}
