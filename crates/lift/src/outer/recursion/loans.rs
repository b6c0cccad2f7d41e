//! What the task lends to a call: the memory behind its arguments, as far as the copies use it.
//!
//! A marker in front of the call stands for those uses, so the summary has them like any other access.

use std::collections::BTreeMap;
use std::ops::Range;

use gridlift_llvm::IntPredicate::LLVMIntSLT;
use gridlift_llvm::Linkage::LLVMExternalLinkage;
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item};

use super::context::WindowId;
use super::copies::Copies;
use super::exposure::Exposure;
use super::origins::{Bounds, Offsets, Origin, Origins};
use super::{LEND, LEND_FOR_WRITING};
use crate::outer::accesses::{self, Length};
use crate::outer::roots::{self, Source};
use crate::outer::task::Task;

/// A load, a store, or one side of a call such as `memcpy`, in one of the copies.
pub struct Use {
    pub instruction: Item,
    pub pointer: Item,
    pub length: Length,
    pub is_write: bool,
    pub origin: Origin,
}

/// How the copies may use the memory behind an argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Terms {
    /// As they please, since it belongs to the iteration.
    Private,
    /// They only read it, and check that as they do for any other memory.
    Shared,
    /// They use these bytes at most, and so need no checks.
    Fixed {
        used: Range<i64>,
        written: Option<Range<i64>>,
    },
    /// They check that each use lies in a window, which the task sets.
    Within(WindowId),
}

pub struct Loans {
    /// By the positions of the arguments.
    pub terms: BTreeMap<usize, Terms>,
    pub window_count: usize,
}

/// A marker whose result the call gets in place of an argument.
#[derive(Clone, Copy)]
pub struct Marker {
    pub call: Item,
    pub window: Option<WindowId>,
    /// The two arguments, if it lends the array between them.
    pub ends: Option<[Item; 2]>,
    /// Whether the copies could tell if they were given a thread's copy of the memory.
    pub needs_real_address: bool,
}

impl Terms {
    pub fn window(&self) -> Option<WindowId> {
        match *self {
            Self::Within(window) => Some(window),
            _ => None,
        }
    }
}

impl Use {
    pub fn all(copies: &Copies, origins: &Origins) -> Vec<Self> {
        let mut uses = Vec::new();
        for instruction in copies.instructions() {
            for address in accesses::addresses(instruction) {
                let pointer = instruction.operand(address.operand);
                uses.push(Self {
                    instruction,
                    pointer,
                    length: address.length,
                    is_write: address.is_write,
                    origin: origins.get(pointer),
                });
            }
        }
        uses
    }

    /// The bytes behind an argument that it may touch, if they are known.
    fn extent(&self, position: usize) -> Option<Range<i64>> {
        let (Offsets::OneOf(offsets), Length::Fixed(bytes)) =
            (&self.origin.arguments[&position], self.length)
        else {
            return None;
        };
        Some(*offsets.first()?..offsets.last()?.checked_add(bytes)?)
    }
}

fn hull(ranges: impl Iterator<Item = Range<i64>>) -> Option<Range<i64>> {
    ranges.reduce(|one, other| one.start.min(other.start)..one.end.max(other.end))
}

fn is_private(argument: Item, task: &Task) -> bool {
    let sources = roots::sources(task, argument);
    let is_local = |source: &Source| matches!(source, Source::Local(_));
    sources.iter().any(is_local)
        && (sources.iter()).all(|own| is_local(own) || *own == Source::Null)
}

