//! Calls: intrinsics, and functions whose bodies are at hand.

use std::collections::HashMap;
use std::mem;

use gridlift_ir::{Builder, Callee, Decline, Kind, Op, Type, Value};
use gridlift_llvm::Item;
use gridlift_maths::Function;

use super::arithmetic::float_order;
use super::refusals::unknown;
use super::{Parts, Translator, halves, odd_integers, unsupported};
use crate::flow::Flow;
use crate::rounding;

/// How deep calls are inlined.
const MOST_CALL_DEPTH: usize = 8;

/// Intrinsics that only inform the optimiser.
const HINTS: [&str; 6] = [
    "assume",
    "lifetime",
    "dbg",
    "experimental.noalias",
    "prefetch",
    "fake.use",
];

/// Intrinsics that every target computes to the same bits, from operands of the result's type.
const PORTABLE: [&str; 21] = [
    "llvm.sqrt",
    "llvm.fabs",
    "llvm.floor",
    "llvm.ceil",
    "llvm.trunc",
    "llvm.rint",
    "llvm.nearbyint",
    "llvm.round",
    "llvm.roundeven",
    "llvm.copysign",
    "llvm.minimum",
    "llvm.maximum",
    "llvm.ctpop",
    "llvm.bswap",
    "llvm.bitreverse",
    "llvm.fshl",
    "llvm.fshr",
    "llvm.sadd.sat",
    "llvm.ssub.sat",
    "llvm.ctlz",
    "llvm.cttz",
];

