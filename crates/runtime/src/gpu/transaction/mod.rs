//! The services of a GPU plan.

mod declaration;
mod slices;

use std::ffi::c_void;
use std::mem;
use std::ops::Range;
use std::time::Instant;

use gridlift_abi::{Candidate, Launch, Parameter, Reach};
use rangemap::RangeSet;

use self::declaration::{Hulls, hulls, in_program};
use self::slices::{Rows, Slices};
use super::changes::{Changes, Undo};
use super::device::{Argument, Device, Function};
use super::grid;
use super::mirror::{Mirror, PROGRAM, TEMPORARIES};
use super::stopwatch::{self, Stopwatch};
use super::variants::Variants;

use crate::guest::signals;
use crate::memory::program;
use crate::memory::{Access, common, within};
use crate::outcome::{Reason, Refusal, Result, Tally};

use crate::region::{Kernel, array};
use crate::run::{Executor, Free, Inspections};

/// Each temporary lies in the middle of a slot of its own.
const TEMPORARY_SLOT: u64 = 1 << 41;
/// Letting the program's handlers run takes two system calls.
const LAUNCHES_BETWEEN_SIGNALS: u64 = 16;
/// Stands for every array that has no bytes.
const NOWHERE: Range<u64> = TEMPORARIES.start..TEMPORARIES.start + 1;

/// Each access of the host's may cost a call of the driver. A plan that makes more than this many, and as many more for
/// each launch as a stencil's edges or a few gauges need, is running a long serial loop.
const FREE_HOST_ACCESSES: u64 = 4096;
const HOST_ACCESSES_PER_LAUNCH: u64 = 256;

/// One run on a device.
pub struct Transaction<'a> {
    /// What picks among the region's kernels.
    pub variants: &'a mut Variants,
    mirror: Mirror<'a>,
    changes: &'a mut Changes,
    kernels: Vec<(Kernel<'static>, Function)>,
    /// The part of each array that the latest declaration, or slice, has provided.
    arrays: Hulls,
    /// The rows of the nest that is about to be declared.
    cut: Option<Rows>,
    /// Those of the present nest, if it takes more than one slice.
    slices: Option<Slices>,
    /// The slots of temporaries: the number ever used, and those free again.
    slots: u64,
    free_slots: Vec<u64>,
    /// The live blocks that the program has allocated during the run.
    allocated: Vec<(Range<u64>, Free)>,
    /// The older blocks that it has freed.
    doomed: Vec<(u64, Free)>,
    /// The older blocks that nothing reads after the run.
    transients: RangeSet<u64>,
    /// The loads and stores that the host has made between the kernels.
    host_accesses: u64,
    /// Whether the device may have changed a value of the program's in this run.
    has_written: bool,
    /// Whether the directory is to outlive this run.
    stays_open: bool,
    stopwatch: Option<Stopwatch>,
    tally: Tally,
}

