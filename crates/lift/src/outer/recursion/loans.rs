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

fn hull(ranges: Vec<Range<i64>>) -> Option<Range<i64>> {
    ranges
        .into_iter()
        .reduce(|one, other| one.start.min(other.start)..one.end.max(other.end))
}

/// One argument of the task's call.
#[derive(Clone, Copy)]
struct Argument {
    call: Item,
    position: usize,
    /// Set if it is the start of an array whose end is another argument.
    bounds: Option<Bounds>,
}

impl Argument {
    fn of(call: Item, position: usize, origins: &Origins) -> Self {
        Self {
            call,
            position,
            bounds: origins.bounds.filter(|bounds| bounds.first == position),
        }
    }

    fn start(self) -> Item {
        self.call.operand(self.position as u32)
    }

    fn end(self) -> Option<Item> {
        Some(self.call.operand(self.bounds?.end as u32))
    }

    /// The size of the object that it refers to, or 0.
    fn object_bytes(self) -> i64 {
        self.call.callee().parameters()[self.position].dereferenceable_bytes()
    }

    fn is_private(self, task: &Task) -> bool {
        let pointers = [self.start()].into_iter().chain(self.end());
        let sources: Vec<Source> = pointers.flat_map(|own| roots::sources(task, own)).collect();
        let is_local = |source: &Source| matches!(source, Source::Local(_));
        sources.iter().any(is_local)
            && (sources.iter()).all(|own| is_local(own) || *own == Source::Null)
    }

    /// `None` unless all uses are at known distances from it.
    fn fixed_terms(self, uses: &[&Use]) -> Option<Terms> {
        let mut used = Vec::new();
        let mut written = Vec::new();
        for own in uses {
            let extent = own.extent(self.position)?;
            written.extend(own.is_write.then(|| extent.clone()));
            used.push(extent);
        }
        Some(Terms::Fixed {
            used: hull(used)?,
            written: hull(written),
        })
    }

    fn terms(
        self,
        uses: &[&Use],
        free_window: WindowId,
        task: &Task,
    ) -> Result<Terms, &'static str> {
        if self.is_private(task) {
            return Ok(Terms::Private);
        }
        if let Some(fixed) = self.fixed_terms(uses) {
            return Ok(fixed);
        }
        if !uses.iter().any(|own| own.is_write) {
            return Ok(Terms::Shared);
        }
        let has_size = self.bounds.is_some() || self.object_bytes() > 0;
        if has_size && uses.iter().all(|own| own.origin.sole_argument().is_some()) {
            Ok(Terms::Within(free_window))
        } else {
            Err("writes an array whose end it has not been passed")
        }
    }

    /// The size is a guess, which the copies check.
    fn lend_array(self, builder: &Builder) -> Item {
        let start = self.start();
        let word = builder.module.integer_type(64);
        let address = |pointer: Item| builder.cast(LLVMPtrToInt, pointer, word);
        let bytes = match self.end() {
            Some(end) => builder.sub(address(end), address(start)),
            None => builder.word(self.object_bytes()),
        };
        let marker = lend(builder, LEND, start, bytes);
        lend(builder, LEND_FOR_WRITING, start, bytes);
        self.call.set_operand(self.position as u32, marker);
        if let Some(bounds) = self.bounds {
            (self.call).set_operand(bounds.end as u32, builder.displace(marker, bytes));
        }
        marker
    }

    fn lend_fields(
        self,
        used: &Range<i64>,
        written: Option<&Range<i64>>,
        builder: &Builder,
    ) -> Item {
        let lend_bytes = |name: &str, bytes: &Range<i64>| {
            let start = builder.displace(self.start(), builder.word(bytes.start));
            lend(builder, name, start, builder.word(bytes.end - bytes.start))
        };
        let marker = lend_bytes(LEND, used);
        if let Some(written) = written {
            lend_bytes(LEND_FOR_WRITING, written);
        }
        let lent = builder.displace(marker, builder.word(-used.start));
        self.call.set_operand(self.position as u32, lent);
        marker
    }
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
        for position in 0..call.arguments().len() {
            let is_own = |own: &&Use| own.origin.arguments.contains_key(&position);
            let own_uses: Vec<&Use> = uses.iter().filter(is_own).collect();
            let argument = Argument::of(call, position, origins);
            let terms = argument.terms(&own_uses, WindowId(loans.window_count), task)?;
            loans.window_count += usize::from(terms.window().is_some());
            loans.terms.insert(position, terms);
        }
        Ok(loans)
    }

    /// Puts the markers in front of the call, and has it take its arguments from them.
    pub fn mark(&self, call: Item, origins: &Origins, exposure: &Exposure) -> Vec<Marker> {
        let builder = Builder::before(call);
        let mut markers = Vec::new();
        for (&position, terms) in &self.terms {
            let argument = Argument::of(call, position, origins);
            let ends = argument.end().map(|end| [argument.start(), end]);
            let marker = match terms {
                Terms::Private | Terms::Shared => continue,
                Terms::Fixed { used, written } => {
                    argument.lend_fields(used, written.as_ref(), &builder)
                }
                Terms::Within(_) => argument.lend_array(&builder),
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

/// The length of a window, which is 0 where the guess has come out negative.
pub fn window_length(builder: &Builder, bytes: Item) -> Item {
    let zero = builder.word(0);
    builder.select(builder.compare(LLVMIntSLT, bytes, zero), zero, bytes)
}