impl Translator<'_> {
    pub(super) fn call(&mut self, call: Item) -> Result<Parts, Decline> {
        let callee = call.callee();
        if !callee.is_function() || !call.calls_as_declared() {
            return Err(unknown(call));
        }
        let name = callee.name();
        if name
            .strip_prefix("llvm.")
            .is_some_and(|rest| HINTS.iter().any(|hint| rest.starts_with(hint)))
        {
            return Ok(Vec::new());
        }
        let types = self.context.types(call)?;
        let arguments = call
            .arguments()
            .into_iter()
            .map(|argument| self.value(argument))
            .collect::<Result<Vec<_>, _>>()?;
        if name.starts_with("llvm.") && odd_integers::are_used_by(call) {
            let parts = odd_integers::intrinsic(call, &name, &arguments);
            return parts.ok_or_else(|| unknown(call));
        }
        if name.starts_with("llvm.mem") {
            return self.bulk_memory(call, &name, &arguments.concat());
        }
        if name.contains(".with.overflow.") {
            return checked_arithmetic(&name, &arguments.concat()).ok_or_else(|| unknown(call));
        }
        if name.starts_with("llvm.") && !types.is_empty() && !arguments.is_empty() {
            let of_lane = |lane: usize| {
                arguments
                    .iter()
                    .map(|parts| parts[lane.min(parts.len() - 1)])
                    .collect::<Vec<_>>()
            };
            let translate = if halves::are_used_by(call) {
                Self::half_intrinsic
            } else {
                Self::intrinsic
            };
            let lanes = types
                .into_iter()
                .enumerate()
                .map(|(lane, ty)| translate(self, call, &name, ty, &of_lane(lane)));
            return lanes.collect::<Option<_>>().ok_or_else(|| unknown(call));
        }
        if let Some(parts) = self.container_call(callee, &arguments.concat(), &types) {
            return Ok(parts);
        }
        if callee.has_final_body() {
            return self.inline(call, arguments);
        }
        self.library_call(call, &name, &arguments.concat(), &types)
            .ok_or_else(|| unknown(call))
    }

    fn inline(&mut self, call: Item, arguments: Vec<Parts>) -> Result<Parts, Decline> {
        let callee = call.callee();
        let host = self.context.function;
        let parameters = callee.parameters();
        let alike = ["target-features", "target-cpu"]
            .iter()
            .all(|key| callee.text_attribute(key) == host.text_attribute(key));
        let recursive = callee == host
            || self.callers.contains(&callee)
            || self.callers.len() >= MOST_CALL_DEPTH;
        let copies = (0..parameters.len()).any(|index| callee.parameter_has(index, "byval"));
        let plain = alike && !recursive && !copies && parameters.len() == arguments.len();
        let flow = plain
            .then(|| Flow::of(callee))
            .flatten()
            .ok_or_else(|| unknown(call))?;
        // A region around the call could keep a nest from the plan that it has in its own file. An outer loop gives way to that.
        if callee.is_imported()
            && flow
                .loops
                .keys()
                .any(|&header| flow.parent[header].is_some())
        {
            return Err(unknown(call));
        }
        let bound: HashMap<_, _> = parameters.into_iter().zip(arguments).collect();
        let outer = mem::replace(&mut self.known, bound);
        self.callers.push(callee);
        if !self.output.callees.contains(&callee) {
            self.output.callees.push(callee);
        }
        let outer_arrays = mem::take(&mut self.automatic_arrays);
        let result = self.whole_function(&flow);
        self.free_automatic_arrays(outer_arrays);
        self.callers.pop();
        self.known = outer;
        let returns = self.context.types(call)?.len();
        result.and_then(|parts| {
            if parts.len() == returns {
                Ok(parts)
            } else {
                Err(unknown(call))
            }
        })
    }

    fn bulk_memory(
        &mut self,
        call: Item,
        name: &str,
        arguments: &[Value],
    ) -> Result<Parts, Decline> {
        let &[to, from, bytes, volatile] = arguments else {
            return Err(unknown(call));
        };
        let (callee, align) = match name.split('.').nth(1) {
            _ if !volatile.is_false() || name.contains("pattern") => {
                return Err(unsupported("a volatile copy", call));
            }
            Some("memset") => (Callee::Fill, call.argument_alignment(0)),
            _ => (
                Callee::Copy,
                call.argument_alignment(0).min(call.argument_alignment(1)),
            ),
        };
        let arguments = vec![to, from, bytes.to_word(), (align as i64).into()];
        self.push(
            true.into(),
            Kind::Call {
                callee,
                arguments,
                results: Vec::new(),
            },
        );
        Ok(Vec::new())
    }

    /// As [`integer_power`], with a loop over the exponent's bits.
    fn variable_power(&mut self, base: Value, exponent: Value) -> Value {
        let mut b = Builder::default();
        let one = Value::float(base.ty(), 1.0);
        let product = b.fold(
            i64::from(exponent.ty().bits()),
            &[one, base, exponent.abs()],
            |_, _, state| {
                let product = state[0];
                let square = state[1];
                let bits = state[2];
                vec![
                    (bits & 1).equals(0).select(product, product * square),
                    square * square,
                    bits / 2,
                ]
            },
        )[0];
        b.last_loop().repeat = !b.last_loop().carried[2].next.equals(0);
        b.finish()
            .into_iter()
            .for_each(|stmt| self.push(true.into(), stmt.kind));
        exponent.less(0).select(one / product, product)
    }

    pub(super) fn intrinsic(
        &mut self,
        call: Item,
        name: &str,
        ty: Type,
        operands: &[Value],
    ) -> Option<Value> {
        let is_named = |stem: &str| {
            name.strip_prefix(stem)
                .is_some_and(|rest| rest.starts_with('.'))
        };
        if let Some(stem) = PORTABLE.into_iter().find(|stem| is_named(stem)) {
            let operands: Vec<_> = operands
                .iter()
                .copied()
                .filter(|operand| operand.ty() == ty)
                .collect();
            return Some(Value::apply(Op::Intrinsic(stem), ty, &operands));
        }
        let a = operands[0];
        let b = operands.get(1).copied();
        let order = float_order(call);
        Some(match name.split('.').nth(1)? {
            "fmuladd" if !self.context.fuses => a
                .binary(Op::FMul(order), b?)
                .binary(Op::FAdd(order), operands[2]),
            "fmuladd" | "fma" => Value::apply(Op::Fma(order), ty, operands),
            "minnum" if let Some(tie) = rounding::tie(self.context.function, call) => {
                a.binary(Op::FMin(tie), b?)
            }
            "maxnum" if let Some(tie) = rounding::tie(self.context.function, call) => {
                a.binary(Op::FMax(tie), b?)
            }
            "smin" => a.min(b?),
            "smax" => a.max(b?),
            "umin" => a.binary(Op::UMin, b?),
            "umax" => a.binary(Op::UMax, b?),
            "abs" => a.abs(),
            "usub" if is_named("llvm.usub.sat") => a.binary(Op::UMax, b?) - b?,
            "uadd" if is_named("llvm.uadd.sat") => a.binary(Op::UMin, !b?) + b?,
            "scmp" => a
                .less(b?)
                .select(Value::constant(ty, -1), b?.less(a).cast(Op::ZExt, ty)),
            "ucmp" => a.binary(Op::ULt, b?).select(
                Value::constant(ty, -1),
                b?.binary(Op::ULt, a).cast(Op::ZExt, ty),
            ),
            "expect" => a,
            "powi" => match b?.signed() {
                Some(exponent) => integer_power(a, exponent),
                None => self.variable_power(a, b?),
            },
            "fptosi" | "fptoui" => saturated(a, ty, name.contains("fptosi")),
            "is" if is_named("llvm.is.fpclass") => is_of_class(a, b?.bits()?),
            _ => {
                let function = Function::from_intrinsic(name)
                    .filter(|&function| super::library::is_pure(function))?;
                self.maths(function, operands, ty, false)
            }
        })
    }
}