impl<'a> Transaction<'a> {
    /// Begins.
    pub fn new(
        mirror: Mirror<'a>,
        changes: &'a mut Changes,
        kernels: Vec<(Kernel<'static>, Function)>,
        variants: &'a mut Variants,
        timed: bool,
    ) -> Self {
        mirror.copies.present.insert(TEMPORARIES);
        Self {
            variants,
            mirror,
            changes,
            kernels,
            arrays: Vec::new(),
            cut: None,
            slices: None,
            slots: 0,
            free_slots: Vec::new(),
            allocated: Vec::new(),
            doomed: Vec::new(),
            transients: RangeSet::new(),
            host_accesses: 0,
            has_written: false,
            stays_open: false,
            stopwatch: timed.then(Stopwatch::default),
            tally: Tally::default(),
        }
    }

    /// Makes the writes the program's. After a failure the host can still run the region.
    pub fn commit(&mut self) -> Result<Tally> {
        if let Some(stopwatch) = &mut self.stopwatch {
            stopwatch.pause(self.mirror.device)?;
        }
        mem::take(&mut self.transients)
            .iter()
            .for_each(|block| self.forget(block));
        self.deliver(&[PROGRAM])?;
        self.allocated.clear();
        for (address, free) in self.doomed.drain(..) {
            // SAFETY: the program frees this block.
            unsafe { free(address as *mut c_void) };
        }
        Ok(self.tally())
    }

    /// Waits for the device, and downloads the results in some ranges. Returns the way back, or takes it after a failure.
    fn deliver(&mut self, ranges: &[Range<u64>]) -> Result<Vec<Undo>> {
        let mut undo = Vec::new();
        // SAFETY: the changes are those that the plan declared.
        let downloaded = unsafe { self.changes.download(&mut self.mirror, ranges, &mut undo) };
        if let Err(refusal) = downloaded
            .and_then(|()| self.mirror.device.finish())
            .and_then(|()| self.read_clock())
        {
            for saved in undo.iter().rev() {
                // SAFETY: nothing else has changed the memory since.
                unsafe { saved.restore(self.mirror.copier) };
            }
            return Err(refusal);
        }
        Ok(undo)
    }

    /// Ends the run with its results still on the device.
    ///
    /// A replay could not make a block again at the same address, so a run that leaves the heap changed commits.
    pub fn suspend(&mut self) -> Result<Tally> {
        if !self.allocated.is_empty() || !self.doomed.is_empty() {
            return self.commit();
        }
        self.read_clock()?;
        mem::take(&mut self.transients)
            .iter()
            .for_each(|block| self.forget(block));
        if self.changes.keeps_to_objects {
            let outside = self.changes.dirty_outside_objects();
            if !outside.is_empty() {
                let undo = self.deliver(&outside)?;
                self.changes.undo.extend(undo);
            }
        }
        self.stays_open = true;
        Ok(self.tally())
    }

    /// Ends a run that has been refused. The results of earlier runs stay if it has done them no harm.
    pub fn withdraw(&mut self, refusal: &Refusal) {
        self.stays_open =
            !self.has_written && !matches!(refusal.reason, Reason::Memory | Reason::Error);
    }

    fn tally(&self) -> Tally {
        Tally {
            bytes_in: self.mirror.bytes_in,
            bytes_out: self.mirror.bytes_out,
            ..self.tally
        }
    }

    fn read_clock(&mut self) -> Result<()> {
        if let Some(stopwatch) = &mut self.stopwatch {
            (self.tally.device_time, self.tally.serial_time) =
                stopwatch.read(self.mirror.device)?;
        }
        Ok(())
    }

    /// Gives the region up once its serial part has shown itself to be too long for a device.
    fn count_host_access(&mut self) -> Result<()> {
        self.host_accesses += 1;
        if self.host_accesses > FREE_HOST_ACCESSES + HOST_ACCESSES_PER_LAUNCH * self.tally.launches
        {
            return Err(Reason::Unavailable
                .because("a serial loop of the region would cross the bus for every element"));
        }
        Ok(())
    }

    /// Brings home what earlier regions have left in a range, so that later runs of the plan need not ask for it again.
    fn catch_up(&mut self, address: u64, bytes: usize) -> Result<()> {
        let range = address..address + bytes as u64;
        if self.has_written || self.is_temporary(&range) || !self.changes.dirty.overlaps(&range) {
            return Ok(());
        }
        let mut undo = Vec::new();
        // SAFETY: the changes are those that earlier plans have declared.
        let result = unsafe { self.changes.download(&mut self.mirror, &[range], &mut undo) };
        self.changes.undo.extend(undo);
        result
    }

    /// Replaces the bytes that the device may have changed, in a copy of the host's.
    fn update(&mut self, address: u64, copy: &mut [u8]) -> Result<()> {
        let range = address..address + copy.len() as u64;
        if !self.is_temporary(&range) {
            self.changes.read(&range);
        }
        let mut parts = Vec::new();
        for dirty in self
            .changes
            .dirty
            .overlapping(&range)
            .map(|dirty| common(dirty, &range))
        {
            parts.extend(
                self.mirror
                    .copies
                    .present
                    .overlapping(&dirty)
                    .map(|present| common(present, &dirty)),
            );
        }
        for part in parts {
            self.stopwatch
                .as_mut()
                .map_or(Ok(()), |stopwatch| stopwatch.pause(self.mirror.device))?;
            self.mirror
                .load(part.start, &mut copy[within(address, &part)])?;
        }
        Ok(())
    }

    /// Forgets all about memory whose life begins or ends.
    fn forget(&mut self, block: &Range<u64>) {
        self.mirror.evict(block);
        self.changes.forget(block);
    }

    fn buffer_arguments(&mut self, array: u64) -> Result<[Argument; 2]> {
        let hull = self
            .arrays
            .get(array as usize)
            .cloned()
            .flatten()
            .unwrap_or(NOWHERE);
        self.mirror.house(&hull)?;
        let (buffer, base) = self
            .mirror
            .buffer_of(hull.start)
            .ok_or(Reason::Error.because("an array has no buffer"))?;
        Ok([Argument::Buffer(buffer), Argument::Word(base)])
    }
}

impl Executor for Transaction<'_> {
    fn has_launched(&self) -> bool {
        self.tally.launches > 0
    }

