//! Device memory that stands for ranges of host addresses.
//!
//! Each address has at most one home on the device, whatever array or nest names it, so data stays coherent when
//! pointers rotate or arrays overlap. Ranges that touch share a buffer, because a kernel reaches an array through one.
//! A changed value that loses its home goes on a shelf in host memory, and leaves the shelf when it gets a home again.

mod shelf;
mod streaming;

use std::collections::BTreeMap;
use std::ops::Range;

use rangemap::RangeSet;

use self::shelf::Shelf;
use super::device::{Buffer, Device, Location, Strip};
use super::resident::Resident;
use super::stock::{Allocation, Stock};
use crate::host::Copier;
use crate::memory::{Block, common, encloses, length, program, span, within};
use crate::outcome::{Reason, Refusal, Result};

/// Temporaries get addresses that no host memory has.
pub const TEMPORARIES: Range<u64> = 1 << 62..1 << 63;
/// A buffer's first byte stands for a multiple of this, so an address is as aligned on the device as on the host.
const ALIGNMENT: u64 = 256;
/// Memory that may be unmapped is copied through a buffer of this size.
const PROBE_BYTES: u64 = 32 << 20;
/// No driver takes a longer pitch.
const LONGEST_PITCH: u64 = i32::MAX as u64;
/// The part of the device's memory that resident copies may fill between transactions.
const RESIDENT_QUARTERS: u64 = 3;
const EVERYTHING: Range<u64> = 0..u64::MAX;

/// The device memory that outlives a transaction.
#[derive(Default)]
pub struct Holdings {
    /// If the user allows copies of arrays to stay.
    pub resident: Option<Resident>,
    stock: Stock,
    /// By their first address. No two touch.
    homes: BTreeMap<u64, Home>,
}

impl Holdings {
    /// Whether copies of arrays have stayed.
    pub fn has_copies(&self) -> bool {
        !self.homes.is_empty()
    }

    /// Gives up the homes that hold nothing for a later transaction, and all of them if they crowd the device.
    fn tidy(&mut self, device: &mut dyn Device) {
        let useful = |home: &Home| self.resident.as_ref().is_some_and(|resident| resident.holds_part_of(&home.range));
        for (_, home) in self.homes.extract_if(.., |_, home| !useful(home)) {
            self.stock.give(device, home.allocation);
        }
        let held: u64 = self.homes.values().map(|home| home.allocation.bytes).sum();
        if held > device.properties().memory_bytes / 4 * RESIDENT_QUARTERS {
            self.forget(&EVERYTHING);
            self.tidy(device);
        }
    }

    fn forget(&mut self, range: &Range<u64>) {
        if let Some(resident) = &mut self.resident {
            resident.forget(range);
        }
    }
}

/// A device, seen through host addresses.
pub struct Mirror<'a> {
    /// The driver.
    pub device: &'a mut dyn Device,
    /// The threads for copies on the host.
    pub copier: Copier<'a>,
    /// The addresses whose current value is on the device or on the shelf, or does not matter.
    pub present: RangeSet<u64>,
    /// From host to device, so far.
    pub bytes_in: u64,
    /// From device to host, so far.
    pub bytes_out: u64,
    /// Whether uploads may overtake the kernels since the device's latest fork.
    pub uploads_beside: bool,
    shelf: Shelf,
    /// Whether homes have been given up to make room, after which no copy may stay.
    has_streamed: bool,
    held: &'a mut Holdings,
    /// Whether the host has every value that the device has.
    settled: bool,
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
        Location { buffer: self.allocation.buffer, offset: address - self.base }
    }

    /// Wide loads may read a little past an array.
    fn has_room_for(&self, range: &Range<u64>) -> bool {
        self.base <= range.start && range.end + ALIGNMENT <= self.base + self.allocation.bytes
    }
}

