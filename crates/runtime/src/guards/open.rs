//! An open transaction, and what the host's accesses do to it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::mem::{self, ManuallyDrop};
use std::ops::Range;
use std::ptr;
use std::time::Instant;

use gridlift_abi::{LEAST_BULK_BYTES, Spot};

use super::heap::Blocks;
use super::homecoming::{self, Homecoming};
use super::homecoming::{Cause, Occasion};
use super::journal::{Journal, Rerun};
use super::requests::Requests;
use super::{apart, stress};
use crate::gpu;
use crate::gpu::{DeviceAccess, Directory, Undo};
use crate::guest::signals::{self, Postponed};
use crate::host::{self, Copier, FloatMode};
use crate::log;
use crate::memory::{Shape, coalesce, length, mappings, meet, program};
use crate::outcome::{Reason, Result};
use crate::region::Call;

/// The journal may take this much host memory, and half of what the transaction has on the device.
const FREE_JOURNAL_BYTES: u64 = 16 << 20;
/// A replay may take this many operations, or more if closing the transaction would otherwise cost a noticeable share.
const FREE_REPLAY_WORK: f64 = 1e12;
const REPLAY_WORK_PER_BYTE: f64 = 2000.0;

/// Between two regions the host may make this many checks, and one more for so many bytes on the device. They then
/// have cost about as much as closing the transaction.
const FREE_CHECKS: u64 = 20_000;
const BYTES_PER_CHECK: u64 = 256;
const CHECKS_PER_DOWNLOAD: u64 = 300;

/// A read of one value that misses within this distance of the last miss brings a longer stretch home.
const NEAR_MISS_BYTES: u64 = 64 << 10;
const LONGEST_VALUE: u64 = 64;
const READ_AHEAD_GROWTH: u64 = 4;
/// A box with more runs than this is downloaded with its gaps.
const MOST_SINGLE_RUNS: u64 = 16;
/// Runs that follow each other more closely than this are not worth telling apart.
const LEAST_PITCH: u64 = 512;

thread_local! {
    /// The loops that have used up the host's patience, and the regions that have spoilt a transaction, by address.
    /// It has no destructor, because the C library ends the program if it lacks the memory to register one.
    static TROUBLESOME: RefCell<ManuallyDrop<BTreeSet<usize>>> = const { RefCell::new(ManuallyDrop::new(BTreeSet::new())) };
}

fn is_troublesome<T>(place: &T) -> bool {
    TROUBLESOME.with_borrow(|known| known.contains(&ptr::from_ref(place).addr()))
}

fn mark_troublesome<T>(place: &T) {
    TROUBLESOME.with_borrow_mut(|known| known.insert(ptr::from_ref(place).addr()));
}

/// Why a transaction cannot stay open.
pub enum Stop {
    /// Its results must come home.
    Close(Cause),
    /// The device no longer has them.
    Lost,
}

/// A transaction that outlives its regions. The program's signal handlers wait for as long as it exists.
pub struct Open {
    /// Where its data is.
    pub directory: Directory,
    journal: Journal,
    pub(super) blocks: Blocks,
    pub(super) requests: Requests,
    /// While requests are pending, the ranges that a replay may have to mend.
    at_stake: Option<Vec<Range<u64>>>,
    /// What the directory has had on the device after the latest region.
    pub(super) device_bytes: u64,
    /// Whether a region has run since the host last waited for the device to read a clock.
    may_be_busy: bool,
    /// What the host's accesses have cost since then.
    checks: u64,
    /// The latest loop that has been entered with checks since then.
    checked_loop: Option<&'static Spot>,
    /// The latest stretch that a single value has brought home since then.
    read_ahead: Option<Range<u64>>,
    /// The mappings that other processes can see, once that has mattered.
    shared: Option<Vec<Range<u64>>>,
    pub(super) latest_record: log::Latest,
    handlers: Postponed,
}

fn copier() -> Copier<'static> {
    let pool = host::pool();
    Copier {
        pool,
        threads: if host::in_openmp_team() {
            1
        } else {
            pool.size()
        },
    }
}

impl Open {
    /// One that no region has run in yet.
    pub fn new() -> Box<Self> {
        let handlers = signals::postpone_handlers();
        Box::new(Self {
            directory: Default::default(),
            journal: Default::default(),
            blocks: Default::default(),
            requests: Default::default(),
            at_stake: None,
            device_bytes: 0,
            may_be_busy: false,
            checks: 0,
            checked_loop: Default::default(),
            read_ahead: Default::default(),
            shared: Default::default(),
            latest_record: Default::default(),
            handlers,
        })
    }

