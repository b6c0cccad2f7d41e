//! Device memory that stands for ranges of host addresses.
//!
//! Each address has at most one home on the device, whatever array or nest names it, so data stays coherent when
//! pointers rotate or arrays overlap. Ranges that touch share a buffer, because a kernel reaches an array through one.
//! A changed value that loses its home goes on a shelf in host memory, and leaves the shelf when it gets a home again.

mod recent;
mod shelf;
mod streaming;

use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;

use rangemap::RangeSet;

use self::recent::RecentBoxes;
use self::shelf::Shelf;
use super::device::{Buffer, Device, Location, Strip};
use super::stock::{Allocation, Stock};
use crate::host::Copier;
use crate::memory::{Block, common, encloses, length, program, span, within};
use crate::outcome::{Reason, Refusal, Result};

/// Temporaries get addresses that no host memory has.
pub const TEMPORARIES: Range<u64> = 1 << 62..1 << 63;
/// All other addresses.
pub const PROGRAM: Range<u64> = 0..TEMPORARIES.start;
/// A buffer's first byte stands for a multiple of this, so an address is as aligned on the device as on the host.
const ALIGNMENT: u64 = 256;
/// Memory that may be unmapped is copied through a buffer of this size.
const PROBE_BYTES: u64 = 32 << 20;
/// No driver takes a longer pitch.
const LONGEST_PITCH: u64 = i32::MAX as u64;

/// What a device has of the program's memory.
#[derive(Default)]
pub struct Copies {
    /// The addresses whose current value is on the device or on the shelf, or does not matter.
    pub present: RangeSet<u64>,
    /// Ranges in each page of which a nest is certain to have touched a byte. A mere bound on a nest's accesses may stick
    /// out of their array, so other ranges may be present that are not the program's data.
    pub certain: RangeSet<u64>,
    /// Boxes that are present as a whole.
    pub recent: RecentBoxes,
    /// By their first address. No two touch.
    homes: BTreeMap<u64, Home>,
    shelf: Shelf,
}

impl Copies {
    /// The bytes that have a home.
    pub fn bytes(&self) -> u64 {
        self.homes.values().map(|home| length(&home.range)).sum()
    }

    /// Notes that the values of a range are no longer current. Its home stays.
    pub fn forget(&mut self, range: &Range<u64>) {
        self.present.remove(range.clone());
        self.certain.remove(range.clone());
        self.shelf.remove(range);
        self.recent.forget(range);
    }
}

/// A device, seen through host addresses.
pub struct Mirror<'a> {
    /// The driver.
    pub device: &'a mut dyn Device,
    /// The threads for copies on the host.
    pub copier: Copier<'a>,
    /// What it has.
    pub copies: &'a mut Copies,
    /// From host to device, so far.
    pub bytes_in: u64,
    /// From device to host, so far.
    pub bytes_out: u64,
    /// Whether uploads may overtake the kernels since the device's latest fork.
    pub uploads_beside: bool,
    stock: &'a mut Stock,
}

#[derive(Clone)]
struct Home {
    /// The addresses that live here.
    range: Range<u64>,
    /// The address that the buffer's first byte stands for.
    base: u64,
    allocation: Allocation,
}

impl Home {
    fn locate(&self, address: u64) -> Location {
        Location {
            buffer: self.allocation.buffer,
            offset: address - self.base,
        }
    }

    /// Wide loads may read a little past an array.
    fn has_room_for(&self, range: &Range<u64>) -> bool {
        self.base <= range.start && range.end + ALIGNMENT <= self.base + self.allocation.bytes
    }
}

impl<'a> Mirror<'a> {
    /// One that has moved no bytes yet.
    pub fn new(
        device: &'a mut dyn Device,
        stock: &'a mut Stock,
        copies: &'a mut Copies,
        copier: Copier<'a>,
    ) -> Self {
        Self {
            device,
            copier,
            copies,
            bytes_in: 0,
            bytes_out: 0,
            uploads_beside: false,
            stock,
        }
    }

    /// Gives up all copies.
    pub fn clear(&mut self) {
        for home in mem::take(self.copies).homes.into_values() {
            self.stock.give(self.device, home.allocation);
        }
        self.stock.trim(self.device);
    }