impl<'a> Mirror<'a> {
    /// One that has only the resident copies which are still right.
    pub fn new(device: &'a mut dyn Device, held: &'a mut Holdings, copier: Copier<'a>) -> Self {
        let present = held.resident.as_mut().map(Resident::survivors).unwrap_or_default();
        held.tidy(device);
        let (bytes_in, bytes_out, uploads_beside, shelf, has_streamed, settled) = Default::default();
        Self { device, copier, held, present, bytes_in, bytes_out, uploads_beside, shelf, has_streamed, settled }
    }

    /// Whether copies may outlive the transaction.
    pub fn is_resident(&self) -> bool {
        self.held.resident.is_some()
    }

    /// Ends a commit. No other thread can have written the `owned` ranges, so they are equal on both sides.
    pub fn settle(&mut self, owned: impl Iterator<Item = Range<u64>>) {
        self.settled = !self.has_streamed;
        if let Some(resident) = self.held.resident.as_mut().filter(|_| self.settled) {
            resident.watch(owned);
        }
    }

    /// Notes that the contents of a new block do not matter.
    pub fn disregard(&mut self, block: &Range<u64>) {
        self.held.forget(block);
        self.present.insert(block.clone());
    }

    /// Gives a range one home, moving in whatever it touches.
    pub fn house(&mut self, range: &Range<u64>) -> Result<()> {
        if self.home_of(range.start).is_some_and(|home| encloses(&home.range, range)) {
            return Ok(());
        }
        let old = self.homes_touching(range);
        let range = old.iter().fold(range.clone(), |range, home| span(&range, &home.range));
        let home = match old.iter().find(|home| home.has_room_for(&range)) {
            Some(roomy) => Home { range, ..roomy.clone() },
            // A halo fits in a little slack. What has grown once may keep growing, and gets more.
            None => self.build(length(&range) / if old.is_empty() { 64 } else { 8 }, range)?,
        };
        for old in &old {
            self.held.homes.remove(&old.range.start);
        }
        self.held.homes.insert(home.range.start, home.clone());
        let mut moved = Ok(());
        for old in old.iter().filter(|old| old.allocation.buffer != home.allocation.buffer) {
            let (to, from) = (home.locate(old.range.start), old.locate(old.range.start));
            moved = moved.and_then(|()| self.device.copy(to, from, length(&old.range)));
            self.held.stock.give(self.device, old.allocation);
        }
        moved.and_then(|()| self.restore(&home)).map_err(lost_values)
    }

    /// Forgets a range, and gives up the homes that lie inside it.
    pub fn evict(&mut self, range: &Range<u64>) {
        self.present.remove(range.clone());
        self.shelf.remove(range);
        self.held.forget(range);
        for home in self.homes_touching(range).iter().filter(|home| encloses(range, &home.range)) {
            self.held.homes.remove(&home.range.start);
            self.held.stock.give(self.device, home.allocation);
        }
    }

    /// The buffer that holds an address, and the address that the buffer's first byte stands for.
    pub fn buffer_of(&self, address: u64) -> Option<(Buffer, u64)> {
        self.home_of(address).map(|home| (home.allocation.buffer, home.base))
    }

    /// Overwrites a housed range.
    pub fn store(&mut self, address: u64, from: &[u8]) -> Result<()> {
        self.upload(self.locate(address)?, from)?;
        self.present.insert(address..address + from.len() as u64);
        Ok(())
    }