    /// Whether the program has signal handlers, which must wait.
    pub fn delays_handlers(&self) -> bool {
        self.handlers.are_any()
    }

    /// Why the transaction must be closed before a region runs, if it must.
    pub fn objection_to(&self, call: &Call) -> Option<Cause> {
        let most_work = FREE_REPLAY_WORK.max(REPLAY_WORK_PER_BYTE * self.device_bytes as f64);
        if self.handlers.is_due() {
            Some(Cause::Signal)
        } else if self.journal.work > most_work || !self.has_room_for(0) {
            Some(Cause::Journal)
        } else {
            is_troublesome(call.region).then_some(Cause::Region)
        }
    }

    fn has_room_for(&self, bytes: u64) -> bool {
        // Held blocks have homes on the device too, which must not raise their own bound.
        let live_bytes = self.device_bytes.saturating_sub(self.blocks.bytes());
        self.journal.bytes.saturating_add(bytes) <= FREE_JOURNAL_BYTES + self.device_bytes / 2
            && self.blocks.bytes() <= FREE_JOURNAL_BYTES + 2 * live_bytes
    }

    /// Brings home the results that could not be [computed again](apart::replay) while MPI works on a buffer.
    pub(super) fn prepare_for_request(&mut self, occasion: Occasion) -> Result<(), Stop> {
        let outside = self.directory.stale_outside_objects();
        if outside.is_empty() {
            return Ok(());
        }
        self.logged(occasion, |device, undo| device.bring_home(&outside, undo))
    }

    /// A failure empties the directory, so this comes before anything that may fail.
    fn note_what_is_at_stake(&mut self) {
        let are_pending = self.requests.are_pending();
        self.directory.keep_to_objects(are_pending);
        self.at_stake = are_pending.then(|| self.directory.known_objects());
    }

    /// Runs a region through `transact`, which is told whether it may leave the results on the device.
    ///
    /// Afterwards the directory is empty if the transaction has ended. The host then has all earlier results.
    pub fn run_region<T>(
        &mut self,
        call: &Call,
        frame_bytes: u64,
        mode: FloatMode,
        transact: impl FnOnce(&mut Directory, bool) -> Result<T>,
    ) -> Result<T> {
        let rerun = call
            .region
            .cpu_plan
            .and_then(|_| Rerun::of(call, frame_bytes, mode).ok());
        let may_stay = rerun.is_some();
        self.note_what_is_at_stake();
        let result = transact(&mut self.directory, may_stay);
        self.journal.add_downloads(self.directory.take_undo());
        match (&result, rerun.filter(|_| !self.directory.is_empty())) {
            (Ok(_), Some(rerun)) => {
                self.journal.add_region(rerun, call);
                self.device_bytes = self.directory.bytes();
                self.may_be_busy = true;
                self.checks = 0;
                self.checked_loop = None;
                self.read_ahead = None;
            }
            (Ok(_), None) if may_stay && !self.journal.is_empty() => {
                let dropped = Homecoming {
                    bytes_dropped: self.device_bytes,
                    ..Moved::default().since(Instant::now())
                };
                homecoming::record(Occasion::before(call.region, Cause::Allocation), dropped);
            }
            (Err(refusal), _) if self.directory.is_empty() && !self.journal.is_empty() => {
                if refusal.reason != Reason::Error {
                    mark_troublesome(call.region);
                }
                self.end(Occasion::before(call.region, Cause::Failure), Stop::Lost);
            }
            _ => {}
        }
        result
    }

