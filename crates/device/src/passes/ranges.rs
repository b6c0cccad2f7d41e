//! `ranges`: bounds every position register from the launch bounds of the kernels that reach it.
//!
//! A call gets a `range` attribute only if that says more than the declaration and the call already do.

use std::ops::Range;

use gridlift_llvm::Item;

use super::ids::PACKET_GROUP_SIZE;
use crate::analysis::launch::{Extent, Launch, launches};
use crate::analysis::pointers;
use crate::analysis::queries::Query;
use crate::vendor::{AXES, Vendor};
use crate::{Error, Module};

const NVIDIA_GROUP_LIMITS: [u64; 3] = [1024, 1024, 64];
const NVIDIA_GRID_LIMITS: [u64; 3] = [(1 << 31) - 1, 65535, 65535];
const AMD_GROUP_LIMIT: u64 = 1024;
const WORD_LIMIT: u64 = u32::MAX as u64;

pub(crate) fn run(module: Module) -> Result<(), Error> {
    let vendor = Vendor::required(module, "ranges")?;
    let launches = launches(module)?;
    for function in module.definitions() {
        let Some(launch) = launches
            .get(&function)
            .filter(|&launch| *launch != Launch::ANY)
        else {
            continue;
        };
        for call in function.instructions() {
            let Some(name) = call.called_function().map(Item::name) else {
                continue;
            };
            if name == "llvm.amdgcn.dispatch.ptr" {
                bound_packet_sizes(module, call, launch);
            }
            let values = |launch: &Launch| match vendor {
                Vendor::Nvidia => {
                    nvidia_register(name.strip_prefix("llvm.nvvm.read.ptx.sreg.")?, launch)
                }
                Vendor::Amd => amd_register(name.strip_prefix("llvm.amdgcn.")?, launch),
                Vendor::Spir => opencl_query(call, launch),
            };
            if let (Some(bound), Some(hardware)) = (values(launch), values(&Launch::ANY))
                && bound != hardware
            {
                narrow_call(call, bound, hardware);
            }
        }
    }
    Ok(())
}

fn ids_below(size: Extent) -> Range<u64> {
    0..size.most
}

fn sizes_within(size: Extent) -> Range<u64> {
    size.least..size.most + 1
}

fn split_axis(register: &str) -> Option<(&str, usize)> {
    let (name, axis) = register.rsplit_once('.')?;
    Some((name, AXES.iter().position(|&known| known == axis)?))
}

fn nvidia_register(register: &str, launch: &Launch) -> Option<Range<u64>> {
    let rank = launch.cluster_rank.at_most(WORD_LIMIT);
    let (name, axis) = match register {
        "cluster.ctarank" => return Some(ids_below(rank)),
        "cluster.nctarank" => return Some(sizes_within(rank)),
        _ => split_axis(register)?,
    };
    let limit = NVIDIA_GRID_LIMITS[axis];
    let group = launch.group[axis].at_most(NVIDIA_GROUP_LIMITS[axis]);
    let cluster = launch.cluster[axis].at_most(limit);
    // A grid holds a whole number of clusters.
    let clusters = Extent {
        least: 1,
        most: limit / cluster.least,
    };
    let grid = Extent {
        least: cluster.least,
        most: clusters.most.saturating_mul(cluster.most).min(limit),
    };
    Some(match name {
        "tid" => ids_below(group),
        "ntid" => sizes_within(group),
        "ctaid" => ids_below(grid),
        "nctaid" => sizes_within(grid),
        "clusterid" => ids_below(clusters),
        "nclusterid" => sizes_within(clusters),
        "cluster.ctaid" => ids_below(cluster),
        "cluster.nctaid" => sizes_within(cluster),
        _ => return None,
    })
}

fn amd_register(register: &str, launch: &Launch) -> Option<Range<u64>> {
    match split_axis(register)? {
        ("workitem.id", axis) => Some(ids_below(launch.group[axis].at_most(AMD_GROUP_LIMIT))),
        ("workgroup.id", axis) => Some(ids_below(launch.grid[axis].at_most(WORD_LIMIT))),
        _ => None,
    }
}

fn opencl_query(call: Item, launch: &Launch) -> Option<Range<u64>> {
    let (query, dimension) =
        Query::of(call).filter(|_| matches!(call.ty().integer_bits(), Some(32 | 64)))?;
    let size = launch
        .group
        .get(usize::try_from(dimension.unsigned()?).ok()?)?
        .at_most(WORD_LIMIT);
    match query {
        Query::LocalId => Some(ids_below(size)),
        Query::LocalSize => Some(1..size.most + 1),
        Query::FullSize => Some(sizes_within(size)),
        _ => None,
    }
}

fn narrow_call(call: Item, bound: Range<u64>, hardware: Range<u64>) {
    let bits = call.ty().integer_bits().unwrap_or(64);
    let stated = |range| {
        let attribute: Vec<_> = call.range_attribute().into_iter().collect();
        within(within(range, &attribute, bits), &range_metadata(call), bits)
    };
    let narrowed = stated(bound);
    let declared = if call.called_function().is_some_and(Item::declares_range) {
        hardware
    } else {
        0..u64::MAX
    };
    if narrowed != stated(declared) {
        call.set_range_attribute(narrowed.start, narrowed.end & mask(bits));
    }
}

/// An AMD kernel reads its group's size from the dispatch packet, not from a register.
fn bound_packet_sizes(module: Module, packet: Item, launch: &Launch) {
    let reach = pointers::follow(module, packet);
    for (load, bytes) in reach
        .accesses
        .iter()
        .filter(|(load, _)| !reach.merges && load.ty().integer_bits() == Some(16))
    {
        let Some(axis) = (0..3).find(|axis| bytes.start == PACKET_GROUP_SIZE + 2 * axis) else {
            continue;
        };
        let size = launch.group[axis as usize];
        if size.most <= AMD_GROUP_LIMIT {
            let stated = range_metadata(*load);
            let narrowed = within(sizes_within(size), &stated, 16);
            if !narrowed.is_empty() && stated.len() <= 1 {
                load.set_metadata(
                    "range",
                    &[narrowed.start, narrowed.end].map(|end| load.ty().constant(end as i64)),
                );
            }
        }
    }
}

fn range_metadata(instruction: Item) -> Vec<(i64, i64)> {
    let items = instruction.metadata("range").unwrap_or_default();
    let ends: Vec<_> = items
        .into_iter()
        .filter_map(|item| item?.integer())
        .collect();
    ends.chunks_exact(2)
        .map(|pair| (pair[0], pair[1]))
        .collect()
}

fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

/// The least range that holds the values of `range` which lie in any of LLVM's `pieces`. Those may wrap around, and no
/// pieces means no constraint. The empty range is `0..0`.
fn within(range: Range<u64>, pieces: &[(i64, i64)], bits: u32) -> Range<u64> {
    if pieces.is_empty() {
        return range;
    }
    let unwrapped = pieces.iter().flat_map(|&(low, high)| {
        let low = low as u64 & mask(bits);
        let high = high as u64 & mask(bits);
        if low <= high {
            [low..high, 0..0]
        } else {
            [0..high, low..u64::MAX]
        }
    });
    let parts = unwrapped.map(|piece| piece.start.max(range.start)..piece.end.min(range.end));
    parts
        .filter(|part| !part.is_empty())
        .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        .unwrap_or(0..0)
}
