//! A task's reads and writes of memory that outlives an iteration.

use std::collections::HashMap;
use std::ops::Range;

use gridlift_ir::{Cause, Decline};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item};

use super::calls::{self, Effect};
use super::growth;
use super::members::{MemberId, Members};
use super::roots::{self, Source};
use super::task::Task;
use crate::flow::Flow;

/// A position in [`Accesses::roots`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RootId(pub usize);

/// What some accesses point into.
#[derive(Clone, Debug)]
pub struct Root {
    pub sources: Vec<Source>,
    /// Which of a variable's arrays it is, if that holds several.
    pub member: Option<MemberId>,
}

/// Accesses that are likely to touch the same memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Group {
    pub root: RootId,
    /// The offset of the one field or variable that they touch, unless they index.
    pub cell: Option<i64>,
}

/// The length of an access.
#[derive(Clone, Copy, Debug)]
pub enum Length {
    Fixed(i64),
    Variable(Item),
}

#[derive(Clone, Debug)]
pub struct Access {
    /// Its own in [`Accesses::list`].
    pub position: usize,
    pub instruction: Item,
    /// Its block.
    pub home: usize,
    /// Which operand is the address.
    pub operand: u32,
    pub length: Length,
    pub is_write: bool,
    pub group: Group,
    /// The constant part of its address.
    pub offset: i64,
}

impl Length {
    pub fn as_word(self, builder: &Builder) -> Item {
        match self {
            Self::Fixed(bytes) => builder.word(bytes),
            Self::Variable(bytes) => {
                builder.resize_unsigned(bytes, builder.module.integer_type(64))
            }
        }
    }
}

impl Access {
    pub fn pointer(&self) -> Item {
        self.instruction.operand(self.operand)
    }
}

pub struct Accesses {
    /// In the order of the blocks.
    pub list: Vec<Access>,
    pub roots: Vec<Root>,
    /// The variables and the allocations of one iteration.
    pub locals: Vec<Item>,
    /// The roots in which each load is taken to read what the loop has written.
    pub rewritten: Vec<RootId>,
    /// The positions in `list` of each instruction's.
    positions: HashMap<Item, Vec<usize>>,
    members: HashMap<Group, Vec<usize>>,
}

/// An operand that is an address.
pub struct Address {
    pub operand: u32,
    pub length: Length,
    pub is_write: bool,
}

pub fn addresses(instruction: Item) -> Vec<Address> {
    let layout = || instruction.parent().function().module().layout();
    let size = |value: Item| Length::Fixed(layout().stored_size(value.ty()));
    let length_in = |position: u32| {
        let bytes = instruction.operand(position);
        (bytes.integer()).map_or(Length::Variable(bytes), Length::Fixed)
    };
    let length = || length_in(2);
    match instruction.opcode() {
        Some(LLVMLoad) => vec![Address {
            operand: 0,
            length: size(instruction),
            is_write: false,
        }],
        Some(LLVMStore) => vec![Address {
            operand: 1,
            length: size(instruction.operand(0)),
            is_write: true,
        }],
        Some(LLVMCall) => match calls::effect(instruction) {
            Effect::Fills => vec![Address {
                operand: 0,
                length: length(),
                is_write: true,
            }],
            Effect::Compares { bytes } => Vec::from([0, 1].map(|operand| Address {
                operand,
                length: bytes.map_or_else(length, Length::Fixed),
                is_write: false,
            })),
            Effect::Copies => vec![
                Address {
                    operand: 1,
                    length: length(),
                    is_write: false,
                },
                Address {
                    operand: 0,
                    length: length(),
                    is_write: true,
                },
            ],
            Effect::Updates(own) => {
                let address = |is_write| Address {
                    operand: own.position,
                    length: Length::Fixed(own.bytes),
                    is_write,
                };
                let read = own.is_read.then(|| address(false));
                read.into_iter().chain([address(true)]).collect()
            }
            Effect::Lends { is_write } => vec![Address {
                operand: 0,
                length: length_in(1),
                is_write,
            }],
            Effect::Checked => copied_arguments(instruction),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// Sorts ranges of offsets, and joins those with at most `gap` bytes between them.
pub fn joined(mut ranges: Vec<Range<i64>>, gap: i64) -> Vec<Range<i64>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let joins = next.start <= kept.end.saturating_add(gap);
        if joins {
            kept.end = kept.end.max(next.end);
        }
        joins
    });
    ranges
}

/// The structures that a call passes by value, and so reads.
fn copied_arguments(call: Item) -> Vec<Address> {
    let copied = |position: usize| {
        let bytes = call.bytes_by_value(position);
        (bytes > 0).then_some(Address {
            operand: position as u32,
            length: Length::Fixed(bytes),
            is_write: false,
        })
    };
    (0..call.arguments().len()).filter_map(copied).collect()
}

/// What a pointer may point into. `None` for memory that no two iterations can contend for.
fn contended_sources(task: &Task, base: Item) -> Option<Vec<Source>> {
    let mut sources = roots::sources(task, base);
    let is_uncontended = |source: &Source| match source {
        Source::Local(_) => true,
        Source::Object(object) => object.is_read_only_variable(),
        _ => false,
    };
    // Programs that have run out of pointers use indices from null.
    if sources.iter().any(|source| *source != Source::Null) {
        sources.retain(|source| *source != Source::Null);
    }
    (sources.is_empty() || !sources.iter().all(is_uncontended)).then_some(sources)
}

