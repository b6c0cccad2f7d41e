//! Spells out the intrinsics that SPIR-V has no instruction for.

use gridlift_llvm::IntPredicate::*;
use gridlift_llvm::{Builder, Item, Linkage, Opcode, RealPredicate, Ty, TypeKind};

use crate::vendor::{Vendor, builtin_symbol};
use crate::{Error, Module};

/// These say something to the optimiser alone.
const HINTS: [&str; 6] = [
    "assume",
    "lifetime",
    "experimental",
    "donothing",
    "sideeffect",
    "prefetch",
];

/// Every direct call of an intrinsic, with the intrinsic's name after `llvm.`.
fn intrinsic_calls(module: Module) -> Vec<(Item, String)> {
    let named = |call: Item| {
        Some((
            call,
            call.called_function()?
                .name()
                .strip_prefix("llvm.")?
                .to_owned(),
        ))
    };
    module
        .definitions()
        .into_iter()
        .flat_map(Item::instructions)
        .filter_map(named)
        .collect()
}

/// Turns `memset`, `memcpy` and `memmove` into calls of loops over bytes, which are then inlined.
pub(super) fn block_operations(module: Module) -> Result<(), Error> {
    for (call, name) in intrinsic_calls(module)
        .into_iter()
        .filter(|(_, name)| name.starts_with("mem"))
    {
        let builder = Builder::before(call);
        let symbol = format!("gridlift.{name}");
        let to = call.operand(0);
        let from = call.operand(1);
        if module.function(&symbol).is_none() {
            let helper = module.parse_part(&symbol, &byte_loop(&symbol, to.ty(), from.ty()))?;
            helper.set_layout(&module.layout_text());
            module.link(helper)?;
        }
        let helper = module.function(&symbol).expect("it has been linked");
        helper.set_linkage(Linkage::LLVMInternalLinkage);
        builder.call_function(
            helper,
            &[
                to,
                from,
                builder.resize_unsigned(call.operand(2), module.integer_type(64)),
            ],
        );
        call.erase();
    }
    Ok(())
}

/// Goes downwards where going upwards could overwrite bytes that are yet to be read.
fn byte_loop(symbol: &str, to: Ty, from: Ty) -> String {
    let down = if to == from {
        format!("icmp ugt {to} %to, %from")
    } else {
        "or i1 false, false".to_owned()
    };
    let byte = match from.address_space() {
        Some(_) => format!(
            "%source = getelementptr i8, {from} %from, i64 %at\n%byte = load i8, {from} %source"
        ),
        None => "%byte = or i8 %from, 0".to_owned(),
    };
    format!(
        "define void @{symbol}({to} %to, {from} %from, i64 %length) {{
        entry:
          %down = {down}
          %empty = icmp eq i64 %length, 0
          br i1 %empty, label %done, label %step
        step:
          %count = phi i64 [ 0, %entry ], [ %next, %step ]
          %next = add i64 %count, 1
          %left = sub i64 %length, %next
          %at = select i1 %down, i64 %left, i64 %count
          {byte}
          %target = getelementptr i8, {to} %to, i64 %at
          store i8 %byte, {to} %target
          %last = icmp eq i64 %left, 0
          br i1 %last, label %done, label %step
        done:
          ret void
        }}"
    )
}

/// Runs after the optimiser, which would form the intrinsics again.
pub(super) fn intrinsics(module: Module) {
    for (call, name) in intrinsic_calls(module) {
        let words: Vec<_> = name.split('.').collect();
        if HINTS.contains(&words[0]) && call.users().is_empty() {
            call.erase();
        } else if call.operands().iter().all(|operand| {
            !matches!(
                operand.ty().kind(),
                TypeKind::Vector(_) | TypeKind::Int(65..)
            )
        }) && let Some(value) =
            expand(&Builder::before(call), &words, &call.arguments(), call.ty())
        {
            call.replace_by(value);
        }
    }
}

