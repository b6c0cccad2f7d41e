//! The library functions of complex numbers.

use gridlift_ir::reals::{is_infinite, is_nan, with_sign};
use gridlift_ir::{Op, Type, Value, logic};
use gridlift_llvm::Opcode::LLVMCall;
use gridlift_llvm::{Block, Item};
use gridlift_maths::Function;

use super::library::{has_signature, may_set_errno};
use super::{Parts, Translator};

/// Whether a block calls a function that no device has.
pub(crate) fn needs_host(block: Block) -> bool {
    let calls = block
        .instructions()
        .into_iter()
        .filter(|item| item.is(LLVMCall));
    calls
        .filter_map(|call| Function::from_complex_name(&call.callee().name()))
        .any(|found| found.0.needs_host())
}

impl Translator<'_> {
    /// `arguments` and `results` have two reals for each complex number.
    pub(super) fn complex_call(
        &mut self,
        call: Item,
        name: &str,
        arguments: &[Value],
        results: &[Type],
    ) -> Option<Parts> {
        if let Some((function, precision)) = Function::from_complex_name(name) {
            let is_known = has_signature(function, precision, arguments, results);
            return is_known
                .then(|| self.maths_parts(function, arguments, results, may_set_errno(call)));
        }
        // The C library defines the modulus and the argument by these real functions.
        let (real_function, operands) = match (name, arguments, results) {
            ("__muldc3" | "__mulsc3", &[a, b, c, d], [_, _]) => return Some(product([a, b, c, d])),
            ("cabs" | "cabsf", &[real, imaginary], [_]) => ("hypot", [real, imaginary]),
            ("carg" | "cargf", &[real, imaginary], [_]) => ("atan2", [imaginary, real]),
            _ => return None,
        };
        let function = Function::from_name(real_function).expect("the table has it");
        let is_known = operands
            .iter()
            .all(|operand| operand.ty() == results[0] && operand.ty().is_float());
        is_known.then(|| self.maths_parts(function, &operands, results, may_set_errno(call)))
    }
}

/// `(a + bi)(c + di)` as C's annex G defines it: an infinite factor gives an infinite product, never two NaNs.
fn product(factors: [Value; 4]) -> Parts {
    let ty = factors[0].ty();
    let infinity = Value::float(ty, f64::INFINITY);
    let multiplied = |[a, b, c, d]: [Value; 4]| [a * c - b * d, a * d + b * c];
    let [a, b, c, d] = factors;
    let infinite = [
        is_infinite(a) | is_infinite(b),
        is_infinite(c) | is_infinite(d),
    ];
    let recovered = std::array::from_fn(|index| {
        let x = factors[index];
        let direction = with_sign(is_infinite(x).cast(Op::UIToF, ty), x);
        infinite[index / 2].select(direction, is_nan(x).select(with_sign(x.like(0), x), x))
    });
    let [real, imaginary] = multiplied(factors);
    let overflowed = logic::any([a * c, b * d, a * d, b * c].map(is_infinite));
    let recovers = is_nan(real) & is_nan(imaginary) & (infinite[0] | infinite[1] | overflowed);
    multiplied(recovered)
        .into_iter()
        .zip([real, imaginary])
        .map(|(better, plain)| recovers.select(infinity * better, plain))
        .collect()
}
