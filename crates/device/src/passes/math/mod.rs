//! `math`: turns C's maths functions, LLVM's maths intrinsics and `frem` into a device's own.

mod exact;
mod library;

use std::fmt;

use gridlift_llvm::{Builder, Item, Opcode, Ty, TypeKind};
use gridlift_maths::{Function, Operand, Precision, is_long_double_name};
pub(crate) use library::Library;
use library::{Lowering, is_native};

use crate::vendor::Vendor;
use crate::{Error, Module};

/// A call that was left as it is, because it works in `long double`.
#[derive(PartialEq)]
pub(crate) struct Declined {
    pub function: String,
    symbol: String,
}

impl Declined {
    pub fn reason(&self) -> String {
        format!(
            "'{}' computes in long double, which no GPU has; use double",
            self.symbol
        )
    }
}

impl fmt::Display for Declined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: declined: {}", self.function, self.reason())
    }
}

/// Without a library, takes the vendor's own.
pub(crate) fn run(module: Module, library: Option<Library>) -> Result<Vec<Declined>, Error> {
    let vendor = Vendor::required(module, "math")?;
    let library = library.unwrap_or(match vendor {
        Vendor::Nvidia => Library::Libdevice,
        Vendor::Amd => Library::Ocml,
        Vendor::Spir => Library::OpenCl,
    });
    let mut declined = Vec::new();
    let mut replaced = Vec::new();
    for instruction in module
        .definitions()
        .into_iter()
        .flat_map(Item::instructions)
    {
        let callee = instruction
            .called_function()
            .filter(|_| instruction.opcode() == Some(Opcode::LLVMCall));
        let (symbol, arguments) = match callee {
            Some(callee) if callee.is_declaration() => (callee.name(), instruction.arguments()),
            None if instruction.opcode() == Some(Opcode::LLVMFRem) => {
                ("frem".to_owned(), instruction.operands())
            }
            _ => continue,
        };
        let Some(first) = arguments
            .first()
            .map(|argument| argument.ty().scalar().kind())
        else {
            continue;
        };
        let builtin = if callee.is_some() {
            Function::from_intrinsic(&symbol)
        } else {
            Function::from_name("fmod")
        };
        let lowering = || Lowering {
            builder: Builder::before(instruction),
            vendor,
            library,
        };
        if is_long_double_name(&symbol) || (builtin.is_some() && first == TypeKind::LongDouble) {
            let new = Declined {
                function: instruction.parent().function().name(),
                symbol,
            };
            if !declined.contains(&new) {
                declined.push(new);
            }
        } else if let Some(function) = builtin.filter(|&function| !is_native(function)) {
            if matches!(first, TypeKind::Half | TypeKind::Float | TypeKind::Double) {
                instruction.replace_by(lower_builtin(
                    &lowering(),
                    function,
                    &arguments,
                    instruction.ty(),
                ));
                replaced.extend(callee);
            }
        } else if let Some((function, precision)) = Function::from_c_name(&symbol)
            && has_c_signature(instruction, function, precision)
        {
            lower_c_call(&lowering(), function, instruction);
            replaced.extend(callee);
        }
    }
    super::erase_unused(replaced);
    exact::link(module)?;
    Ok(declined)
}

/// A function of the user's may share a name with one of C's.
fn has_c_signature(call: Item, function: Function, precision: Precision) -> bool {
    let real = if precision == Precision::Single {
        TypeKind::Float
    } else {
        TypeKind::Double
    };
    let fits = |operand: Operand, value: Item| match (operand, value.ty().kind()) {
        (Operand::Real, kind) => kind == real,
        (Operand::Int, TypeKind::Int(32)) | (Operand::Long, TypeKind::Int(32 | 64)) => true,
        (Operand::RealPointer | Operand::IntPointer, kind) => matches!(kind, TypeKind::Pointer(_)),
        _ => false,
    };
    let arguments = call.arguments();
    function
        .result()
        .map_or(call.ty().kind() == TypeKind::Void, |result| {
            fits(result, call)
        })
        && arguments.len() == function.parameters().len()
        && function
            .parameters()
            .iter()
            .zip(arguments)
            .all(|(&operand, argument)| fits(operand, argument))
}

fn lower_c_call(lowering: &Lowering, function: Function, call: Item) {
    let (pointers, inputs): (Vec<_>, Vec<_>) = call
        .arguments()
        .into_iter()
        .partition(|a| a.ty().address_space().is_some());
    let mut results = lowering.compute(function, &inputs).into_iter();
    let returned = function.result().and_then(|_| results.next());
    results
        .zip(pointers)
        .for_each(|(value, pointer)| _ = lowering.builder.store_typed(value, pointer));
    match returned {
        Some(value) => call.replace_by(convert(&lowering.builder, value, call.ty())),
        None => call.erase(),
    }
}

/// An intrinsic may work on vectors, on half precision and on any width of integer.
fn lower_builtin(lowering: &Lowering, function: Function, arguments: &[Item], ty: Ty) -> Item {
    let builder = &lowering.builder;
    let types = if ty.kind() == TypeKind::Struct {
        ty.members()
    } else {
        vec![ty]
    };
    let results = if let TypeKind::Vector(length) = arguments[0].ty().kind() {
        let lane = |index| {
            let element = |&a: &Item| {
                if a.ty() == a.ty().scalar() {
                    a
                } else {
                    builder.extract(a, index)
                }
            };
            lower_scalars(
                lowering,
                function,
                &arguments.iter().map(element).collect::<Vec<_>>(),
                &types,
            )
        };
        let lanes: Vec<_> = (0..length as usize).map(lane).collect();
        let gather = |result: usize| {
            builder.pack(&lanes.iter().map(|lane| lane[result]).collect::<Vec<_>>())
        };
        (0..types.len()).map(gather).collect()
    } else {
        lower_scalars(lowering, function, arguments, &types)
    };
    if ty.kind() == TypeKind::Struct {
        builder.structure(ty, &results)
    } else {
        results[0]
    }
}

fn lower_scalars(
    lowering: &Lowering,
    function: Function,
    arguments: &[Item],
    types: &[Ty],
) -> Vec<Item> {
    let builder = &lowering.builder;
    let module = lowering.builder.module;
    let long_scale = function.name() == "ldexp" && arguments[1].ty().integer_bits() > Some(32);
    let function = if long_scale {
        Function::from_name("scalbln").expect("it is listed")
    } else {
        function
    };
    let widen = |&argument: &Item| match argument.ty().kind() {
        TypeKind::Half => builder.cast(Opcode::LLVMFPExt, argument, module.float_type()),
        TypeKind::Int(_) if !long_scale => builder.resize_signed(argument, module.integer_type(32)),
        _ => argument,
    };
    let results = lowering.compute(function, &arguments.iter().map(widen).collect::<Vec<_>>());
    results
        .into_iter()
        .zip(types)
        .map(|(value, ty)| convert(builder, value, ty.scalar()))
        .collect()
}

fn convert(builder: &Builder, value: Item, ty: Ty) -> Item {
    if ty.integer_bits().is_some() {
        builder.resize_signed(value, ty)
    } else {
        builder.cast(Opcode::LLVMFPTrunc, value, ty)
    }
}
