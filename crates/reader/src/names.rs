//! The words for types, operations, memories and callees.

use gridlift_ir::{Callee, DeviceOperation, FloatOrder, Memory, Op, Tie, Type};
use gridlift_maths::Function;

const SCALARS: [Type; 8] = [
    Type::BOOL,
    Type::I8,
    Type::I16,
    Type::I32,
    Type::I64,
    Type::F32,
    Type::F64,
    Type::PTR,
];

pub fn ty(word: &str) -> Option<Type> {
    let (scalar, lanes) = word.split_once('x').unwrap_or((word, "1"));
    let scalar = SCALARS
        .into_iter()
        .find(|known| known.to_string() == scalar)?;
    Some(scalar.with_lanes(lanes.parse().ok().filter(|&lanes| lanes > 0)?))
}

pub fn operation(word: &str) -> Option<Op> {
    use Op::*;
    if word.starts_with("llvm.") {
        return Some(Intrinsic(word.to_owned().leak()));
    }
    let integer = [
        Add, Sub, Mul, SDiv, UDiv, SRem, URem, Shl, LShr, AShr, And, Or, Xor, SMin, SMax, UMin,
        UMax,
    ];
    let logical = [Eq, SLt, ULt, Not, Select, Any];
    let casts = [
        SExt, ZExt, Trunc, FResize, FromHalf, ToHalf, SIToF, UIToF, FToSI, FToUI, Bitcast,
    ];
    let others = [FDiv, FNeg, Offset, Opaque, Splat, Iota, ShiftIn, LocalId];
    let mut known = [&integer[..], &logical, &casts, &others].concat();
    for order in [FloatOrder::Strict, FloatOrder::Free] {
        known.extend([FAdd(order), FSub(order), FMul(order), Fma(order)]);
    }
    for tie in [Tie::First, Tie::Second, Tie::BySign] {
        known.extend([FMin(tie), FMax(tie)]);
    }
    known.extend((0..Op::FLOAT_TESTS.len() as u8).map(FCmp));
    if let Some(number) = word
        .rsplit_once('.')
        .and_then(|(_, number)| number.parse::<u8>().ok())
    {
        known.extend([
            Lane(number.into()),
            Interleave(number.into()),
            GroupId(number),
        ]);
    }
    known.into_iter().find(|op| op.to_string() == word)
}

pub fn memory(word: &str) -> Option<Memory> {
    match word {
        "host" => Some(Memory::Host),
        "private" => Some(Memory::Private),
        "shared" => Some(Memory::Shared),
        _ => word.strip_prefix("array")?.parse().ok().map(Memory::Array),
    }
}

/// `symbol` is the name that follows the word, without its `@`.
pub fn callee(word: &str, symbol: Option<&str>) -> Option<Callee> {
    let function = |name: &str| {
        Function::from_name(name).or_else(|| Some(Function::from_complex_name(name)?.0))
    };
    let parts: Vec<&str> = word.split('.').collect();
    Some(match (&parts[..], symbol) {
        (["free_registers"], None) => Callee::FreeRegisters,
        ([""], Some(name)) => Callee::Named(name.into()),
        (["allocate"], Some(name)) => Callee::Allocate(name.into()),
        (["fatal"], Some(name)) => Callee::Fatal(name.into()),
        (["maths"], Some(name)) => Callee::Maths(function(name)?),
        (["maths_with_errno"], Some(name)) => Callee::MathsWithErrno(function(name)?),
        (["fill"], None) => Callee::Fill,
        (["copy"], None) => Callee::Copy,
        (["free"], None) => Callee::Free,
        (["is_readable"], None) => Callee::IsReadable,
        (["pointer"], None) => Callee::Pointer,
        (_, None) => Callee::Device(device_operation(&parts)?),
        (_, Some(_)) => return None,
    })
}

fn device_operation(parts: &[&str]) -> Option<DeviceOperation> {
    Some(match *parts {
        ["multiply_tiles", rows, columns] => DeviceOperation::MultiplyTiles {
            rows: rows.parse().ok()?,
            columns: columns.parse().ok()?,
        },
        ["shuffle_down"] => DeviceOperation::ShuffleDown,
        ["start_copy", from, element, count] => DeviceOperation::StartCopy {
            from: memory(from)?,
            element: ty(element)?,
            count: count.parse().ok()?,
        },
        ["close_copies"] => DeviceOperation::CloseCopies,
        ["await_copies", open] => DeviceOperation::AwaitCopies {
            open: open.parse().ok()?,
        },
        _ => return None,
    })
}