    fn inspections(&mut self) -> &mut Inspections {
        &mut self.changes.inspections
    }

    fn declare(&mut self, accesses: &[Access]) -> Result<()> {
        match self.cut.take() {
            Some(rows) => self
                .declare_in_slices(rows, accesses)
                .map(|slices| self.slices = slices),
            None => {
                let hulls = hulls(accesses);
                self.house(&hulls)
                    .and_then(|()| self.provide(accesses, hulls))
            }
        }
    }

    fn cut(&mut self, rows: u64, reaches: &[Reach], is_awaited: bool) {
        self.cut = Some(Rows {
            count: rows,
            reaches: reaches.to_vec(),
            is_awaited,
        });
    }

    fn next_slice(&mut self, rows_left: u64) -> Result<u64> {
        let Some(mut slices) = self.slices.take() else {
            return Ok(rows_left);
        };
        let height = self.provide_slice(&mut slices, rows_left)?;
        self.slices = (height < rows_left).then_some(slices);
        Ok(height)
    }

    fn choose(&mut self, candidates: &[Candidate]) -> usize {
        self.variants.choose(candidates)
    }

    unsafe fn launch(&mut self, launch: &Launch) -> Result<()> {
        if launch.groups.contains(&0) {
            return Ok(());
        }
        if self.tally.launches % LAUNCHES_BETWEEN_SIGNALS == LAUNCHES_BETWEEN_SIGNALS - 1 {
            signals::admitted(|| ());
        }
        let (kernel, function) = self.kernels[launch.kernel as usize];
        // SAFETY: the plan passes one word for each parameter.
        let words = unsafe { array(launch.arguments, kernel.parameters.len() as u64) };
        let mut arguments = vec![Argument::Word(0); 3];
        for (parameter, &word) in kernel.parameters.iter().zip(words) {
            match parameter {
                Parameter::Word => arguments.push(Argument::Word(word)),
                Parameter::Array => arguments.extend(self.buffer_arguments(word)?),
            }
        }
        // SAFETY: the caller's promise.
        let partition = unsafe { kernel.partition(launch) };
        // SAFETY: the partition is the plan's.
        unsafe { self.mirror.device.announce(launch.groups, partition) };
        if let Some(partition) = partition.filter(|_| self.stopwatch.is_some()) {
            let arrays = kernel
                .parameters
                .iter()
                .zip(words)
                .filter(|(parameter, _)| **parameter == Parameter::Array);
            let hull = |(_, &array): (_, &u64)| {
                self.arrays
                    .get(array as usize)
                    .cloned()
                    .flatten()
                    .unwrap_or_default()
            };
            let hulls: Vec<_> = arrays.map(hull).collect();
            // SAFETY: the partition is the plan's.
            self.tally.kernel_bytes +=
                unsafe { super::traffic::of_launch(launch.groups, partition, &hulls) };
        }
        let properties = self.mirror.device.properties();
        let mut most = properties.most_groups;
        most[0] = most[0].min(properties.most_threads_x / u64::from(kernel.group_size));
        let mut queue = |device: &mut dyn Device| {
            grid::split(launch.groups, most).try_for_each(|(first, groups)| {
                arguments[..3].copy_from_slice(&first.map(Argument::Word));
                device.launch(function, kernel.group_size, groups, &arguments)
            })
        };
        let threads = launch
            .groups
            .into_iter()
            .fold(u64::from(kernel.group_size), u64::saturating_mul);
        let is_serial = threads == 1 || partition.is_some_and(|partition| partition.is_serial != 0);
        self.tally.first_launch.get_or_insert_with(Instant::now);
        self.tally.launches += 1;
        self.tally.threads = self.tally.threads.max(threads);
        match (self.variants.clock_of(launch.kernel), &mut self.stopwatch) {
            (Some(clock), _) => {
                stopwatch::time_at_once(self.mirror.device, queue).map(|time| *clock += time)
            }
            (None, Some(stopwatch)) => stopwatch.time(self.mirror.device, is_serial, queue),
            (None, None) => queue(self.mirror.device),
        }
    }