fn expand(b: &Builder, name: &[&str], arguments: &[Item], ty: Ty) -> Option<Item> {
    let pick = |predicate, x, y| b.select(b.compare(predicate, x, y), x, y);
    let order = |less, x, y| {
        b.sub(
            b.resize_unsigned(b.compare(less, y, x), ty),
            b.resize_unsigned(b.compare(less, x, y), ty),
        )
    };
    Some(match (name, arguments) {
        (["expect" | "canonicalize", ..], &[x, ..]) => x,
        (["fmuladd", ..], &[x, y, z]) => b.fadd(b.fmul(x, y), z),
        (["smin", ..], &[x, y]) => pick(LLVMIntSLT, x, y),
        (["smax", ..], &[x, y]) => pick(LLVMIntSGT, x, y),
        (["umin", ..], &[x, y]) => pick(LLVMIntULT, x, y),
        (["umax", ..], &[x, y]) => pick(LLVMIntUGT, x, y),
        (["abs", ..], &[x, _]) => pick(LLVMIntSGT, x, b.sub(ty.constant(0), x)),
        (["scmp", ..], &[x, y]) => order(LLVMIntSLT, x, y),
        (["ucmp", ..], &[x, y]) => order(LLVMIntULT, x, y),
        (["fshl", ..], &[high, low, count]) => funnel(b, [high, low], b.urem(count, width(ty))),
        (["fshr", ..], &[high, low, count]) => {
            let count = b.urem(count, width(ty));
            b.select(
                b.compare(LLVMIntEQ, count, ty.constant(0)),
                low,
                funnel(b, [high, low], b.sub(width(ty), count)),
            )
        }
        (["bswap", ..], &[x]) => reverse(b, x, 8),
        (["bitreverse", ..], &[x]) => reverse(b, x, 1),
        (["ctpop", ..], &[x]) => count_bits(b, "popcount", x),
        (["ctlz", ..], &[x, _]) => b.sub(
            count_bits(b, "clz", x),
            ty.constant(i64::from(word(ty).integer_bits()? - ty.integer_bits()?)),
        ),
        (["cttz", ..], &[x, _]) => count_bits(
            b,
            "popcount",
            b.and(b.sub(x, ty.constant(1)), b.xor(x, ty.constant(-1))),
        ),
        ([operation, "with", "overflow", ..], &[x, y]) => {
            b.structure(ty, &checked(b, operation, x, y)?)
        }
        ([operation @ ("uadd" | "usub" | "sadd" | "ssub"), "sat", ..], &[x, y]) => {
            let [wrapped, overflows] = checked(b, operation, x, y)?;
            let limit = match *operation {
                "uadd" => ty.constant(-1),
                "usub" => ty.constant(0),
                _ => b.xor(
                    b.ashr(x, b.sub(width(ty), ty.constant(1))),
                    ty.constant(greatest(ty)),
                ),
            };
            b.select(overflows, limit, wrapped)
        }
        (["fptosi", "sat", ..], &[x]) => saturate(
            b,
            Opcode::LLVMFPToSI,
            x,
            [!greatest(ty), greatest(ty)].map(|limit| ty.constant(limit)),
        ),
        (["fptoui", "sat", ..], &[x]) => saturate(
            b,
            Opcode::LLVMFPToUI,
            x,
            [0, -1].map(|limit| ty.constant(limit)),
        ),
        (["is", "fpclass", ..], &[x, classes]) => is_in_class(b, x, classes.unsigned()?)?,
        _ => return None,
    })
}

fn width(ty: Ty) -> Item {
    ty.constant(ty.integer_bits().expect("an integer type").into())
}

/// The greatest signed value.
fn greatest(ty: Ty) -> i64 {
    i64::MAX >> (64 - ty.integer_bits().expect("an integer type"))
}

/// The type in which a built-in function works on an integer of this type.
fn word(ty: Ty) -> Ty {
    ty.with_bits(if ty.integer_bits() > Some(32) { 64 } else { 32 })
}

fn builtin(b: &Builder, name: &str, arguments: &[Item]) -> Item {
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let symbol = builtin_symbol(
        name,
        &if types[0].integer_bits() == Some(64) {
            "m"
        } else {
            "j"
        }
        .repeat(types.len()),
    );
    b.call_function(
        b.module.declare_with(
            &symbol,
            types[0].function(&types),
            Vendor::Spir.function_convention(),
            &[],
        ),
        arguments,
    )
}

fn count_bits(b: &Builder, name: &str, x: Item) -> Item {
    b.resize_unsigned(
        builtin(b, name, &[b.resize_unsigned(x, word(x.ty()))]),
        x.ty(),
    )
}

/// The high half of two halves shifted left by less than their width.
fn funnel(b: &Builder, [high, low]: [Item; 2], count: Item) -> Item {
    let ty = high.ty();
    let one = high.ty().constant(1);
    b.or(
        b.shl(high, count),
        b.lshr(b.lshr(low, one), b.sub(b.sub(width(ty), one), count)),
    )
}

/// Reverses the order of an integer's fields of `size` bits.
fn reverse(b: &Builder, x: Item, size: i64) -> Item {
    let ty = x.ty();
    let bits = x.ty().integer_bits().map_or(0, i64::from);
    (0..bits / size).fold(ty.constant(0), |reversed, index| {
        let field = b.and(
            b.lshr(x, ty.constant(index * size)),
            ty.constant((1 << size) - 1),
        );
        b.or(
            reversed,
            b.shl(field, ty.constant(bits - size - index * size)),
        )
    })
}