    /// Copies the parts of a range that are housed or on the shelf to the host.
    pub fn load(&mut self, address: u64, to: &mut [u8]) -> Result<()> {
        let range = address..address + to.len() as u64;
        self.shelf.parts(&range).for_each(|(part, bytes)| self.copier.copy(&mut to[within(address, &part)], bytes));
        for home in self.homes_touching(&range) {
            let part = common(&home.range, &range);
            if !part.is_empty() {
                self.device.download(&mut to[within(address, &part)], home.locate(part.start), self.copier)?;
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
        let Some(missing) = self.missing(range) else { return Ok(()) };
        self.watch_missing(&missing);
        // SAFETY: the caller's promise.
        self.fill(missing.start, unsafe { program::bytes(missing) })
    }

    /// Uploads what a housed range lacks, with zeros for what is not mapped.
    pub fn fetch_where_mapped(&mut self, range: &Range<u64>) -> Result<()> {
        let Some(missing) = self.missing(range) else { return Ok(()) };
        let mut copy = Block::new(length(&missing).min(PROBE_BYTES))?;
        for start in missing.clone().step_by(PROBE_BYTES as usize) {
            if let Some(part) = self.missing(&(start..missing.end.min(start + PROBE_BYTES))) {
                let copy = &mut copy[within(part.start, &part)];
                self.watch_missing(&part);
                if !self.copier.copy_where_mapped(part.start, copy)? {
                    self.held.forget(&part);
                }
                self.fill(part.start, copy)?;
            }
        }
        Ok(())
    }

    /// Uploads, from a copy of the host's bytes at `address`, those that are not present.
    pub fn fill(&mut self, address: u64, copy: &[u8]) -> Result<()> {
        let range = address..address + copy.len() as u64;
        for (start, strip) in strips(self.present.gaps(&range)) {
            let (to, end) = (self.locate(start)?, start + strip.pitch * (strip.count - 1) + strip.width);
            let from = &copy[within(address, &(start..end))];
            match strip.count {
                1 => self.upload(to, from)?,
                _ => self.device.upload_strip(to, from, strip).map(|()| self.bytes_in += strip.width * strip.count)?,
            }
        }
        self.present.insert(range);
        Ok(())
    }

    fn upload(&mut self, to: Location, from: &[u8]) -> Result<()> {
        self.bytes_in += from.len() as u64;
        let upload = if self.uploads_beside { Device::upload_beside } else { Device::upload };
        upload(self.device, to, from, self.copier)
    }

    /// Comes before the host's bytes are read, so that no write can slip in between.
    fn watch_missing(&mut self, range: &Range<u64>) {
        if let Some(resident) = &mut self.held.resident {
            resident.watch(self.present.gaps(range));
        }
    }

    /// From the first byte of the range that is not present to the last.
    fn missing(&self, range: &Range<u64>) -> Option<Range<u64>> {
        self.present.gaps(range).reduce(|first, next| first.start..next.end)
    }

    fn build(&mut self, slack: u64, range: Range<u64>) -> Result<Home> {
        let mut with_slack = |slack: u64| {
            let base = range.start.saturating_sub(slack) / ALIGNMENT * ALIGNMENT;
            let bytes = (range.end + slack + ALIGNMENT).next_multiple_of(ALIGNMENT) - base;
            Ok(Home { range: range.clone(), base, allocation: self.held.stock.take(self.device, bytes)? })
        };
        match with_slack(slack) {
            Err(Refusal { reason: Reason::Memory, .. }) => with_slack(0),
            result => result,
        }
    }

    fn locate(&self, address: u64) -> Result<Location> {
        let home = self.home_of(address).ok_or(Reason::Error.because("an address has no device memory"))?;
        Ok(home.locate(address))
    }

    fn home_of(&self, address: u64) -> Option<&Home> {
        self.held.homes.range(..=address).next_back().map(|(_, home)| home).filter(|home| home.range.contains(&address))
    }

    fn homes_touching(&self, range: &Range<u64>) -> Vec<Home> {
        let downwards = self.held.homes.range(..=range.end).rev().map(|(_, home)| home);
        downwards.take_while(|home| home.range.end >= range.start).cloned().collect()
    }
}

impl Drop for Mirror<'_> {
    fn drop(&mut self) {
        if !self.settled {
            self.held.forget(&EVERYTHING);
        }
        self.held.tidy(self.device);
        self.held.stock.trim(self.device);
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
                *strip = Strip { width, pitch, count: strip.count + 1 };
                continue;
            }
        }
        strips.push((range.start, Strip { width, pitch: width, count: 1 }));
    }
    strips
}