    unsafe fn read(&mut self, address: u64, to: &mut [u8]) -> Result<()> {
        self.count_host_access()?;
        self.catch_up(address, to.len())?;
        if address >= TEMPORARIES.start {
            to.fill(0);
        } else {
            // SAFETY: the caller's promise.
            to.copy_from_slice(unsafe { program::bytes(address..address + to.len() as u64) });
        }
        self.update(address, to)
    }

    fn read_where_mapped(&mut self, address: u64, to: &mut [u8]) -> Result<()> {
        self.catch_up(address, to.len())?;
        program::copy_where_mapped(address, to)?;
        self.update(address, to)
    }

    unsafe fn write(&mut self, address: u64, from: &[u8]) -> Result<()> {
        self.count_host_access()?;
        let range = address..address + from.len() as u64;
        self.mirror.house(&range)?;
        self.mirror.store(address, from)?;
        self.changes.dirty.insert(range.clone());
        if !self.is_temporary(&range) {
            self.has_written = true;
            self.changes.lend(&range);
            self.changes.note_object(&range);
            self.changes.write_range(range);
        }
        Ok(())
    }

    fn temporary(&mut self, bytes: u64) -> Result<u64> {
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.slots += 1;
            self.slots
        });
        if bytes > TEMPORARY_SLOT / 4 || slot >= TEMPORARIES.start / TEMPORARY_SLOT {
            return Err(
                Reason::Memory.because(format!("a temporary of {bytes} bytes is too large"))
            );
        }
        let address = TEMPORARIES.start + slot * TEMPORARY_SLOT + TEMPORARY_SLOT / 2;
        self.mirror.house(&(address..address + bytes.max(1)))?;
        Ok(address)
    }

    fn release(&mut self, address: u64) {
        if TEMPORARIES.contains(&address) {
            let start = address - address % TEMPORARY_SLOT;
            self.forget(&(start..start + TEMPORARY_SLOT));
            self.mirror.copies.present.insert(TEMPORARIES);
            self.free_slots
                .push((start - TEMPORARIES.start) / TEMPORARY_SLOT);
        }
    }

    fn is_temporary(&self, range: &Range<u64>) -> bool {
        range.start >= TEMPORARIES.start
    }

    fn allocated(&mut self, block: Range<u64>, free: Free) {
        self.changes.forget(&block);
        self.changes.lend(&block);
        self.changes.private.insert(block.clone());
        self.mirror.disregard(&block);
        self.allocated.push((block, free));
    }

    fn transient(&mut self, block: Range<u64>, is_blank: bool) {
        if is_blank {
            self.changes.lend(&block);
            self.mirror.disregard(&block);
        }
        self.transients.insert(block);
    }

    unsafe fn freed(&mut self, address: u64, free: Free) {
        match self
            .allocated
            .iter()
            .position(|(block, _)| block.start == address)
        {
            Some(index) => {
                let (block, _) = self.allocated.swap_remove(index);
                self.forget(&block);
                // SAFETY: the caller's promise.
                unsafe { free(address as *mut c_void) };
            }
            None if address != 0 => self.doomed.push((address, free)),
            None => {}
        }
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if let Some(stopwatch) = self.stopwatch.take() {
            stopwatch.discard(self.mirror.device);
        }
        for (block, free) in mem::take(&mut self.allocated) {
            self.forget(&block);
            // SAFETY: the transaction is discarded, so the program never sees this block.
            unsafe { free(block.start as *mut c_void) };
        }
        self.forget(&TEMPORARIES);
        if !self.stays_open || self.changes.used.is_empty() {
            self.mirror.clear();
            self.changes.clear();
        }
    }
}