/// The wrapped result, and whether it differs from the true one.
fn checked(b: &Builder, operation: &str, x: Item, y: Item) -> Option<[Item; 2]> {
    let ty = x.ty();
    let long = x.ty().with_bits(64);
    let negative = |value: Item| b.compare(LLVMIntSLT, value, ty.constant(0));
    let wrapped = match operation.get(1..)? {
        "add" => b.add(x, y),
        "sub" => b.sub(x, y),
        _ => b.mul(x, y),
    };
    let overflows = match operation {
        "uadd" => b.compare(LLVMIntULT, wrapped, x),
        "usub" => b.compare(LLVMIntULT, x, y),
        "sadd" => negative(b.and(b.xor(wrapped, x), b.xor(wrapped, y))),
        "ssub" => negative(b.and(b.xor(wrapped, x), b.xor(x, y))),
        "umul" => {
            let [x, y, kept] = [x, y, wrapped].map(|value| b.resize_unsigned(value, long));
            b.compare(
                LLVMIntNE,
                b.or(builtin(b, "u_mul_hi", &[x, y]), b.xor(b.mul(x, y), kept)),
                long.constant(0),
            )
        }
        "smul" => {
            let [x, y, kept] = [x, y, wrapped].map(|value| b.resize_signed(value, long));
            let high = b.xor(
                builtin(b, "s_mul_hi", &[x, y]),
                b.ashr(kept, long.constant(63)),
            );
            b.compare(
                LLVMIntNE,
                b.or(high, b.xor(b.mul(x, y), kept)),
                long.constant(0),
            )
        }
        _ => return None,
    };
    Some([wrapped, overflows])
}

/// Converts a real to an integer within limits. A NaN gives zero.
fn saturate(b: &Builder, conversion: Opcode, x: Item, [least, most]: [Item; 2]) -> Item {
    let x = if x.ty().kind() == TypeKind::Half {
        b.cast(Opcode::LLVMFPExt, x, b.module.float_type())
    } else {
        x
    };
    // The least value is a power of two or zero, and so is the first value past the greatest. Both are exact.
    let low = least.integer().unwrap_or(0) as f64;
    let past = (u128::from(most.unsigned().unwrap_or(0)) + 1) as f64;
    let below = b.compare_reals(RealPredicate::LLVMRealOLT, x, x.ty().real(low));
    let above = b.compare_reals(RealPredicate::LLVMRealOGE, x, x.ty().real(past));
    let outside = b.or(
        b.compare_reals(RealPredicate::LLVMRealULT, x, x.ty().real(low)),
        above,
    );
    let converted = b.cast(
        conversion,
        b.select(outside, x.ty().real(0.0), x),
        least.ty(),
    );
    b.select(above, most, b.select(below, least, converted))
}

/// The bits of `classes`, lowest first, stand for: signalling and quiet NaNs; negative infinity, normal, subnormal and
/// zero; then the same four positive, from zero up.
fn is_in_class(b: &Builder, x: Item, classes: u64) -> Option<Item> {
    let (bits, fraction) = match x.ty().kind() {
        TypeKind::Half => (16, 10),
        TypeKind::Float => (32, 23),
        TypeKind::Double => (64, 52),
        _ => return None,
    };
    let ty = b.module.integer_type(bits);
    let pattern = b.cast(Opcode::LLVMBitCast, x, ty);
    let size = b.and(pattern, ty.constant(greatest(ty)));
    let normal = 1 << fraction;
    let infinite = greatest(ty) >> fraction << fraction;
    let quiet = infinite + normal / 2;
    let between = |value, low: i64, high: i64| {
        b.compare(
            LLVMIntULE,
            b.sub(value, ty.constant(low)),
            ty.constant(high.wrapping_sub(low)),
        )
    };
    let positive = [
        (0, 0),
        (1, normal - 1),
        (normal, infinite - 1),
        (infinite, infinite),
    ];
    let negative = positive.map(|(low, high)| (low | !greatest(ty), high | !greatest(ty)));
    let nans = [(infinite + 1, quiet - 1), (quiet, greatest(ty))].map(|range| (size, range));
    let all = nans.into_iter().chain(
        negative
            .into_iter()
            .rev()
            .chain(positive)
            .map(|range| (pattern, range)),
    );
    let wanted = all.enumerate().filter(|(bit, _)| classes >> bit & 1 == 1);
    Some(
        wanted.fold(b.integer(1, 0), |any, (_, (value, (low, high)))| {
            b.or(any, between(value, low, high))
        }),
    )
}
