//! Chooses and applies the walk of one of Gridlift's kernels.
//!
//! Their groups are one-dimensional, and they cut the local ID into fields themselves. Threads of a group are
//! interchangeable, so any permutation of that ID keeps the results; the one whose accesses coalesce best is applied.

use gridlift_llvm::{Builder, Item};

use super::addresses::Addresses;
use super::{Choice, Layout, Options, Order, Walk};
use crate::Module;
use crate::analysis::queries::{Query, is_barrier};

/// No device has a larger group.
const MOST_THREADS: u64 = 1024;

pub(super) fn run(
    module: Module,
    kernel: Item,
    threads: u64,
    lanes: u64,
    options: &Options,
) -> Choice {
    let ids = local_ids(kernel);
    let mut walk = Walk::PLAIN;
    let mut sizes = [threads, 1, 1];
    if !ids.is_empty()
        && threads <= MOST_THREADS
        && !kernel.instructions().into_iter().any(may_depend_on_lane)
    {
        let addresses = Addresses::of(module, kernel, &ids, threads);
        sizes = addresses.shape();
        let cost = |walk: Walk| {
            addresses.cost(
                &(0..lanes.min(threads))
                    .map(|lane| flat_id(walk, sizes, lane))
                    .collect::<Vec<_>>(),
            )
        };
        let tiled = [
            Walk {
                layout: Layout::TileY,
                order: Order::Yxz,
            },
            Walk {
                layout: Layout::QuadTile,
                order: Order::Xyz,
            },
        ];
        if sizes[0] < threads {
            let best = Order::ALL
                .map(Walk::linear)
                .into_iter()
                .chain(tiled)
                .min_by_key(|&walk| cost(walk));
            // The estimate is rough, and a change costs a few instructions, so it must save a quarter.
            walk = best
                .filter(|&best| 4 * cost(best) <= 3 * cost(walk))
                .unwrap_or(walk);
        }
        walk = Walk {
            layout: options.layout.unwrap_or(walk.layout),
            order: options.order.unwrap_or(walk.order),
        };
    }
    if (0..threads.min(MOST_THREADS)).any(|lane| flat_id(walk, sizes, lane) != lane) {
        for &call in ids.iter() {
            permute(call, walk, sizes);
        }
    }
    // The hardware only ever sees x, which it counts by itself.
    Choice {
        walk,
        emit_mask: u8::from(!ids.is_empty()),
        hardware_ids: options.capable && !ids.is_empty(),
    }
}

/// How well the first sub-group's accesses to global memory coalesce, in a line.
pub(super) fn traffic(module: Module, kernel: Item, threads: u64, lanes: u64) -> String {
    let threads = threads.min(MOST_THREADS);
    let first: Vec<_> = (0..lanes.min(threads)).collect();
    let [loads, stores] = Addresses::of(module, kernel, &local_ids(kernel), threads).waste(&first);
    format!(
        "{}: worst-load={loads:.1} worst-store={stores:.1}",
        kernel.name()
    )
}

fn local_ids(kernel: Item) -> Vec<Item> {
    kernel
        .instructions()
        .into_iter()
        .filter(|&call| reads_local_id(call))
        .collect()
}

fn reads_local_id(call: Item) -> bool {
    let vendors = ["llvm.nvvm.read.ptx.sreg.tid.x", "llvm.amdgcn.workitem.id.x"];
    Query::of(call)
        .is_some_and(|(query, axis)| query == Query::LocalId && axis.unsigned() == Some(0))
        || call
            .called_function()
            .is_some_and(|callee| vendors.contains(&&callee.name()[..]))
}

/// Whether an instruction may tell which hardware thread runs it, other than through the local ID.
fn may_depend_on_lane(instruction: Item) -> bool {
    let Some(called) = instruction.called() else {
        return false;
    };
    if let Some((query, axis)) = Query::of(instruction) {
        return query == Query::GlobalId || (query == Query::LocalId && !axis.is_constant());
    }
    if !called.is_function() || !called.is_declaration() {
        return true;
    }
    let name = called.name();
    let harmless = [
        "llvm.nvvm.read.ptx.sreg.ctaid.",
        "llvm.nvvm.barrier.cta.",
        "llvm.amdgcn.workgroup.id.",
        "llvm.amdgcn.s.barrier",
    ];
    let suspect = ["gridlift.", "llvm.nvvm.", "llvm.amdgcn."]
        .iter()
        .any(|prefix| name.starts_with(prefix))
        || name.contains("sub_group")
        || called.has_attribute("convergent");
    suspect
        && !(reads_local_id(instruction)
            || is_barrier(instruction)
            || harmless.iter().any(|prefix| name.starts_with(prefix)))
}

fn strides(sizes: [u64; 3]) -> [u64; 3] {
    [1, sizes[0], sizes[0] * sizes[1]]
}

fn flat_id(walk: Walk, sizes: [u64; 3], lane: u64) -> u64 {
    walk.local_id(sizes, lane)
        .into_iter()
        .zip(strides(sizes))
        .map(|(id, stride)| id * stride)
        .sum()
}

/// Replaces a read of the local ID by [`flat_id`] of it.
fn permute(call: Item, walk: Walk, sizes: [u64; 3]) {
    let builder = Builder::before(call);
    let lane = builder.duplicate(call);
    let constant = |value: u64| call.ty().constant(value as i64);
    let mut place = 1;
    let mut id = constant(0);
    for digit in walk
        .digits(sizes)
        .into_iter()
        .filter(|digit| digit.radix > 1)
    {
        let value = builder.urem(builder.udiv(lane, constant(place)), constant(digit.radix));
        id = builder.add(
            id,
            builder.mul(value, constant(digit.step * strides(sizes)[digit.axis])),
        );
        place *= digit.radix;
    }
    call.replace_by(id);
}
