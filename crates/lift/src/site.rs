//! A region's place in its function: the ways in and out, and the values that cross them.

use std::collections::{BTreeSet, HashMap, HashSet};

use gridlift_ir::{Decline, Region, Slot, Value};
use gridlift_llvm::Opcode::LLVMPHI;
use gridlift_llvm::{Block, Diversion, Item, RawExit, RawField, RawMemo, RawWaiting};

use crate::LoopId;
use crate::block_owners::BlockOwners;
use crate::extent::{Departure, Extent};
use crate::flow::Flow;
use crate::fusion::OriginalCode;
use crate::translate::{self, Context};

/// A translated region, and what it takes to divert the function around the original.
pub struct Site {
    /// The translation.
    pub region: Region,
    /// The loop that each counter belongs to. A callee's loops have none.
    pub loops: HashMap<Value, LoopId>,
    /// Whether the user's flags let it round otherwise than the original loops.
    pub may_round_otherwise: bool,
    entry: Block,
    entry_is_header: bool,
    /// Those of the original loops.
    pub blocks: Vec<Block>,
    callees: Vec<Item>,
    pub(crate) inputs: Vec<RawField>,
    pub(crate) exits: Vec<RawExit>,
    pub(crate) memos: Vec<RawMemo>,
    pub(crate) waiting: Vec<RawWaiting>,
    opened: Vec<Item>,
}

impl Site {
    pub(crate) fn new(
        context: &Context,
        flow: &Flow,
        extent: &Extent,
        owners: &BlockOwners,
    ) -> Result<Self, Decline> {
        let departures = departures(flow, extent);
        let translated = translate::region(context, flow, (extent, owners), &departures)?;
        let mut record_bytes = 0;
        let mut allot =
            |value: Item, initial: bool, variables: Option<&[Value]>| -> Result<_, Decline> {
                let offset = record_bytes;
                record_bytes += (context.layout.size(value.ty()) + 7) / 8 * 8;
                let parts = context.parts(value.ty())?.into_iter().enumerate();
                let slots = parts.map(|(index, (ty, inner))| Slot {
                    variable: variables.map_or_else(|| Value::variable(ty), |known| known[index]),
                    offset: offset + inner,
                });
                Ok((
                    RawField {
                        value,
                        offset,
                        initial,
                    },
                    slots.collect::<Vec<_>>(),
                ))
            };
        let mut inputs = Vec::new();
        let mut input_slots = Vec::new();
        let mut exits = Vec::new();
        let mut outputs = Vec::new();
        for input in &translated.inputs {
            let (field, slots) = allot(input.item, input.initial, Some(&input.variables))?;
            inputs.push(field);
            input_slots.extend(slots);
        }
        for Departure { from, to, live } in &departures {
            let (fields, slots): (Vec<_>, Vec<_>) = live
                .iter()
                .map(|&v| allot(v, false, None))
                .collect::<Result<_, _>>()?;
            let successor = flow.successors[*from]
                .iter()
                .position(|next| next == to)
                .unwrap_or_default();
            exits.push(RawExit {
                from: flow.blocks[*from],
                successor,
                fields,
            });
            outputs.push(slots.concat());
        }
        Ok(Self {
            region: Region {
                inputs: input_slots,
                outputs,
                record_bytes,
                surroundings: Default::default(),
                body: translated.body,
                facts: translated.facts,
            },
            loops: translated.loops,
            may_round_otherwise: translated.may_round_otherwise,
            entry: flow.blocks[extent.entry],
            entry_is_header: extent.entry_is_header,
            blocks: extent
                .blocks
                .iter()
                .map(|&block| flow.blocks[block])
                .collect(),
            callees: translated.callees,
            inputs,
            exits,
            memos: Default::default(),
            waiting: Default::default(),
            opened: translated.opened,
        })
    }

    /// The code that must give the region's bits. There is none if the flags leave those open.
    pub fn exact_original(&self) -> Option<OriginalCode> {
        (!self.may_round_otherwise).then(|| OriginalCode {
            blocks: self.blocks.clone(),
            callees: self.callees.clone(),
        })
    }

    /// Whether its inputs are still to be had among these regions.
    pub fn suits(&self, owners: &BlockOwners) -> bool {
        !self
            .opened
            .iter()
            .any(|&instruction| owners.seals(instruction))
    }

    /// Inlines `enter` before the region. It takes the region's record, and returns 0 to run the original, or else one
    /// more than the number of the exit to take. `leave` is inlined at each exit of the original.
    ///
    /// A function's sites are diverted last first, so that later ones' inputs are still the values they were.
    pub fn divert(&self, enter: Item, leave: Item, runs_everywhere: bool) {
        let diversion = Diversion {
            entry: self.entry,
            entry_is_header: self.entry_is_header,
            blocks: &self.blocks,
            inputs: &self.inputs,
            exits: &self.exits,
            memos: &self.memos,
            waiting: &self.waiting,
            record_bytes: self.region.record_bytes,
            runs_everywhere,
        };
        diversion.apply(enter, leave);
    }
}

fn departures(flow: &Flow, extent: &Extent) -> Vec<Departure> {
    let mut found = Vec::new();
    let sources: BTreeSet<usize> = extent
        .blocks
        .iter()
        .copied()
        .chain([extent.entry])
        .collect();
    for &from in &sources {
        let targets: BTreeSet<_> = flow
            .ordinary_successors(from)
            .iter()
            .filter(|to| !extent.blocks.contains(to))
            .collect();
        found.extend(targets.into_iter().map(|&to| Departure {
            from,
            to,
            live: Vec::new(),
        }));
    }
    for value in extent
        .blocks
        .iter()
        .flat_map(|&block| flow.blocks[block].instructions())
    {
        let edges = live_edges(flow, extent, value);
        found
            .iter_mut()
            .filter(|exit| edges.contains(&(exit.from, exit.to)))
            .for_each(|exit| exit.live.push(value));
    }
    found
}

/// The edges outside the region along which `value` is still needed.
fn live_edges(flow: &Flow, extent: &Extent, value: Item) -> HashSet<(usize, usize)> {
    let into = |block: usize| {
        flow.predecessors[block]
            .iter()
            .map(move |&from| (from, block))
    };
    let mut pending = Vec::new();
    for user in value.users() {
        let Some(block) = flow
            .home(user)
            .filter(|block| !extent.blocks.contains(block))
        else {
            continue;
        };
        if user.is(LLVMPHI) {
            let ways = user
                .incoming()
                .into_iter()
                .filter(|&(_, incoming)| incoming == value);
            pending.extend(ways.filter_map(|(from, _)| Some((*flow.number.get(&from)?, block))));
        } else {
            pending.extend(into(block));
        }
    }
    let mut edges = HashSet::new();
    while let Some(edge) = pending.pop() {
        if edges.insert(edge) && !extent.blocks.contains(&edge.0) {
            pending.extend(into(edge.0));
        }
    }
    edges
}