impl Accesses {
    pub fn of(task: &Task, flow: &Flow) -> Result<Self, Decline> {
        let locals: Vec<Item> = task
            .instructions()
            .into_iter()
            .filter(|&item| roots::is_allocation(item))
            .collect();
        if !locals
            .iter()
            .all(|&local| roots::stays_private(task, local))
        {
            return Err(growth::kept_allocation());
        }
        let mut accesses = Self {
            list: Vec::new(),
            roots: Vec::new(),
            locals,
            rewritten: Vec::new(),
            positions: HashMap::new(),
            members: HashMap::new(),
        };
        let members = Members::of(task);
        let mut sources_of_base = HashMap::new();
        for (home, block) in flow.blocks.iter().enumerate() {
            for instruction in block.instructions() {
                for Address {
                    operand,
                    length,
                    is_write,
                } in addresses(instruction)
                {
                    let pointer = instruction.operand(operand);
                    if pointer.ty().address_space() != Some(0) {
                        return Err(Cause::Unsupported.because("it uses another address space"));
                    }
                    if task.offset_of(pointer).is_some() {
                        continue;
                    }
                    let place = roots::displaced(task, pointer);
                    let sources = sources_of_base
                        .entry(place.base)
                        .or_insert_with(|| contended_sources(task, place.base));
                    let Some(sources) = sources else { continue };
                    let member = members.find(task, instruction, pointer, sources);
                    let root = accesses.root(sources, member);
                    let is_cell = !place.is_indexed
                        && !place.base.is(LLVMPHI)
                        && matches!(length, Length::Fixed(_));
                    let group = Group {
                        root,
                        cell: is_cell.then_some(place.offset),
                    };
                    accesses.add(Access {
                        position: accesses.list.len(),
                        instruction,
                        home,
                        operand,
                        length,
                        is_write,
                        group,
                        offset: place.offset,
                    });
                }
            }
        }
        if accesses
            .roots
            .iter()
            .flat_map(|root| &root.sources)
            .any(|source| accesses.is_redirected(source, task))
        {
            return Err(growth::redirection());
        }
        Ok(accesses)
    }

    /// Whether the loop writes the one place that a pointer is loaded from, as a time loop that swaps buffers does. A cursor
    /// that only moves on within its array does not count.
    fn is_redirected(&self, source: &Source, task: &Task) -> bool {
        let Source::Loaded(holders, Some(offset)) = source else {
            return false;
        };
        let cell_in = |root: usize| {
            let cell = Group {
                root: RootId(root),
                cell: Some(*offset),
            };
            self.members.get(&cell)
        };
        let roots = (0..self.roots.len()).filter(|&root| self.roots[root].sources == *holders);
        let mut accesses = roots
            .filter_map(cell_in)
            .flatten()
            .map(|&at| &self.list[at]);
        accesses
            .any(|access| access.is_write && !growth::moves_on(access.instruction, source, task))
    }

    fn root(&mut self, sources: &[Source], member: Option<MemberId>) -> RootId {
        let is_same = |known: &Root| {
            known.member == member
                && known.sources.len() == sources.len()
                && known.sources.iter().all(|one| sources.contains(one))
        };
        let position = self.roots.iter().position(is_same).unwrap_or_else(|| {
            let sources = sources.to_vec();
            self.roots.push(Root { sources, member });
            self.roots.len() - 1
        });
        RootId(position)
    }

    pub fn sources(&self, root: RootId) -> &[Source] {
        &self.roots[root.0].sources
    }

    /// Whether other arrays of the loop lie in the same variable.
    pub fn has_neighbours(&self, root: RootId) -> bool {
        let own = &self.roots[root.0];
        let is_neighbour =
            |other: &Root| other.sources == own.sources && other.member != own.member;
        self.roots.iter().any(is_neighbour)
    }

    fn add(&mut self, access: Access) {
        self.positions
            .entry(access.instruction)
            .or_default()
            .push(self.list.len());
        self.members
            .entry(access.group)
            .or_default()
            .push(self.list.len());
        self.list.push(access);
    }

    pub fn of_instruction(&self, instruction: Item) -> impl Iterator<Item = &Access> {
        self.positions
            .get(&instruction)
            .into_iter()
            .flatten()
            .map(|&position| &self.list[position])
    }

    pub fn of_group(&self, group: Group) -> impl Iterator<Item = &Access> {
        self.members[&group]
            .iter()
            .map(|&position| &self.list[position])
    }

    /// All groups with a write, in a fixed order.
    pub fn written_groups(&self) -> Vec<Group> {
        let mut groups: Vec<Group> = self
            .list
            .iter()
            .filter(|access| access.is_write)
            .map(|access| access.group)
            .collect();
        groups.sort_unstable();
        groups.dedup();
        groups
    }

    /// Whether the loop is likely to leave what a load reads as it is. The runtime makes sure.
    pub fn is_likely_unchanged(&self, load: &Access) -> bool {
        let stores_alike = |other: &Access| {
            other.is_write
                && other.offset == load.offset
                && (!other.instruction.is(LLVMStore)
                    || other.instruction.operand(0).ty() == load.instruction.ty())
        };
        !self.rewritten.contains(&load.group.root) && !self.of_group(load.group).any(stores_alike)
    }

    /// Whether an access may also go to memory of one iteration.
    pub fn may_be_local(&self, access: &Access) -> bool {
        self.sources(access.group.root)
            .iter()
            .any(|source| matches!(source, Source::Local(_)))
    }

    /// What the source calls the memory of an access.
    pub fn name(&self, root: RootId) -> String {
        self.sources(root)
            .iter()
            .map(Source::name)
            .find(|name| !name.is_empty())
            .unwrap_or_default()
    }

    /// The same as a message gives it.
    pub fn describe(&self, root: RootId) -> String {
        let name = self.name(root);
        if name.is_empty() {
            "an array".to_owned()
        } else {
            format!("`{name}`")
        }
    }
}
