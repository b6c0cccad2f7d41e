//! Sparse memory, which knows what has touched each byte.
//!
//! The top bits of an address number its object, so that nothing strays from one object into another. The program's
//! objects have no bounds, and their contents are made up when they are first read.

use gridlift_ir::{Scalar, Type};
use rustc_hash::FxHashMap;

use super::arithmetic::{all_ones, ordinary};
use super::races::{Clock, Marks, Rival};
use crate::{Outcome, Stop, mix};

const PAGE_WORDS: usize = 32;
const PAGE_BYTES: u64 = 8 * PAGE_WORDS as u64;
const OBJECT_BITS: u32 = 36;
/// Where the numbers start of the objects that code reserves, and of those that the program's data points to.
const RESERVED: u64 = 1 << 20;
const POINTED_TO: u64 = 1 << 22;

/// The cost of a page, and of the first read of a cell.
const PAGE_COST: i64 = 400;
const FETCH_COST: i64 = 15;

/// The start of the program's object with this number.
pub fn object(number: u64) -> u64 {
    (number + 1) << OBJECT_BITS | 1 << (OBJECT_BITS - 1)
}

pub fn is_same_object(a: u64, b: u64) -> bool {
    a >> OBJECT_BITS == b >> OBJECT_BITS
}

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Program,
    /// A temporary, which all threads may use.
    Run,
    Group,
    Thread,
}

/// Eight aligned bytes. The masks have a bit for each.
#[derive(Clone, Copy, Default)]
pub struct Word {
    pub bits: u64,
    /// Those that were read before they were written.
    pub fetched: u8,
    pub written: u8,
    /// The type of the last store.
    pub stored: Option<Scalar>,
}

struct Page {
    start: u64,
    owner: Owner,
    words: [Word; PAGE_WORDS],
    /// One for each element of the narrowest type so far, which has `1 << grain` bytes.
    marks: Vec<Marks>,
    grain: u32,
}

#[derive(Default)]
struct Pages {
    all: Vec<Page>,
    numbers: FxHashMap<u64, usize>,
    latest: usize,
}

/// What the program's memory holds before a nest, as far as any run has looked.
#[derive(Default)]
pub struct Contents {
    pages: Pages,
    /// Integers are below this, as they may be subscripts.
    integer_limit: u64,
    pointers: u64,
}

/// The memory of one run.
#[derive(Default)]
pub struct Memory {
    pages: Pages,
    pub contents: Contents,
    reserved: Vec<(Owner, u64)>,
    pub clock: Clock,
    /// A store that changes nothing is no race.
    pub forgives_idle_stores: bool,
    pub has_read_garbage: bool,
    /// The cost of rare work, until the machine collects it.
    pub debt: i64,
}

/// The bits of the bytes in a mask.
pub fn bits_of(bytes: u8) -> u64 {
    (0..8)
        .filter(|byte| bytes >> byte & 1 == 1)
        .map(|byte| 0xff << (8 * byte))
        .sum()
}

#[inline(always)]
fn bytes_at(address: u64, ty: Type) -> Outcome<u8> {
    let mask = ((1u32 << ty.bytes()) - 1) << (address % 8);
    u8::try_from(mask).map_err(|_| Stop::Void("an access is not aligned"))
}

#[inline(always)]
fn position(address: u64) -> usize {
    (address / 8) as usize % PAGE_WORDS
}

#[cold]
fn race(owner: Owner, rival: Rival) -> Stop {
    Stop::Fault(match (owner, rival) {
        (Owner::Group, _) => "two threads race in shared memory, with no barrier between them",
        (_, Rival::Thread) => "two threads of a group race, with no barrier between them",
        (_, Rival::Group) => "two tiles that run at the same time race",
    })
}

impl Pages {
    #[inline(always)]
    fn find(&mut self, address: u64) -> Option<usize> {
        let start = address & !(PAGE_BYTES - 1);
        if self
            .all
            .get(self.latest)
            .is_none_or(|page| page.start != start)
        {
            self.latest = *self.numbers.get(&start)?;
        }
        Some(self.latest)
    }

    #[cold]
    fn add(&mut self, address: u64, owner: Owner) -> usize {
        let start = address & !(PAGE_BYTES - 1);
        self.numbers.insert(start, self.all.len());
        self.all.push(Page {
            start,
            owner,
            words: [Word::default(); PAGE_WORDS],
            marks: Vec::new(),
            grain: 8,
        });
        self.all.len() - 1
    }
}

impl Page {
    /// The marks of a cell that others can reach, and the clock that they follow.
    #[inline(always)]
    fn watch(&mut self, address: u64, ty: Type, clock: Clock) -> Option<(&mut Marks, Clock)> {
        let clock = match self.owner {
            Owner::Thread => return None,
            Owner::Group => clock.within_group(),
            Owner::Program | Owner::Run => clock,
        };
        if ty.bytes() < 1 << self.grain {
            self.refine(ty.bytes().ilog2());
        }
        Some((
            &mut self.marks[(address % PAGE_BYTES) as usize >> self.grain],
            clock,
        ))
    }

    #[cold]
    fn refine(&mut self, grain: u32) {
        let old = |cell: usize| {
            self.marks
                .get(cell >> (self.grain - grain))
                .copied()
                .unwrap_or_default()
        };
        self.marks = (0..PAGE_BYTES as usize >> grain).map(old).collect();
        self.grain = grain;
    }
}

impl Contents {
    pub fn with_integers_below(integer_limit: u64) -> Self {
        Self {
            integer_limit,
            ..Self::default()
        }
    }

