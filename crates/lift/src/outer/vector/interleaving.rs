//! Finds the memory in which the lanes keep their copies of each element side by side.
//!
//! Element `i` of lane `l` then lies at `i * LANES + l`, so one vector load fetches it for all lanes. That needs all
//! accesses to have one size. Scratch must allow it. A local array that does not gets a separate copy for each lane.

use std::collections::{HashMap, HashSet};

use gridlift_ir::{Cause, Decline};
use gridlift_llvm::Item;
use gridlift_llvm::Opcode::*;
use gridlift_summary::LoopId;

use super::operations;
use crate::outer::Body;
use crate::outer::accesses::{self, Length};
use crate::outer::arrays::Arrays;
use crate::outer::roots::{self, Source};

/// Memory that is only filled and copied goes in elements of at most this size.
const LARGEST_ELEMENT_BYTES: u32 = 8;

/// Interleaved memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    /// Scratch, by the number of its shift.
    Scratch(usize),
    /// A variable or an allocation of one iteration.
    Local(Item),
}

/// An operand that is an address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Operand {
    instruction: Item,
    position: u32,
}

pub struct Interleaving {
    homes: HashMap<Operand, Home>,
    element_bytes: HashMap<Home, u32>,
    /// The same for each shift.
    pub scratch_element_bytes: Vec<u8>,
}

/// What the accesses of one home demand of its elements.
struct Demand {
    /// The sizes of its loads and stores.
    sizes: HashSet<u32>,
    /// The greatest power of two that divides all addresses and lengths.
    alignment: u32,
}

impl Default for Demand {
    fn default() -> Self {
        Self {
            sizes: HashSet::new(),
            alignment: LARGEST_ELEMENT_BYTES,
        }
    }
}

impl Demand {
    fn add(
        &mut self,
        Operand {
            instruction,
            position,
        }: Operand,
        length: Length,
    ) {
        let alignment = if instruction.is(LLVMCall) {
            let length_alignment = 1
                << instruction
                    .trailing_zeros(2)
                    .min(LARGEST_ELEMENT_BYTES.ilog2());
            instruction
                .argument_alignment(position)
                .min(length_alignment) as u32
        } else {
            let ty = if instruction.is(LLVMLoad) {
                instruction.ty()
            } else {
                instruction.operand(0).ty()
            };
            let Length::Fixed(bytes) = length else {
                unreachable!("only a call has a variable length")
            };
            self.sizes.insert(bytes as u32);
            let fills_lane = operations::fits_lane(ty) && ty.integer_bits() != Some(1);
            if fills_lane {
                instruction.alignment()
            } else {
                0
            }
        };
        self.alignment = self.alignment.min(alignment);
    }

    fn element_bytes(&self) -> Option<u32> {
        let mut sizes = self.sizes.iter().copied();
        let size = sizes.next().unwrap_or(self.alignment);
        (sizes.next().is_none() && size <= self.alignment).then_some(size)
    }
}

impl Interleaving {
    pub fn of(body: &Body, arrays: &Arrays) -> Result<Self, Decline> {
        let mut homes = HashMap::new();
        let mut demands: HashMap<Home, Demand> = HashMap::new();
        for (access, placement) in body.accesses.list.iter().zip(&arrays.placements) {
            if let Some(shift) = arrays.list[placement.array.0].shift {
                let operand = Operand {
                    instruction: access.instruction,
                    position: access.operand,
                };
                homes.insert(operand, Home::Scratch(shift));
                demands
                    .entry(Home::Scratch(shift))
                    .or_default()
                    .add(operand, access.length);
            }
        }

        let mut separate = HashSet::new();
        for (block, handle) in body
            .control
            .flow
            .blocks
            .iter()
            .enumerate()
            .filter(|_| !body.accesses.locals.is_empty())
        {
            for instruction in handle.instructions() {
                for address in accesses::addresses(instruction) {
                    let pointer = instruction.operand(address.operand);
                    let mut sources = roots::sources(&body.task, pointer);
                    sources.retain(|source| *source != Source::Null);
                    match sources[..] {
                        [Source::Local(local)] if can_find_start(local, pointer, block, body) => {
                            let operand = Operand {
                                instruction,
                                position: address.operand,
                            };
                            homes.insert(operand, Home::Local(local));
                            demands
                                .entry(Home::Local(local))
                                .or_default()
                                .add(operand, address.length);
                        }
                        _ => separate.extend(sources),
                    }
                }
            }
        }

        let is_separate = |home: &Home| matches!(*home, Home::Local(local) if separate.contains(&Source::Local(local)));
        let suitable = demands.iter().filter(|(home, _)| !is_separate(home));
        let element_bytes: HashMap<Home, u32> = suitable
            .filter_map(|(&home, demand)| Some((home, demand.element_bytes()?)))
            .collect();
        homes.retain(|_, home| element_bytes.contains_key(home));

        let mut scratch_element_bytes = Vec::new();
        for shift in arrays.list.iter().filter_map(|array| array.shift) {
            let mixed =
                || Cause::Irregular.because("its scratch is used in elements of several sizes");
            scratch_element_bytes
                .push(*element_bytes.get(&Home::Scratch(shift)).ok_or_else(mixed)? as u8);
        }
        Ok(Self {
            homes,
            element_bytes,
            scratch_element_bytes,
        })
    }

    /// The interleaved memory that an operand points into, if it does.
    pub fn home(&self, instruction: Item, position: u32) -> Option<Home> {
        self.homes
            .get(&Operand {
                instruction,
                position,
            })
            .copied()
    }

    pub fn element_bytes(&self, home: Home) -> u32 {
        self.element_bytes[&home]
    }

    /// Whether an instruction allocates interleaved memory.
    pub fn holds(&self, allocation: Item) -> bool {
        self.element_bytes.contains_key(&Home::Local(allocation))
    }
}

/// Whether a block can redo an address computation with longer steps. It cannot after the loop that made it has ended.
pub fn can_rescale(pointer: Item, block: usize, body: &Body) -> bool {
    let flow = &body.control.flow;
    let own_loop = flow.home(pointer).and_then(|home| flow.loop_of(home));
    pointer.is(LLVMGetElementPtr)
        && own_loop.is_none_or(|header| flow.loops[&header].contains(&block))
}

/// Whether a pointer is the start of an allocation, or null.
pub fn is_start(pointer: Item, local: Item) -> bool {
    pointer == local
        || pointer.is(LLVMPHI)
            && pointer
                .operands()
                .iter()
                .all(|way| *way == local || way.is_null())
}

/// An access must know its distance from the start of its allocation.
fn can_find_start(local: Item, mut pointer: Item, block: usize, body: &Body) -> bool {
    while can_rescale(pointer, block, body) {
        pointer = pointer.operand(0);
    }
    let is_at_hand = |home: usize| {
        body.control.flow.dominates(home, block)
            && body
                .control
                .level(home)
                .is_none_or(|level| level == LoopId::OUTER)
    };
    is_start(pointer, local) || body.control.flow.home(local).is_some_and(is_at_hand)
}
