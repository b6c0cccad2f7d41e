//! Says why a loop stays serial, in terms of two accesses.

use gridlift_ir::{Cause, Decline};
use gridlift_isl::{Compare, Relation};

use super::{Obstacle, Scheduler, dependences};
use crate::Outcome;
use crate::model::variables::{COUNTERS, OTHER_COUNTERS, instance};

/// Distances up to this are named.
const MOST_DISTANCE: u32 = 8;

impl Scheduler<'_> {
    /// Names two accesses that tie the iterations of the heaviest serial loop together.
    pub(super) fn explain(&mut self) -> Outcome<Option<Decline>> {
        let Some(Obstacle { cycle, depth, .. }) = self.obstacle.take() else {
            return Ok(None);
        };
        self.explain_at(&cycle, depth)
    }

    /// The same for the loop at one depth around some statements. An element that is read says most, so those come first.
    pub(super) fn explain_at(&mut self, group: &[usize], depth: usize) -> Outcome<Option<Decline>> {
        let carried = self
            .between(group, depth)
            .filter(|dependence| dependence.level == depth);
        let mut carried: Vec<_> = carried.map(|d| (d.from, d.to, d.pairs.clone())).collect();
        // What an earlier statement wrote in an earlier iteration, it may well have written again in this one.
        carried.sort_by_key(|(from, to, _)| from < to);
        for reads_result in [true, false] {
            for (from, to, pairs) in &carried {
                for [source, sink] in self.conflicts([*from, *to], reads_result) {
                    let [first, second] = [(*from, source), (*to, sink)].map(|(number, id)| {
                        dependences::cells(self.model, number, &self.statements[number].scope, [id])
                    });
                    let shared = first.then(&second.reverse()).intersect(pairs);
                    if !shared.is_empty()? {
                        let distance = self.distance(&shared, [*from, *to], depth)?;
                        return Ok(self.describe(source, sink, distance));
                    }
                }
            }
        }
        Ok(None)
    }

    /// The pairs of two statements' accesses to one array in which the second reads what the first writes, or else writes.
    fn conflicts(&self, [from, to]: [usize; 2], reads_result: bool) -> Vec<[usize; 2]> {
        let array = |id: usize| {
            self.model.nodes[id]
                .access
                .as_ref()
                .map(|access| access.array)
        };
        let writes = |id: usize| self.model.nodes[id].stmt.written().is_some();
        let sinks = &self.statements[to].nodes;
        let pairs = self.statements[from]
            .nodes
            .iter()
            .flat_map(|&source| sinks.iter().map(move |&sink| [source, sink]));
        let is_conflict = |&[source, sink]: &[usize; 2]| {
            let is_of_kind = if reads_result {
                writes(source) && !writes(sink)
            } else {
                writes(sink)
            };
            is_of_kind && array(source).is_some() && array(source) == array(sink)
        };
        pairs.filter(is_conflict).collect()
    }

    /// By how many iterations all pairs lie apart, if that is one small number.
    fn distance(
        &self,
        pairs: &Relation,
        [from, to]: [usize; 2],
        depth: usize,
    ) -> Outcome<Option<u32>> {
        let later = instance(to, OTHER_COUNTERS, self.statements[to].loops.len());
        let ends = self.instance(from).to(later);
        for distance in 1..=MOST_DISTANCE {
            let is_apart = OTHER_COUNTERS
                .at(depth)
                .equals(COUNTERS.at(depth) + i64::from(distance));
            if pairs.is_subset(&ends.clone().such_that(is_apart).into())? {
                return Ok(Some(distance));
            }
        }
        Ok(None)
    }

    fn describe(&self, source: usize, sink: usize, distance: Option<u32>) -> Option<Decline> {
        let [source, sink] = [source, sink].map(|id| &self.model.nodes[id]);
        let name = &self.model.arrays[sink.access.as_ref()?.array].name;
        let is_known = |node: &crate::model::Node| {
            node.access
                .iter()
                .flat_map(|own| &own.subscripts)
                .all(|each| self.model.notation.is_affine(each))
        };
        let are_known = is_known(source) && is_known(sink);
        // A load goes by the name of its array, unless it stands for a variable that the loop carried.
        let variable = sink
            .stmt
            .definitions()
            .first()
            .and_then(|result| result.name());
        if let Some(variable) = variable
            .filter(|variable| distance == Some(1) && are_known && !name.contains(&**variable))
        {
            return Some(Cause::Carried.because(format!(
                "each iteration needs the value of `{variable}` from the one before"
            )));
        }
        let [later, earlier] = [sink, source].map(|node| match node.stmt.line {
            0 => "it".to_owned(),
            line => format!("line {line}"),
        });
        let when = match distance {
            Some(1) => "one iteration earlier".to_owned(),
            Some(distance) => format!("{distance} iterations earlier"),
            None => "in an earlier iteration".to_owned(),
        };
        let verb = if sink.stmt.written().is_some() {
            "overwrite"
        } else {
            "read"
        };
        let earlier_verb = if source.stmt.written().is_some() {
            "wrote"
        } else {
            "read"
        };
        let element = if name.contains(' ') {
            "an array element".to_owned()
        } else {
            format!("an element of `{name}`")
        };
        let tie = format!("{element} that {earlier} {earlier_verb} {when}");
        Some(if are_known {
            let is_certain = distance.is_some()
                && sink.stmt.written().is_none()
                && sink.scope.is_exact
                && source.scope.is_exact;
            Decline {
                is_certain,
                ..Cause::Dependence.because(format!("{later} {verb}s {tie}"))
            }
        } else if sink.stmt.written().is_none() && is_known(source) {
            Cause::Dependence.because(format!("{later} may {verb} {tie}"))
        } else {
            Cause::Dependence.because(format!(
                "{later} may {verb} {tie}; let each iteration write the element of its own index"
            ))
        })
    }
}