fn checked_arithmetic(name: &str, operands: &[Value]) -> Option<Parts> {
    let &[a, b] = operands else { return None };
    let (result, overflows) = match name.split('.').nth(1)? {
        "uadd" => (a + b, (a + b).binary(Op::ULt, a)),
        "usub" => (a - b, a.binary(Op::ULt, b)),
        "umul" => (a * b, !a.equals(0) & !(a * b / a).equals(b)),
        "sadd" => (
            a + b,
            ((a + b).binary(Op::Xor, a) & (a + b).binary(Op::Xor, b)).less(0),
        ),
        "ssub" => (
            a - b,
            (a.binary(Op::Xor, b) & (a - b).binary(Op::Xor, a)).less(0),
        ),
        "smul" => {
            let undone = !a.equals(0) & !(a * b).binary(Op::SDiv, a).equals(b);
            (
                a * b,
                a.equals(-1)
                    .select(b.equals(a.ty().signed_range().0), undone),
            )
        }
        _ => return None,
    };
    Some(vec![result, overflows])
}

/// Multiplies the squares that the exponent's bits select, lowest first, as the host's code does.
fn integer_power(base: Value, exponent: i64) -> Value {
    let one = Value::float(base.ty(), 1.0);
    let squares = std::iter::successors(Some(base), |&square| Some(square * square));
    let bits = exponent.unsigned_abs();
    let selected = (0..64 - bits.leading_zeros())
        .zip(squares)
        .filter(|(bit, _)| bits >> bit & 1 == 1);
    let product = selected
        .map(|(_, square)| square)
        .reduce(|product, square| product * square)
        .unwrap_or(one);
    if exponent < 0 { one / product } else { product }
}

/// The conversion of Rust's `as`: out of range gives the nearest end, and a NaN gives 0.
fn saturated(real: Value, ty: Type, signed: bool) -> Value {
    let (least, greatest) = if signed { ty.signed_range() } else { (0, -1) };
    let beyond = Value::float(real.ty(), 2_f64.powi(ty.bits() as i32 - i32::from(signed)));
    let plain = real.cast(if signed { Op::FToSI } else { Op::FToUI }, ty);
    let clamped = real.less(least).select(
        plain.like(least),
        beyond.at_most(real).select(plain.like(greatest), plain),
    );
    real.binary(Op::FCmp(Op::UNORDERED), real)
        .select(plain.like(0), clamped)
}

/// LLVM's classes are, from bit 0: two kinds of NaN, then from negative to positive infinity.
fn is_of_class(real: Value, classes: u64) -> Value {
    let bits = real.to_word();
    let width = i64::from(real.ty().bits());
    let fraction_bits = if width == 32 { 23 } else { 52 };
    let infinity = Value::float(real.ty(), f64::INFINITY).to_word();
    let magnitude = bits & (i64::MAX >> (64 - width));
    let negative = bits.binary(Op::LShr, width - 1).equals(1);
    let zero = magnitude.equals(0);
    let tiny = magnitude.less(1 << fraction_bits);
    let nan = infinity.less(magnitude);
    let quiet = !(bits & (1 << (fraction_bits - 1))).equals(0);
    let sizes = [
        magnitude.equals(infinity),
        !tiny & magnitude.less(infinity),
        tiny & !zero,
        zero,
    ];
    let below = sizes.map(|size| size & negative);
    let above = sizes.map(|size| size & !negative);
    let tests = [nan & !quiet, nan & quiet]
        .into_iter()
        .chain(below)
        .chain(above.into_iter().rev());
    gridlift_ir::logic::any(
        tests
            .enumerate()
            .filter(|(bit, _)| classes >> bit & 1 == 1)
            .map(|(_, test)| test),
    )
}
