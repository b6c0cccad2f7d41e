//! The library functions whose meaning Gridlift knows.

use gridlift_ir::{Callee, Kind, Op, Type, Value, logic};
use gridlift_maths::{Function, Operand, Precision};

use super::{Parts, Translator};
use crate::llvm::Item;

pub(super) const MALLOC_ALIGNMENT: u64 = 16;

/// The size of an element, if this is the symbol of libstdc++'s `operator=` for a `vector` of numbers.
fn assigned_element(symbol: &str) -> Option<i64> {
    let sizes = [("cah", 1), ("st", 2), ("ijf", 4), ("lmxyd", 8)];
    let is_of = |code: char| symbol == format!("_ZNSt6vectorI{code}SaI{code}EEaSERKS1_");
    sizes
        .into_iter()
        .find(|(codes, _)| symbol.starts_with("_ZNSt6vector") && codes.chars().any(is_of))
        .map(|size| size.1)
}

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
            ("_FortranAMoveAlloc", [_, _, _, _, _, _, _], [Type::I32]) => {
                return Some(self.fortran_move(name, arguments));
            }
            ("_FortranAAssign", [_, _, _, _], []) => return Some(self.fortran_assignment(call, arguments)),
            _ => return None,
        };
        let results: Parts =
            results.iter().map(|&ty| Value::variable(ty).named(&super::names::source_name(call))).collect();
        self.push(true.into(), Kind::Call { callee, arguments: arguments.to_vec(), results: results.clone() });
        Some(results)
    }

    /// The calls behind `Vec` and `std::vector`. Their bodies may be at hand, but hold what no region can.
    pub(super) fn container_call(&mut self, callee: Item, arguments: &[Value], results: &[Type]) -> Option<Parts> {
        let name = &callee.name();
        let is_rust = |function: &str| name.starts_with("_R") && name.ends_with(&format!("___rdl_{function}"));
        let suits_malloc = |alignment: Value| alignment.bits().is_some_and(|bytes| bytes <= MALLOC_ALIGNMENT);
        // Rust's default allocator is the C library's.
        let (callee, arguments) = match (arguments, results) {
            (&[bytes, alignment], [Type::PTR]) if is_rust("alloc") && suits_malloc(alignment) => {
                (Callee::Allocate("malloc".into()), vec![bytes])
            }
            (&[bytes, alignment], [Type::PTR]) if is_rust("alloc_zeroed") && suits_malloc(alignment) => {
                (Callee::Allocate("calloc".into()), vec![bytes, 1.into()])
            }
            (&[block, _, _], []) if is_rust("dealloc") => (Callee::Free, vec![block]),
            (&[to, from], [Type::PTR]) if callee.is_linkable() => {
                return Some(self.vector_assignment(name, assigned_element(name)?, [to, from]));
            }
            _ => return None,
        };
        let results: Parts = results.iter().map(|&ty| Value::variable(ty)).collect();
        self.push(true.into(), Kind::Call { callee, arguments, results: results.clone() });
        Some(results)
    }

    /// Between vectors of one length, the assignment is a copy. A vector starts with its first and its end pointer.
    fn vector_assignment(&mut self, name: &str, element_bytes: i64, sides: [Value; 2]) -> Parts {
        let [to, from] = sides.map(|side| [0, 8].map(|field| self.read(true.into(), side.offset(field), Type::PTR)));
        let [room, bytes] = [to, from].map(|[first, end]| end.to_word() - first.to_word());
        let arguments = vec![to[0], from[0], bytes, element_bytes.into()];
        self.push(room.equals(bytes), Kind::Call { callee: Callee::Copy, arguments, results: Vec::new() });
        let (callee, results) = (Callee::Named(name.into()), vec![Value::variable(Type::PTR)]);
        self.push(!room.equals(bytes), Kind::Call { callee, arguments: sides.to_vec(), results });
        vec![sides[0]]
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