    /// Gives the host all results, from the device or else from the cores.
    pub fn end(&mut self, occasion: Occasion, stop: Stop) {
        let start = Instant::now();
        let bytes_dropped = self.directory.bytes();
        super::note_interruption();
        let brought = match stop {
            Stop::Close(cause) => self
                .on_device(|device, undo| device.bring_all_home(undo))
                .ok()
                .zip(Some(cause)),
            Stop::Lost => None,
        };
        if let (Some((_, Cause::TooManyChecks)), Some(spot)) = (brought, self.checked_loop) {
            mark_troublesome(spot);
        }
        let mut directory = mem::take(&mut self.directory);
        if let Some(gpu) = gpu::shared().lock().opened() {
            gpu.release(&mut directory, copier());
        }
        let journal = mem::take(&mut self.journal);
        if brought.is_none() {
            match self.at_stake.take() {
                None => journal.replay(copier()),
                Some(ranges) => apart::replay(journal, &ranges, copier),
            }
        }
        self.blocks = Blocks::default();
        let (moved, cause) = brought.unwrap_or((Moved::default(), Cause::Failure));
        if bytes_dropped > 0 || brought.is_none() {
            homecoming::record(
                occasion.because(cause),
                Homecoming {
                    bytes_dropped,
                    ..moved.since(start)
                },
            );
        }
        self.latest_record = log::Latest::default();
    }

    fn on_device(
        &mut self,
        work: impl FnOnce(&mut DeviceAccess, &mut Vec<Undo>) -> Result<()>,
    ) -> Result<Moved, Stop> {
        self.note_what_is_at_stake();
        if stress::is_loss_due() {
            return Err(Stop::Lost);
        }
        let mut undo = Vec::new();
        let mut gpus = gpu::shared().lock();
        let gpu = gpus.opened().ok_or(Stop::Lost)?;
        let tally = gpu.attend(&mut self.directory, copier(), |device| {
            work(device, &mut undo)
        });
        self.journal.add_downloads(undo);
        tally
            .map(|tally| Moved {
                bytes_in: tally.bytes_in,
                bytes_out: tally.bytes_out,
            })
            .map_err(|_| Stop::Lost)
    }

    fn logged(
        &mut self,
        occasion: Occasion,
        work: impl FnOnce(&mut DeviceAccess, &mut Vec<Undo>) -> Result<()>,
    ) -> Result<(), Stop> {
        let start = Instant::now();
        let moved = self.on_device(work)?;
        self.checks += CHECKS_PER_DOWNLOAD;
        super::note_download(moved.bytes_out);
        if moved.bytes_in + moved.bytes_out > 0 {
            homecoming::record(occasion, moved.since(start));
        }
        Ok(())
    }

    /// Waits for the kernels that are still queued, so that the program's own timers count them.
    pub(super) fn await_device(&mut self) -> Result<(), Stop> {
        if mem::take(&mut self.may_be_busy) {
            self.on_device(|device, _| device.finish())?;
        }
        Ok(())
    }

    /// Counts a check, and returns whether the host may go on making them.
    pub(super) fn count_check(&mut self) -> bool {
        self.checks += 1;
        self.checks <= FREE_CHECKS + self.device_bytes / BYTES_PER_CHECK
    }

    /// Whether a loop that has a check at each access is worth trying with the transaction open.
    pub(super) fn admits_loop(&mut self, spot: &'static Spot) -> bool {
        self.checked_loop = Some(spot);
        !is_troublesome(spot)
    }

    /// Prepares a box for the host's reads.
    pub(super) fn read(&mut self, occasion: Occasion, shape: &Shape) -> Result<(), Stop> {
        let hull = shape.hull();
        if !self.directory.is_stale(&hull) {
            return Ok(());
        }
        let mut wanted = match shape.run_count() {
            1 if length(&hull) <= LONGEST_VALUE => vec![self.read_ahead_of(hull)],
            ..=MOST_SINGLE_RUNS => coalesce(shape.runs(), 0),
            _ => vec![hull],
        };
        wanted.retain(|range| self.directory.is_stale(range));
        self.logged(occasion, |device, undo| device.bring_home(&wanted, undo))
    }

    /// A loop that misses again and again must not call the driver for every element.
    fn read_ahead_of(&mut self, value: Range<u64>) -> Range<u64> {
        let longer = self.read_ahead.take().and_then(|last| {
            let distance = value
                .start
                .saturating_sub(last.end)
                .max(last.start.saturating_sub(value.end));
            let reach = READ_AHEAD_GROWTH * (length(&last) + distance);
            let stretch = if value.start < last.start {
                value.start.saturating_sub(reach)..value.end
            } else {
                value.start..value.end + reach
            };
            (distance <= NEAR_MISS_BYTES.max(length(&last))).then_some(stretch)
        });
        self.read_ahead.insert(longer.unwrap_or(value)).clone()
    }

