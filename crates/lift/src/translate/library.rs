//! The library functions whose meaning Gridlift knows.

use gridlift_ir::{Callee, Kind, Op, Type, Value, logic};
use gridlift_maths::{Function, Operand, Precision};

use super::{Parts, Translator};
use crate::llvm::Item;

/// Whether a maths function's only effect is on `errno`.
pub(super) fn is_pure(function: Function) -> bool {
    let by_value = |operand: &Operand| matches!(operand, Operand::Real | Operand::Int | Operand::Long);
    function.parameters().iter().all(by_value) && function.result().is_some() && !function.writes_signgam()
}

fn has_signature(function: Function, precision: Precision, arguments: &[Value], results: &[Type]) -> bool {
    let ty = |operand: &Operand| match (operand, precision) {
        (Operand::Real, Precision::Single) => Type::F32,
        (Operand::Real, Precision::Double) => Type::F64,
        (Operand::Int, _) => Type::I32,
        _ => Type::I64,
    };
    function.parameters().iter().map(ty).eq(arguments.iter().map(|argument| argument.ty()))
        && function.result().iter().map(ty).eq(results.iter().copied())
}

impl Translator<'_> {
    pub(super) fn library_call(
        &mut self,
        call: Item,
        name: &str,
        arguments: &[Value],
        results: &[Type],
    ) -> Option<Parts> {
        if call.attribute("nobuiltin").is_some() || call.attribute("strictfp").is_some() {
            return None;
        }
        if let Some((function, precision)) = Function::from_c_name(name) {
            let touches_nothing = [call, call.callee()].iter().any(|item| item.attribute("memory") == Some(0));
            let known = is_pure(function) && has_signature(function, precision, arguments, results);
            return known.then(|| vec![self.maths(function, arguments, results[0], !touches_nothing)]);
        }
        let callee = match (name, arguments, results) {
            ("malloc", [_], [Type::PTR]) | ("calloc", [_, _], [Type::PTR]) => Callee::Allocate(name.into()),
            ("free", [_], []) => Callee::Free,
            ("__muldc3" | "__mulsc3", &[a, b, c, d], [_, _]) => return Some(complex_product([a, b, c, d])),
            ("_FortranAAssign", [_, _, _, _], []) => return Some(self.fortran_assignment(call, arguments)),
            _ => return None,
        };
        let results: Parts =
            results.iter().map(|&ty| Value::variable(ty).named(&super::names::source_name(call))).collect();
        self.push(true.into(), Kind::Call { callee, arguments: arguments.to_vec(), results: results.clone() });
        Some(results)
    }

    pub(super) fn maths(&mut self, function: Function, arguments: &[Value], ty: Type, may_set_errno: bool) -> Value {
        let errors = function.errors();
        let sets_errno = may_set_errno && (errors.domain || errors.overflow || errors.underflow);
        let callee = if sets_errno { Callee::MathsWithErrno(function) } else { Callee::Maths(function) };
        let result = Value::variable(ty);
        self.push(true.into(), Kind::Call { callee, arguments: arguments.to_vec(), results: vec![result] });
        result
    }
}

/// `(a + bi)(c + di)` as C's annex G defines it: an infinite factor gives an infinite product, never two NaNs.
fn complex_product(factors: [Value; 4]) -> Parts {
    let ty = factors[0].ty();
    let infinity = Value::float(ty, f64::INFINITY);
    let is_nan = |x: Value| x.binary(Op::FCmp(Op::UNORDERED), x);
    let is_infinite = |x: Value| x.abs().binary(Op::FCmp(Op::EQUAL), infinity);
    let signed = |magnitude: Value, x: Value| Value::apply(Op::Intrinsic("llvm.copysign"), ty, &[magnitude, x]);
    let product = |[a, b, c, d]: [Value; 4]| [a * c - b * d, a * d + b * c];
    let [a, b, c, d] = factors;
    let infinite = [is_infinite(a) | is_infinite(b), is_infinite(c) | is_infinite(d)];
    let recovered = std::array::from_fn(|index| {
        let x = factors[index];
        let direction = signed(is_infinite(x).cast(Op::UIToF, ty), x);
        infinite[index / 2].select(direction, is_nan(x).select(signed(x.like(0), x), x))
    });
    let [real, imaginary] = product(factors);
    let overflowed = logic::any([a * c, b * d, a * d, b * c].map(is_infinite));
    let recovers = is_nan(real) & is_nan(imaginary) & (infinite[0] | infinite[1] | overflowed);
    product(recovered)
        .into_iter()
        .zip([real, imaginary])
        .map(|(better, plain)| recovers.select(infinity * better, plain))
        .collect()
}
