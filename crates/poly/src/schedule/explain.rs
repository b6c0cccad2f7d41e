//! Says why a loop stays serial, in terms of two accesses.

use gridlift_ir::{Cause, Decline};
use gridlift_isl::Relation;

use super::{Scheduler, dependences};
use crate::Outcome;
use crate::model::notation::tuple;

/// Distances up to this are named.
const MOST_DISTANCE: u32 = 8;

impl Scheduler<'_> {
    /// Names two accesses that tie the iterations of the heaviest serial loop together.
    pub(super) fn explain(&mut self) -> Outcome<Option<Decline>> {
        let Some((_, cycle, depth)) = self.obstacle.take() else { return Ok(None) };
        let carried = self.between(&cycle, depth).filter(|dependence| dependence.level == depth);
        for (from, to, pairs) in carried.map(|d| (d.from, d.to, d.pairs.clone())).collect::<Vec<_>>() {
            let [sources, sinks] = [from, to].map(|number| {
                let (statement, name) = (&self.statements[number], format!("S{number}"));
                let cells = |&id: &usize| (id, dependences::cells(self.model, &name, &statement.scope, [id]));
                statement.nodes.iter().map(cells).collect::<Vec<_>>()
            });
            for (source, first) in &sources {
                for (sink, second) in &sinks {
                    let shared = first.then(&second.reverse()).intersect(&pairs);
                    let any_writes = [source, sink].iter().any(|&&id| self.model.nodes[id].stmt.written().is_some());
                    if any_writes && !shared.is_empty()? {
                        let when = self.distance(&shared, [from, to], depth)?;
                        return Ok(self.describe(*source, *sink, &when));
                    }
                }
            }
        }
        Ok(None)
    }

    fn distance(&self, pairs: &Relation, [from, to]: [usize; 2], depth: usize) -> Outcome<String> {
        let ends = format!("{} -> S{to}[{}]", self.instance(from), tuple('d', self.statements[to].loops.len()));
        for distance in 1..=MOST_DISTANCE {
            if pairs.is_subset(&Relation::parse(&format!("{{ {ends} : d{depth} = c{depth} + {distance} }}")))? {
                return Ok(if distance == 1 {
                    "one iteration earlier".into()
                } else {
                    format!("{distance} iterations earlier")
                });
            }
        }
        Ok("in an earlier iteration".into())
    }

    fn describe(&self, source: usize, sink: usize, when: &str) -> Option<Decline> {
        let [source, sink] = [source, sink].map(|id| &self.model.nodes[id]);
        let access = sink.access.as_ref()?;
        let (name, line, earlier_line) = (&self.model.arrays[access.array].name, sink.stmt.line, source.stmt.line);
        // A load goes by the name of its array, unless it stands for a variable that the loop carried.
        let variable = sink.stmt.definitions().first().and_then(|result| result.name());
        if let Some(variable) = variable.filter(|variable| !name.contains(&**variable)) {
            return Some(
                Cause::Carried.because(format!("each iteration needs the value of `{variable}` from the one before")),
            );
        }
        let verb = if sink.stmt.written().is_some() { "overwrite" } else { "read" };
        let earlier = if source.stmt.written().is_some() { "wrote" } else { "read" };
        let tie = format!("an element of `{name}` that line {earlier_line} {earlier} {when}");
        let is_known = |node: &crate::model::Node| {
            node.access.iter().flat_map(|own| &own.subscripts).all(|each| self.model.notation.is_affine(each))
        };
        Some(Cause::Dependence.because(if is_known(source) && is_known(sink) {
            format!("line {line} {verb}s {tie}")
        } else {
            format!("line {line} may {verb} {tie}; let each iteration write the element of its own index")
        }))
    }
}