    /// Notes that the contents of a new block do not matter.
    pub fn disregard(&mut self, block: &Range<u64>) {
        self.copies.present.insert(block.clone());
    }

    /// Gives a range one home, moving in whatever it touches.
    pub fn house(&mut self, range: &Range<u64>) -> Result<()> {
        if self
            .home_of(range.start)
            .is_some_and(|home| encloses(&home.range, range))
        {
            return Ok(());
        }
        let old = self.homes_touching(range);
        let range = old
            .iter()
            .fold(range.clone(), |range, home| span(&range, &home.range));
        let home = match old.iter().find(|home| home.has_room_for(&range)) {
            Some(roomy) => Home {
                range,
                ..roomy.clone()
            },
            // A halo fits in a little slack. What has grown once may keep growing, and gets more.
            None => self.build(length(&range) / if old.is_empty() { 64 } else { 8 }, range)?,
        };
        for old in &old {
            self.copies.homes.remove(&old.range.start);
        }
        self.copies.homes.insert(home.range.start, home.clone());
        let mut moved = Ok(());
        for old in old
            .iter()
            .filter(|old| old.allocation.buffer != home.allocation.buffer)
        {
            let to = home.locate(old.range.start);
            let from = old.locate(old.range.start);
            moved = moved.and_then(|()| self.device.copy(to, from, length(&old.range)));
            self.stock.give(self.device, old.allocation);
        }
        moved
            .and_then(|()| self.restore(&home))
            .map_err(lost_values)
    }

    /// Forgets a range, and gives up the homes that lie inside it.
    pub fn evict(&mut self, range: &Range<u64>) {
        self.copies.forget(range);
        for home in self
            .homes_touching(range)
            .iter()
            .filter(|home| encloses(range, &home.range))
        {
            self.copies.homes.remove(&home.range.start);
            self.stock.give(self.device, home.allocation);
        }
    }

    /// The buffer that holds an address, and the address that the buffer's first byte stands for.
    pub fn buffer_of(&self, address: u64) -> Option<(Buffer, u64)> {
        self.home_of(address)
            .map(|home| (home.allocation.buffer, home.base))
    }

    /// Overwrites a housed range.
    pub fn store(&mut self, address: u64, from: &[u8]) -> Result<()> {
        self.upload(self.locate(address)?, from)?;
        self.copies
            .present
            .insert(address..address + from.len() as u64);
        Ok(())
    }

    /// Copies between two housed ranges that do not overlap.
    pub fn copy(&mut self, to: u64, from: &Range<u64>) -> Result<()> {
        self.device
            .copy(self.locate(to)?, self.locate(from.start)?, length(from))
    }

    /// Copies the parts of a range that are housed or on the shelf to the host.
    pub fn load(&mut self, address: u64, to: &mut [u8]) -> Result<()> {
        let range = address..address + to.len() as u64;
        self.copies
            .shelf
            .parts(&range)
            .for_each(|(part, bytes)| self.copier.copy(&mut to[within(address, &part)], bytes));
        for home in self.homes_touching(&range) {
            let part = common(&home.range, &range);
            if !part.is_empty() {
                self.device.download(
                    &mut to[within(address, &part)],
                    home.locate(part.start),
                    self.copier,
                )?;
                self.bytes_out += length(&part);
            }
        }
        Ok(())
    }

    /// Uploads what a housed range lacks.
    ///
    /// # Safety
    /// All of the range that is not a temporary's is mapped.
    pub unsafe fn fetch(&mut self, range: &Range<u64>) -> Result<()> {
        let Some(missing) = self.missing(range) else {
            return Ok(());
        };
        // SAFETY: the caller's promise.
        self.fill(missing.start, unsafe { program::bytes(missing) })
    }