impl Loans {
    /// An error ends a sentence about the called function.
    pub fn of(
        call: Item,
        uses: &[Use],
        origins: &Origins,
        task: &Task,
    ) -> Result<Self, &'static str> {
        if uses.iter().any(|own| own.is_write && own.origin.is_unknown) {
            return Err("writes through a pointer that it has not been passed");
        }
        let mut loans = Self {
            terms: BTreeMap::new(),
            window_count: 0,
        };
        for (position, argument) in call.arguments().into_iter().enumerate() {
            let is_own = |own: &&Use| own.origin.arguments.contains_key(&position);
            let own_uses: Vec<&Use> = uses.iter().filter(is_own).collect();
            let bounds = origins.bounds.filter(|bounds| bounds.first == position);
            let is_written = own_uses.iter().any(|own| own.is_write);
            let extents = |is_wanted: fn(&Use) -> bool| {
                let wanted = own_uses.iter().filter(move |own| is_wanted(own));
                hull(wanted.filter_map(|own| own.extent(position)))
            };
            let are_fixed = own_uses.iter().all(|own| own.extent(position).is_some());
            let fixed = extents(|_| true).filter(|_| are_fixed);
            let has_size = bounds.is_some()
                || call.callee().parameters()[position].dereferenceable_bytes() > 0;
            let is_alone = |own: &&Use| own.origin.sole_argument().is_some();

            let terms = if own_uses.is_empty() {
                Terms::Shared
            } else if is_private(argument, task)
                && bounds.is_none_or(|bounds| is_private(call.operand(bounds.end as u32), task))
            {
                Terms::Private
            } else if let Some(used) = fixed {
                let written = extents(|own| own.is_write);
                Terms::Fixed { used, written }
            } else if !is_written {
                Terms::Shared
            } else if has_size && own_uses.iter().all(is_alone) {
                loans.window_count += 1;
                Terms::Within(WindowId(loans.window_count - 1))
            } else {
                return Err("writes an array whose end it has not been passed");
            };
            loans.terms.insert(position, terms);
        }
        Ok(loans)
    }

    /// Puts the markers in front of the call, and has it take its arguments from them.
    pub fn mark(&self, call: Item, origins: &Origins, exposure: &Exposure) -> Vec<Marker> {
        let builder = Builder::before(call);
        let mut markers = Vec::new();
        for (&position, terms) in &self.terms {
            let argument = call.operand(position as u32);
            let lend_bytes = |name: &str, bytes: &Range<i64>| {
                let start = builder.displace(argument, builder.word(bytes.start));
                lend(&builder, name, start, builder.word(bytes.end - bytes.start))
            };
            let bounds = origins.bounds.filter(|bounds| bounds.first == position);
            let ends = bounds.map(|bounds| [argument, call.operand(bounds.end as u32)]);
            let marker = match terms {
                Terms::Private | Terms::Shared => continue,
                Terms::Fixed { used, written } => {
                    let marker = lend_bytes(LEND, used);
                    if let Some(written) = written {
                        lend_bytes(LEND_FOR_WRITING, written);
                    }
                    let lent = builder.displace(marker, builder.word(-used.start));
                    call.set_operand(position as u32, lent);
                    marker
                }
                Terms::Within(_) => lend_array(call, position, bounds),
            };
            markers.push(Marker {
                call: marker,
                window: terms.window(),
                ends,
                needs_real_address: exposure.is_seen(position),
            });
        }
        markers
    }
}

fn lend(builder: &Builder, name: &str, start: Item, bytes: Item) -> Item {
    let pointer = start.ty();
    let parameters = [pointer, bytes.ty()];
    let marker = (builder.module).declare(name, Some(pointer), &parameters, LLVMExternalLinkage);
    marker.add_attribute("nounwind", 0);
    builder.call(marker, Some(pointer), &[start, bytes])
}

/// The size is a guess, which the copies check.
fn lend_array(call: Item, position: usize, bounds: Option<Bounds>) -> Item {
    let builder = Builder::before(call);
    let start = call.operand(position as u32);
    let address =
        |pointer: Item| builder.cast(LLVMPtrToInt, pointer, builder.module.integer_type(64));
    let bytes = match bounds {
        Some(bounds) => builder.sub(address(call.operand(bounds.end as u32)), address(start)),
        None => builder.word(call.callee().parameters()[position].dereferenceable_bytes()),
    };
    let marker = lend(&builder, LEND, start, bytes);
    lend(&builder, LEND_FOR_WRITING, start, bytes);
    call.set_operand(position as u32, marker);
    if let Some(bounds) = bounds {
        call.set_operand(bounds.end as u32, builder.displace(marker, bytes));
    }
    marker
}

/// The length of a window, which is 0 where the guess has come out negative.
pub fn window_length(builder: &Builder, bytes: Item) -> Item {
    let zero = builder.word(0);
    builder.select(builder.compare(LLVMIntSLT, bytes, zero), zero, bytes)
}
