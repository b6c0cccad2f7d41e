//! Shows that a nest takes none of its exits: no bounds check fails, and no assumption is broken.

use gridlift_ir::{Kind, Op, Polynomial, Target, Value, logic};

use super::{FAR, Model, Scope};
use crate::Outcome;

/// How deep alternatives are split.
const MOST_SPLITS: u32 = 4;

impl Model {
    pub(super) fn rule_out(&mut self, id: usize) -> Outcome<()> {
        let guard = self.nodes[id].stmt.guard;
        let scope = self.nodes[id].scope.clone();
        let probes = self.probes.len();
        let otherwise = match self.nodes[id].stmt.kind {
            Kind::Exit {
                target: Target::Broken(text),
                ..
            } => text,
            _ => "a bounds check or an assertion would fail",
        };
        let proved = self.never(guard, &scope, id, 0)?;
        self.nodes[id].is_refuted = proved.is_some() && self.probes.len() == probes;
        let condition = proved.unwrap_or_else(|| self.probe(id, 1.into(), &[Op::Or])[0].equals(0));
        self.require(condition, otherwise);
        Ok(())
    }

    /// A condition on the nest's inputs under which `event` holds nowhere in the scope.
    fn never(
        &mut self,
        event: Value,
        scope: &Scope,
        node: usize,
        splits: u32,
    ) -> Outcome<Option<Value>> {
        let (fixed, mut open): (Vec<_>, Vec<_>) = logic::conjuncts(event)
            .into_iter()
            .partition(|&part| self.notation.is_fixed(part));
        let affine = self.affine_parts(&open, scope, node)?;
        open.retain(|part| affine.iter().all(|known| known.test != *part));
        let scope = scope.with(affine.into_iter().map(|known| known.condition));
        let unreached = !logic::all(fixed) | !self.has_iterations(&scope)?;
        // Earlier conditions say how the test is reached. The last is the test.
        let Some(&test) = open.last() else {
            return Ok(Some(unreached));
        };
        let alternatives = logic::conjuncts(!test);
        if alternatives.len() == 1 || splits == MOST_SPLITS {
            return Ok(self
                .always(!test, &scope, node)?
                .map(|holds| unreached | holds));
        }
        let mut all = Value::from(true);
        for alternative in alternatives {
            let Some(one) = self.never(!alternative, &scope, node, splits + 1)? else {
                return Ok(None);
            };
            all = all & one;
        }
        Ok(Some(unreached | all))
    }

    /// A condition under which a comparison of polynomials in the counters holds throughout the scope.
    fn always(&mut self, comparison: Value, scope: &Scope, node: usize) -> Outcome<Option<Value>> {
        let (holds, positive) = comparison
            .operands_of(Op::Not)
            .map_or((true, comparison), |[inner]| (false, inner));
        let is_data = |variable: &Value| self.notation.is_data(*variable);
        let Some((op @ (Op::SLt | Op::ULt | Op::Eq), sides)) =
            positive.operation().filter(|_| !positive.uses_any(is_data))
        else {
            return Ok(None);
        };
        let Some([a, b]) = self.read(scope, node, |converter| {
            converter.both([sides[0], sides[1]], true)
        })?
        else {
            return Ok(None);
        };
        let gap = a.clone() - b.clone();
        let is_near_top = |side: &Polynomial| side.as_constant().is_some_and(|number| number < 0);
        let mut between = |polynomial, least, greatest| {
            self.stays_between(polynomial, (least, greatest), scope, node)
        };
        Ok(Some(match (op, holds) {
            (Op::SLt, true) => between(&gap, None, Some(-1))?,
            (Op::SLt, false) => between(&gap, Some(0), None)?,
            // A test for overflow compares with a number near the top of the range, which is read here as negative.
            (Op::ULt, true) if is_near_top(&b) => between(&a, Some(0), Some(FAR))?,
            (Op::ULt, false) if is_near_top(&a) => between(&b, Some(0), Some(FAR))?,
            (Op::ULt, true) => between(&gap, None, Some(-1))? & between(&a, Some(0), None)?,
            (Op::ULt, false) => between(&gap, Some(0), None)? & between(&b, Some(0), None)?,
            (_, true) => between(&gap, Some(0), Some(0))?,
            (_, false) => between(&gap, None, Some(-1))? | between(&gap, Some(1), None)?,
        }))
    }
}