    /// Uploads what a housed range lacks, with zeros for what is not mapped.
    pub fn fetch_where_mapped(&mut self, range: &Range<u64>) -> Result<()> {
        let Some(missing) = self.missing(range) else {
            return Ok(());
        };
        let mut copy = Block::new(length(&missing).min(PROBE_BYTES))?;
        for start in missing.clone().step_by(PROBE_BYTES as usize) {
            if let Some(part) = self.missing(&(start..missing.end.min(start + PROBE_BYTES))) {
                let copy = &mut copy[within(part.start, &part)];
                self.copier.copy_where_mapped(part.start, copy)?;
                self.fill(part.start, copy)?;
            }
        }
        Ok(())
    }

    /// Uploads, from a copy of the host's bytes at `address`, those that are not present.
    pub fn fill(&mut self, address: u64, copy: &[u8]) -> Result<()> {
        let range = address..address + copy.len() as u64;
        for (start, strip) in strips(self.copies.present.gaps(&range)) {
            let to = self.locate(start)?;
            let end = start + strip.pitch * (strip.count - 1) + strip.width;
            let from = &copy[within(address, &(start..end))];
            match strip.count {
                1 => self.upload(to, from)?,
                _ => self
                    .device
                    .upload_strip(to, from, strip)
                    .map(|()| self.bytes_in += strip.width * strip.count)?,
            }
        }
        self.copies.present.insert(range);
        Ok(())
    }

    fn upload(&mut self, to: Location, from: &[u8]) -> Result<()> {
        self.bytes_in += from.len() as u64;
        let upload = if self.uploads_beside {
            Device::upload_beside
        } else {
            Device::upload
        };
        upload(self.device, to, from, self.copier)
    }

    /// From the first byte of the range that is not present to the last.
    fn missing(&self, range: &Range<u64>) -> Option<Range<u64>> {
        self.copies
            .present
            .gaps(range)
            .reduce(|first, next| first.start..next.end)
    }

    fn build(&mut self, slack: u64, range: Range<u64>) -> Result<Home> {
        let mut with_slack = |slack: u64| {
            let base = range.start.saturating_sub(slack) / ALIGNMENT * ALIGNMENT;
            let bytes = (range.end + slack + ALIGNMENT).next_multiple_of(ALIGNMENT) - base;
            Ok(Home {
                range: range.clone(),
                base,
                allocation: self.stock.take(self.device, bytes)?,
            })
        };
        match with_slack(slack) {
            Err(Refusal {
                reason: Reason::Memory,
                ..
            }) => with_slack(0),
            result => result,
        }
    }

    fn locate(&self, address: u64) -> Result<Location> {
        let home = self
            .home_of(address)
            .ok_or(Reason::Error.because("an address has no device memory"))?;
        Ok(home.locate(address))
    }

    fn home_of(&self, address: u64) -> Option<&Home> {
        self.copies
            .homes
            .range(..=address)
            .next_back()
            .map(|(_, home)| home)
            .filter(|home| home.range.contains(&address))
    }

    fn homes_touching(&self, range: &Range<u64>) -> Vec<Home> {
        let downwards = self
            .copies
            .homes
            .range(..=range.end)
            .rev()
            .map(|(_, home)| home);
        downwards
            .take_while(|home| home.range.end >= range.start)
            .cloned()
            .collect()
    }
}

/// A move that fails half-way must not pass for a mere lack of room, after which the transaction might go on.
fn lost_values(refusal: Refusal) -> Refusal {
    Reason::Error.because(refusal.detail)
}

/// Groups ascending ranges into strips, such as the borders around a stencil's interior, each with its start.
fn strips(ranges: impl Iterator<Item = Range<u64>>) -> Vec<(u64, Strip)> {
    let mut strips: Vec<(u64, Strip)> = Vec::new();
    for range in ranges {
        let width = length(&range);
        if let Some((start, strip)) = strips.last_mut().filter(|(_, strip)| strip.width == width) {
            let pitch = range.start - (*start + strip.pitch * (strip.count - 1));
            if pitch <= LONGEST_PITCH && (strip.count == 1 || pitch == strip.pitch) {
                *strip = Strip {
                    width,
                    pitch,
                    count: strip.count + 1,
                };
                continue;
            }
        }
        strips.push((
            range.start,
            Strip {
                width,
                pitch: width,
                count: 1,
            },
        ));
    }
    strips
}