    /// Prepares a string for the host's reads. The pointer may be one that is only printed.
    pub(super) fn read_text(&mut self, occasion: Occasion, mut address: u64) -> Result<(), Stop> {
        let mut piece = [0; 256];
        while let Some(shape) =
            Shape::contiguous(address..address.saturating_add(piece.len() as u64))
        {
            self.read(occasion, &shape)?;
            program::copy_where_mapped(address, &mut piece)
                .map_err(|_| Stop::Close(occasion.cause))?;
            if piece.contains(&0) {
                break;
            }
            address = shape.hull().end;
        }
        Ok(())
    }

    /// Prepares for the host to write every byte of a box.
    pub(super) fn overwrite(&mut self, occasion: Occasion, shape: &Shape) -> Result<(), Stop> {
        let hull = shape.hull();
        if shape.run_count() > MOST_SINGLE_RUNS && length(&hull) / shape.run_count() < LEAST_PITCH {
            // The gaps are given up with the runs, so their results come home. That must be undone after the write is.
            self.read(occasion, shape)?;
            self.save(*shape)?;
            self.directory.invalidate(&hull);
            return Ok(());
        }
        if shape.run_count() == 1 {
            self.save_lent(&hull)?;
        } else {
            self.save(*shape)?;
        }
        for run in shape.runs() {
            self.directory.invalidate(&run);
            self.directory.take_back(&run);
        }
        Ok(())
    }

    fn save_lent(&mut self, range: &Range<u64>) -> Result<(), Stop> {
        let parts: Vec<_> = self
            .directory
            .lent(range)
            .filter_map(Shape::contiguous)
            .collect();
        parts.into_iter().try_for_each(|part| self.save(part))
    }

    fn save(&mut self, shape: Shape) -> Result<(), Stop> {
        // SAFETY: the host is about to write the box, or it is a part of the stack.
        let is_saved =
            self.has_room_for(shape.bytes()) && unsafe { self.journal.add_write(shape) }.is_ok();
        if !is_saved {
            return Err(Stop::Close(Cause::Journal));
        }
        self.directory.note_journalled(&shape.hull());
        Ok(())
    }

    /// Forgets variables that are about to go out of scope.
    pub(super) fn leave_stack(&mut self, range: &Range<u64>) -> Result<(), Stop> {
        self.save_lent(range)?;
        self.directory.leave_stack(range);
        Ok(())
    }

    /// Makes a copy on the device if its source is there. Returns whether it has.
    pub(super) fn copy(
        &mut self,
        occasion: Occasion,
        to: &Range<u64>,
        from: &Range<u64>,
    ) -> Result<bool, Stop> {
        let is_there = self.directory.is_stale(from) || self.directory.is_present(from);
        if length(to) < LEAST_BULK_BYTES || meet(to, from) || !is_there {
            return Ok(false);
        }
        // SAFETY: this is the program's own copy.
        self.logged(occasion, |device, _| unsafe { device.copy(to, from) })?;
        self.journal.add_copy(to.start, from.clone());
        Ok(true)
    }

    /// Makes a fill on the device if regions use its range. Returns whether it has.
    pub(super) fn fill(
        &mut self,
        occasion: Occasion,
        range: &Range<u64>,
        byte: u8,
    ) -> Result<bool, Stop> {
        if length(range) < LEAST_BULK_BYTES || self.directory.lent(range).next().is_none() {
            return Ok(false);
        }
        self.logged(occasion, |device, _| device.fill(range, byte))?;
        self.journal.add_fill(range.clone(), byte);
        Ok(true)
    }

    /// Whether another process could look at memory that the transaction uses, once it has heard from this one.
    pub(super) fn uses_shared_memory(&mut self) -> bool {
        let shared = self.shared.get_or_insert_with(|| match mappings::all() {
            Ok(all) => all
                .into_iter()
                .filter(|mapping| mapping.is_shared)
                .map(|mapping| mapping.range)
                .collect(),
            Err(_) => Vec::from([0..u64::MAX; 1]),
        });
        shared.iter().any(|mapping| self.directory.is_used(mapping))
    }
}

/// What has crossed the bus.
#[derive(Clone, Copy, Default)]
struct Moved {
    bytes_in: u64,
    bytes_out: u64,
}

impl Moved {
    fn since(self, start: Instant) -> Homecoming {
        Homecoming {
            bytes_in: self.bytes_in,
            bytes_out: self.bytes_out,
            bytes_dropped: 0,
            elapsed: start.elapsed(),
        }
    }
}
