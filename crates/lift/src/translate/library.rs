//! The library functions whose meaning Gridlift knows.

use gridlift_ir::{Callee, Kind, Type, Value};
use gridlift_llvm::Item;
use gridlift_maths::{Function, Operand, Precision};

use super::remainders::Remainder;
use super::{Parts, Translator};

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
pub(crate) fn is_pure(function: Function) -> bool {
    let by_value =
        |operand: &Operand| matches!(operand, Operand::Real | Operand::Int | Operand::Long);
    function.parameters().iter().all(by_value)
        && function.result().is_some()
        && !function.writes_signgam()
}

/// Whether the program can tell what a call of the maths library leaves in `errno`.
pub(super) fn may_set_errno(call: Item) -> bool {
    [call, call.callee()]
        .iter()
        .all(|item| item.attribute("memory") != Some(0))
}

pub(super) fn has_signature(
    function: Function,
    precision: Precision,
    arguments: &[Value],
    results: &[Type],
) -> bool {
    let ty = |operand: &Operand| match (operand, precision) {
        (Operand::Real | Operand::Complex, Precision::Single) => Type::F32,
        (Operand::Real | Operand::Complex, Precision::Double) => Type::F64,
        (Operand::Int, _) => Type::I32,
        _ => Type::I64,
    };
    let scalars = |operand: &Operand| std::iter::repeat_n(ty(operand), operand.scalars());
    function
        .parameters()
        .iter()
        .flat_map(scalars)
        .eq(arguments.iter().map(|argument| argument.ty()))
        && function
            .result()
            .iter()
            .flat_map(scalars)
            .eq(results.iter().copied())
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
            let known = is_pure(function) && has_signature(function, precision, arguments, results);
            return known
                .then(|| vec![self.maths(function, arguments, results[0], may_set_errno(call))]);
        }
        if let (Some(kind), [_, _, _, _], [_]) = (Remainder::named(name), arguments, results) {
            return Some(vec![self.fortran_remainder(kind, name, arguments)]);
        }
        let callee = match (name, arguments, results) {
            ("malloc", [_], [Type::PTR]) | ("calloc", [_, _], [Type::PTR]) => {
                Callee::Allocate(name.into())
            }
            ("free", [_], []) => Callee::Free,
            ("_FortranAMoveAlloc", [_, _, _, _, _, _, _], [Type::I32]) => {
                return Some(self.fortran_move(name, arguments));
            }
            ("_FortranAAssign", [_, _, _, _], []) => {
                return Some(self.fortran_assignment(call, arguments));
            }
            _ if super::sections::FUNCTIONS.contains(&name) => {
                return self.section_call(call, name, arguments, results);
            }
            _ => return self.complex_call(call, name, arguments, results),
        };
        let results: Parts = results
            .iter()
            .map(|&ty| Value::variable(ty).named(&super::names::source_name(call)))
            .collect();
        self.push(
            true.into(),
            Kind::Call {
                callee,
                arguments: arguments.to_vec(),
                results: results.clone(),
            },
        );
        Some(results)
    }

    /// The calls behind `Vec` and `std::vector`. Their bodies may be at hand, but hold what no region can.
    pub(super) fn container_call(
        &mut self,
        callee: Item,
        arguments: &[Value],
        results: &[Type],
    ) -> Option<Parts> {
        let name = &callee.name();
        let is_rust = |function: &str| {
            name.starts_with("_R") && name.ends_with(&format!("___rdl_{function}"))
        };
        let suits_malloc = |alignment: Value| {
            alignment
                .bits()
                .is_some_and(|bytes| bytes <= MALLOC_ALIGNMENT)
        };
        // Rust's default allocator is the C library's.
        let (callee, arguments) = match (arguments, results) {
            (&[bytes, alignment], [Type::PTR]) if is_rust("alloc") && suits_malloc(alignment) => {
                (Callee::Allocate("malloc".into()), vec![bytes])
            }
            (&[bytes, alignment], [Type::PTR])
                if is_rust("alloc_zeroed") && suits_malloc(alignment) =>
            {
                (Callee::Allocate("calloc".into()), vec![bytes, 1.into()])
            }
            (&[block, _, _], []) if is_rust("dealloc") => (Callee::Free, vec![block]),
            (&[to, from], [Type::PTR]) if callee.is_linkable() => {
                return Some(self.vector_assignment(name, assigned_element(name)?, [to, from]));
            }
            _ => return None,
        };
        let results: Parts = results.iter().map(|&ty| Value::variable(ty)).collect();
        self.push(
            true.into(),
            Kind::Call {
                callee,
                arguments,
                results: results.clone(),
            },
        );
        Some(results)
    }

    /// Between vectors of one length, the assignment is a copy. A vector starts with its first and its end pointer.
    fn vector_assignment(&mut self, name: &str, element_bytes: i64, sides: [Value; 2]) -> Parts {
        let [to, from] = sides
            .map(|side| [0, 8].map(|field| self.read(true.into(), side.offset(field), Type::PTR)));
        let [room, bytes] = [to, from].map(|[first, end]| end.to_word() - first.to_word());
        let arguments = vec![to[0], from[0], bytes, element_bytes.into()];
        self.push(
            room.equals(bytes),
            Kind::Call {
                callee: Callee::Copy,
                arguments,
                results: Vec::new(),
            },
        );
        let callee = Callee::Named(name.into());
        let results = vec![Value::variable(Type::PTR)];
        self.push(
            !room.equals(bytes),
            Kind::Call {
                callee,
                arguments: sides.to_vec(),
                results,
            },
        );
        vec![sides[0]]
    }

    pub(super) fn maths(
        &mut self,
        function: Function,
        arguments: &[Value],
        ty: Type,
        may_set_errno: bool,
    ) -> Value {
        self.maths_parts(function, arguments, &[ty], may_set_errno)[0]
    }

    pub(super) fn maths_parts(
        &mut self,
        function: Function,
        arguments: &[Value],
        types: &[Type],
        may_set_errno: bool,
    ) -> Parts {
        let errors = function.errors();
        let sets_errno = may_set_errno && (errors.domain || errors.overflow || errors.underflow);
        let callee = if sets_errno {
            Callee::MathsWithErrno(function)
        } else {
            Callee::Maths(function)
        };
        let results: Parts = types.iter().map(|&ty| Value::variable(ty)).collect();
        self.push(
            true.into(),
            Kind::Call {
                callee,
                arguments: arguments.to_vec(),
                results: results.clone(),
            },
        );
        results
    }
}
