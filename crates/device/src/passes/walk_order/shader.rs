//! Reads an Intel compute shader or an OpenCL kernel for the choice of its walk.

use std::collections::HashSet;

use gridlift_llvm::{Item, Opcode};

use super::Order;
use super::intel::{Accesses, Shader};
use crate::analysis::launch::required_group;
use crate::vendor::{SHARED_SPACE, Vendor};
use crate::{Error, Module};

const INTRINSIC_PREFIX: &str = "llvm.genx.GenISA.";
const SIZE_VARIABLES: [&str; 3] = [
    "ThreadGroupSize_X",
    "ThreadGroupSize_Y",
    "ThreadGroupSize_Z",
];
/// The operands of `DCL.SystemValue` that ask for the local ID in x, y and z.
const LOCAL_ID_X: u64 = 17;
const ORDER_METADATA: &str = "intel_reqd_workgroup_walk_order";

/// `None` for a function that is not an entry point with a fixed group size.
pub(super) fn describe(module: Module, function: Item) -> Result<Option<Shader>, Error> {
    let required_order = required_order(function)?;
    if function.convention() == Vendor::Spir.kernel_convention() {
        let kernel = |sizes| Shader {
            sizes,
            emit_mask: 7,
            accesses: Accesses::default(),
            required_order,
        };
        return Ok(required_group(function)?.map(kernel));
    }
    let Some(sizes) =
        declared_sizes(module, function)?.filter(|_| function.direct_calls().is_empty())
    else {
        return Ok(None);
    };
    let mut shader = Shader {
        sizes,
        required_order,
        ..Shader::default()
    };
    let mut seen = HashSet::from([function]);
    let mut pending = vec![function];
    while let Some(function) = pending.pop() {
        for instruction in function.instructions() {
            count(&mut shader, instruction);
            pending.extend(
                instruction
                    .called_function()
                    .filter(|&callee| seen.insert(callee)),
            );
        }
    }
    Ok(Some(shader))
}

fn declared_sizes(module: Module, function: Item) -> Result<Option<[u64; 3]>, Error> {
    if SIZE_VARIABLES
        .iter()
        .all(|name| module.variable(name).is_none())
    {
        return Ok(None);
    }
    let mut sizes = [1; 3];
    for (size, name) in sizes.iter_mut().zip(SIZE_VARIABLES) {
        let Some(variable) = module.variable(name) else {
            continue;
        };
        let function = function.name();
        let bound = format!("@{name}");
        let value = variable
            .initial_value()
            .and_then(Item::integer)
            .filter(|&size| size > 0);
        *size = value.ok_or(Error::MalformedBound {
            function,
            bound,
            expected: "a positive integer",
        })? as u64;
    }
    Ok(Some(sizes))
}

/// Each item is a dimension's rank, 0 for the fastest. All zeros state no order, and z may be left out.
fn required_order(function: Item) -> Result<Option<Order>, Error> {
    let Some(items) = function.metadata(ORDER_METADATA) else {
        return Ok(None);
    };
    let mut ranks: Vec<_> = items.into_iter().map(|item| item?.unsigned()).collect();
    if ranks.iter().all(|&rank| rank == Some(0)) {
        return Ok(None);
    }
    if ranks.len() == 2 {
        ranks.push(Some(2));
    }
    let fits = |order: &Order| {
        ranks.len() == 3
            && order
                .axes()
                .into_iter()
                .zip(0..)
                .all(|(axis, rank)| ranks[axis] == Some(rank))
    };
    let function = function.name();
    let bound = format!("!{ORDER_METADATA}");
    let malformed = Error::MalformedBound {
        function,
        bound,
        expected: "0, 1 and 2 in some order",
    };
    Order::ALL.into_iter().find(fits).map(Some).ok_or(malformed)
}

fn count(shader: &mut Shader, instruction: Item) {
    let accesses = &mut shader.accesses;
    if let (Some(Opcode::LLVMLoad | Opcode::LLVMStore), Some((address, _))) =
        (instruction.opcode(), instruction.access())
    {
        let space = address.ty().address_space().unwrap_or(0);
        // Bits 16 to 20 of an address space hold a buffer's type plus one: 2 for a UAV, 3 for a resource.
        let is_buffer = matches!(space >> 16 & 0x1f, 2 | 3);
        accesses.untyped += u32::from(space == SHARED_SPACE || is_buffer);
        accesses.shared += u32::from(space == SHARED_SPACE);
        accesses.one_dimensional += u32::from(is_buffer);
    }
    let Some(symbol) = instruction.called_function().map(Item::name) else {
        return;
    };
    let Some(name) = symbol.strip_prefix(INTRINSIC_PREFIX) else {
        return;
    };
    let argument = |position: usize| instruction.arguments().get(position).copied();
    match name.split('.').next().unwrap_or(name) {
        "DCL" if name.starts_with("DCL.SystemValue") => {
            if let Some(axis @ 0..3) =
                argument(0).and_then(|which| which.unsigned()?.checked_sub(LOCAL_ID_X))
            {
                shader.emit_mask |= (2 << axis) - 1;
            }
        }
        "typedread" | "typedwrite" | "typedreadMS" | "typedwriteMS" => {
            accesses.typed += 1;
            accesses.two_dimensional += 1;
        }
        "ldstructured" => {
            accesses.untyped += 1;
            accesses.one_dimensional += 1;
        }
        "storestructured1" | "storestructured2" | "storestructured3" | "storestructured4" => {
            accesses.untyped += 1
        }
        "ldraw"
        | "ldraw_indexed"
        | "ldrawvector"
        | "ldrawvector_indexed"
        | "storeraw"
        | "storeraw_indexed"
        | "storerawvector"
        | "storerawvector_indexed" => accesses.one_dimensional += 1,
        other => {
            match v_coordinate(other).map(|position| argument(position).and_then(Item::unsigned)) {
                Some(Some(0)) => accesses.one_dimensional += 1,
                Some(_) => accesses.two_dimensional += 1,
                None => {}
            }
        }
    }
}

/// Which argument of a sampler message is the v coordinate. A bias, level, reference or gradient may come before it.
fn v_coordinate(message: &str) -> Option<usize> {
    let name = message.strip_suffix("ptr")?;
    let kind = if name == "ld" {
        ""
    } else {
        name.strip_prefix("sample")
            .or(name.strip_prefix("gather4"))?
    };
    let leading = kind
        .chars()
        .filter(|letter| matches!(letter, 'B' | 'L' | 'C'))
        .count();
    Some(1 + leading + if kind.contains('D') { 2 } else { 0 })
}
