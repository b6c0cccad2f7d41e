//! Reductions, as monoids: any stretch of contributions has a state, and the states of neighbours combine.

use crate::{Op, Type, Value};

/// Values that a nest reduces its contributions to.
#[derive(Clone, Debug)]
pub struct Fold {
    /// How contributions combine.
    pub law: Law,
    /// The values before the nest, one for each operand of a contribution.
    pub initial: Vec<Value>,
    /// The variables that receive the values after it.
    pub results: Vec<Value>,
}

/// How contributions combine.
#[derive(Clone, Debug, PartialEq)]
pub enum Law {
    /// By an associative operation.
    Operation(Op),
    /// The last contribution wins.
    Last,
    /// The contribution with the best first operand wins, with all its operands.
    Best(Choice),
}

/// The source's own test of a candidate against the best so far, which settles ties and NaNs.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// The variable that stands for the new key.
    pub candidate: Value,
    /// The variable that stands for the best key so far.
    pub holder: Value,
    /// Whether the candidate replaces the holder.
    pub wins: Value,
    /// The key that beats no other.
    pub worst: Value,
    /// A NaN replaces any holder and is replaced by any candidate, so nothing before it matters.
    pub nan_restarts: bool,
}

impl Law {
    /// Whether contributions may be combined in any order, and not only in any grouping.
    pub fn commutes(&self) -> bool {
        matches!(self, Self::Operation(op) if !op.is_real_extreme())
    }
}

impl Op {
    /// The operand that leaves any other unchanged.
    pub fn identity(self, ty: Type) -> Value {
        let (least, greatest) = ty.signed_range();
        match self {
            Op::FAdd(_) => Value::float(ty, -0.0),
            Op::FMul(_) => Value::float(ty, 1.0),
            Op::FMin(_) | Op::FMax(_) => Value::float(ty, f64::NAN),
            Op::Mul => Value::constant(ty, 1),
            Op::And | Op::UMin => Value::constant(ty, -1),
            Op::SMin => Value::constant(ty, greatest),
            Op::SMax => Value::constant(ty, least),
            _ => Value::constant(ty, 0),
        }
    }
}

/// A scalar expression with its variables replaced by values that may be vectors.
fn in_lanes(value: Value, variables: &[(Value, Value); 2]) -> Value {
    let lanes = variables[0].1.ty().lanes;
    match (
        variables.iter().find(|pair| pair.0 == value),
        value.operation(),
    ) {
        (Some(pair), _) => pair.1,
        (None, Some((op, operands))) => Value::apply(
            op,
            value.ty().with_lanes(lanes),
            &operands
                .iter()
                .map(|&operand| in_lanes(operand, variables))
                .collect::<Vec<_>>(),
        ),
        (None, None) => value.splat(lanes),
    }
}

/// A state is the operands of a contribution. Laws that pick one add whether there was any, and whether a NaN came.
impl Fold {
    /// The state of no contribution.
    pub fn empty_state(&self) -> Vec<Value> {
        let mut state: Vec<_> = self.results.iter().map(|result| result.like(0)).collect();
        match &self.law {
            Law::Operation(op) => return vec![op.identity(state[0].ty())],
            Law::Best(choice) => state[0] = choice.worst,
            Law::Last => {}
        }
        [state, vec![false.into(); 2]].concat()
    }

    /// The state of one contribution.
    pub fn state_of(&self, operands: &[Value]) -> Vec<Value> {
        let restarts = match &self.law {
            Law::Operation(_) => return operands.to_vec(),
            Law::Best(choice) if choice.nan_restarts => {
                operands[0].binary(Op::FCmp(Op::UNORDERED), operands[0])
            }
            _ => Value::from(false).splat(operands[0].ty().lanes),
        };
        [operands, &[restarts.like(1), restarts]].concat()
    }

    /// Whether a contribution replaces the holder of a state that has one, if the law has a quick test for that.
    ///
    /// A law that lets ties win has none, as equal keys would then count as a change.
    pub fn is_strictly_beaten(&self, state: &[Value], operands: &[Value]) -> Option<Value> {
        let Law::Best(choice) = &self.law else {
            return None;
        };
        let wins = |candidate: Value, holder: Value| {
            in_lanes(
                choice.wins,
                &[(choice.candidate, candidate), (choice.holder, holder)],
            )
        };
        let key = choice.holder.like(0);
        (!choice.nan_restarts && wins(key, key).is_false()).then(|| wins(operands[0], state[0]))
    }

    /// The state of one stretch followed by another.
    pub fn combine(&self, earlier: &[Value], later: &[Value]) -> Vec<Value> {
        let count = self.results.len();
        let takes = match &self.law {
            Law::Operation(op) => return vec![earlier[0].binary(*op, later[0])],
            Law::Last => later[count],
            Law::Best(choice) => {
                let keys = [(choice.candidate, later[0]), (choice.holder, earlier[0])];
                let equal = if later[0].ty().is_float() {
                    Op::FCmp(Op::EQUAL)
                } else {
                    Op::Eq
                };
                let only_worst = !earlier[count] & later[0].binary(equal, earlier[0]);
                let restarts = later[count + 1] & i64::from(choice.nan_restarts);
                later[count] & (in_lanes(choice.wins, &keys) | only_worst | restarts)
            }
        };
        let operands = (0..count).map(|index| takes.select(later[index], earlier[index]));
        operands
            .chain([
                earlier[count] | takes,
                earlier[count + 1] | later[count + 1],
            ])
            .collect()
    }
}