    /// The word that holds a cell, in which at least that cell is made up.
    pub fn fetch(&mut self, address: u64, ty: Type, bytes: u8) -> u64 {
        let page = self
            .pages
            .find(address)
            .unwrap_or_else(|| self.pages.add(address, Owner::Program));
        let word = &mut self.pages.all[page].words[position(address)];
        if word.fetched & bytes != bytes {
            let invented = match ty.scalar {
                Scalar::Ptr => object(POINTED_TO + self.pointers),
                _ if ty.is_integer() => {
                    mix(address) % self.integer_limit.clamp(1, all_ones(ty) / 2)
                }
                _ => ordinary(ty, mix(address)),
            };
            self.pointers += u64::from(ty.scalar == Scalar::Ptr);
            word.bits |= invented << (address % 8 * 8) & bits_of(bytes & !word.fetched);
            word.fetched |= bytes;
        }
        word.bits
    }
}

impl Memory {
    pub fn new(contents: Contents) -> Self {
        Self {
            contents,
            ..Self::default()
        }
    }

    pub fn reserve(&mut self, owner: Owner, bytes: u64) -> u64 {
        self.reserved.push((owner, bytes));
        object(RESERVED + self.reserved.len() as u64 - 1)
    }

    /// The owner of an object, and its bytes unless it is the program's.
    fn object_at(&self, address: u64) -> (Owner, Option<std::ops::Range<u64>>) {
        let number = (address >> OBJECT_BITS).wrapping_sub(RESERVED + 1);
        match self.reserved.get(number as usize) {
            Some(&(owner, bytes)) => (
                owner,
                Some(object(RESERVED + number)..object(RESERVED + number).saturating_add(bytes)),
            ),
            None => (Owner::Program, None),
        }
    }

    #[inline(always)]
    fn page(&mut self, address: u64) -> usize {
        self.pages.find(address).unwrap_or_else(|| {
            self.debt += PAGE_COST;
            self.pages.add(address, self.object_at(address).0)
        })
    }

    fn require_bounds(&self, address: u64, ty: Type) -> Outcome<()> {
        match self.object_at(address) {
            (_, Some(bytes))
                if bytes.contains(&address) && address + ty.bytes() as u64 <= bytes.end =>
            {
                Ok(())
            }
            (Owner::Program, _) => Ok(()),
            (Owner::Group, _) => Err(Stop::Fault("an access leaves the group's shared memory")),
            _ => Err(Stop::Fault(
                "an access leaves the memory that is reserved for it",
            )),
        }
    }

    #[inline(never)]
    fn fetch(&mut self, page: usize, address: u64, ty: Type, bytes: u8) -> Outcome<()> {
        self.debt += FETCH_COST;
        let found = if self.pages.all[page].owner == Owner::Program {
            self.contents.fetch(address, ty, bytes)
        } else {
            self.require_bounds(address, ty)?;
            self.has_read_garbage = true;
            ordinary(ty, mix(address)) << (address % 8 * 8)
        };
        let word = &mut self.pages.all[page].words[position(address)];
        let missing = bytes & !(word.fetched | word.written);
        word.bits |= found & bits_of(missing);
        word.fetched |= missing;
        Ok(())
    }

    /// Without a thread the access is atomic.
    #[inline(always)]
    pub fn load(&mut self, address: u64, ty: Type, thread: Option<u32>) -> Outcome<u64> {
        let bytes = bytes_at(address, ty)?;
        let number = self.page(address);
        let word = self.pages.all[number].words[position(address)];
        if (word.fetched | word.written) & bytes != bytes {
            self.fetch(number, address, ty, bytes)?;
        }
        let page = &mut self.pages.all[number];
        if let Some(thread) = thread
            && let Some((marks, clock)) = page.watch(address, ty, self.clock)
        {
            marks
                .read(clock, thread)
                .map_err(|rival| race(page.owner, rival))?;
        }
        Ok(page.words[position(address)].bits >> (address % 8 * 8) & all_ones(ty))
    }

    /// Without a thread the access is atomic.
    #[inline(always)]
    pub fn store(&mut self, address: u64, ty: Type, bits: u64, thread: Option<u32>) -> Outcome<()> {
        let bytes = bytes_at(address, ty)?;
        let number = self.page(address);
        let shift = address % 8 * 8;
        let old = self.pages.all[number].words[position(address)];
        let is_known = (old.fetched | old.written) & bytes == bytes;
        if !is_known {
            self.require_bounds(address, ty)?;
        }
        let page = &mut self.pages.all[number];
        let kept = !(all_ones(ty) << shift) & !(0xff << shift);
        let bits = old.bits & kept | bits << shift;
        page.words[position(address)] = Word {
            bits,
            written: old.written | bytes,
            stored: Some(ty.scalar),
            ..old
        };
        let Some(thread) = thread else {
            return Ok(());
        };
        let owner = page.owner;
        match page.watch(address, ty, self.clock) {
            Some((marks, clock)) if self.forgives_idle_stores && is_known && bits == old.bits => {
                marks.rely(clock, thread)
            }
            Some((marks, clock)) => marks
                .write(clock, thread)
                .map_err(|rival| race(owner, rival))?,
            None => {}
        }
        Ok(())
    }

    /// Each word of the program's that has been touched, with its address.
    pub fn touched(&self) -> impl Iterator<Item = (u64, Word)> {
        let pages = self
            .pages
            .all
            .iter()
            .filter(|page| page.owner == Owner::Program);
        let words = pages.flat_map(|page| {
            (0..)
                .map(|index| page.start.wrapping_add(8 * index))
                .zip(page.words)
        });
        words.filter(|(_, word)| word.fetched | word.written != 0)
    }

    /// The word that holds a byte, without touching it.
    pub fn word(&self, address: u64) -> Word {
        let page = self.pages.numbers.get(&(address & !(PAGE_BYTES - 1)));
        page.map_or(Word::default(), |&page| {
            self.pages.all[page].words[position(address)]
        })
    }
}
