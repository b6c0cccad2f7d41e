//! What one thread needs to run iterations: its state, its copies of scratch, its tape and its undo log.

use std::ops::Range;
use std::ptr;
use std::sync::OnceLock;
use std::time::Instant;

use gridlift_abi::{OuterLoop, workspace};
use gridlift_summary::{Plan, Role, Summary};

use super::checks::Checker;
use super::contest::Task;
use super::race::Race;
use super::undo::UndoLog;
use super::vectors::{Interleaved, LANES, Vectors};
use crate::memory::program::PAGE;
use crate::memory::{Reservation, length};
use crate::outcome::Result;

/// A tape holds this much. Running off its end is a fault, which gives up the run.
pub const TAPE_BYTES: u64 = 8 << 20;
const WORD: usize = size_of::<u64>();
/// No program has memory from here on, and a negative subscript counts as beyond it.
const ADDRESS_END: u64 = 1 << 62;
/// Keeps the words of two workspaces off one cache line.
const PADDING_WORDS: usize = 16;

/// One call of an outer loop that may run in parallel.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub code: &'a OuterLoop,
    pub summary: &'a Summary,
    pub plan: &'a Plan,
    pub frame: *mut u8,
    /// The frame's state when the call began.
    pub initial: &'a [u64],
    /// How many of the plan's iterations are to run.
    pub iterations: u64,
    /// Set if they run in the lanes of vectors, as far as they fill them.
    pub vectors: Option<&'a Vectors<'a>>,
    /// The winner of a race within this call, once that is over.
    pub winner: &'a OnceLock<Task>,
    /// The arrays that the call fills, and that had no memory when it began.
    pub fresh: &'a [Range<u64>],
}

// SAFETY: threads only read the frame's inputs, and write its state one at a time.
unsafe impl Sync for Job<'_> {}

/// It is kept from call to call, so that its pages are there already.
#[derive(Default)]
#[repr(align(128))]
pub struct Workspace {
    pub state: Vec<u64>,
    words: Vec<u64>,
    /// In a run that may be given up, a copy is left alone while it holds the last committed iteration's contents.
    copies: [Reservation; 2],
    /// For each copy, what leads from each piece of scratch to its place there.
    shifts: [Vec<u64>; 2],
    is_filled: [bool; 2],
    /// The copy that the present chunk uses.
    copy_number: usize,
    interleaved: Interleaved,
    tape: Reservation,
    pub tape_start: u64,
    pub undo: UndoLog,
    pub checker: Checker,
    /// Only one thread has one.
    pub race: Option<Race>,
}

/// # Safety
/// Both ranges are mapped, and no other thread uses the target.
unsafe fn copy(from: u64, to: u64, bytes: u64) {
    // SAFETY: the caller's promise.
    unsafe { ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes as usize) }
}

/// The bytes between two of some sorted ranges, from the last that ends at or before an address.
fn gap_around(sorted: &[Range<u64>], address: u64) -> Range<u64> {
    let (before, after) = sorted.split_at(sorted.partition_point(|own| own.end <= address));
    before.last().map_or(0, |last| last.end)..after.first().map_or(ADDRESS_END, |next| next.start)
}

/// The same for all that a plan writes. If the address is written, the gap ends before it.
pub fn free_gap(plan: &Plan, address: u64) -> Range<u64> {
    let in_place = gap_around(&plan.written, address);
    let in_order = gap_around(&plan.written_in_order, address);
    in_place.start.max(in_order.start)..in_place.end.min(in_order.end)
}

impl Job<'_> {
    /// Chunks start at multiples of this many iterations.
    pub fn group_size(&self) -> u64 {
        if self.vectors.is_some() { LANES } else { 1 }
    }

    /// The last of a workspace's words.
    fn checks_word(&self) -> usize {
        workspace::checks(self.summary.shift_count(), self.summary.watches.len())
    }

    /// The iterations in some of those groups.
    pub fn iterations_of(&self, groups: Range<u64>) -> Range<u64> {
        let start_of = |group: u64| (group * self.group_size()).min(self.iterations);
        start_of(groups.start)..start_of(groups.end)
    }

    /// Sets the variables that change by a fixed step to their values in an iteration.
    pub fn place_inductions(&self, state: &mut [u64], iteration: u64) {
        for induction in &self.plan.inductions {
            let word = induction.offset / WORD;
            state[word] =
                self.initial[word].wrapping_add(iteration.wrapping_mul(induction.step as u64));
        }
    }

    /// Makes a workspace's state that of the frame, but for the ordered part's words.
    pub fn publish(&self, state: &[u64]) {
        for word in (1..self.initial.len())
            .filter(|word| !self.summary.ordered_words.contains(&(word * WORD)))
        {
            // SAFETY: the frame starts with the state, and one thread at a time writes it.
            unsafe { self.frame.cast::<u64>().add(word).write(state[word]) };
        }
    }
}

impl Workspace {
    /// Gets all memory for a job, so that nothing can fail once it has begun.
    pub fn prepare(&mut self, job: &Job, copy_count: usize) -> Result<()> {
        self.state.clear();
        self.state.reserve(job.initial.len() + PADDING_WORDS);
        self.state.extend(job.initial);
        self.words.clear();
        self.words.resize(job.checks_word() + 1 + PADDING_WORDS, 0);
        self.is_filled = [false; 2];
        let bytes = job
            .plan
            .scratch
            .iter()
            .map(|piece| length(&piece.hull) + PAGE)
            .sum();
        for (reservation, shifts) in self
            .copies
            .iter_mut()
            .zip(&mut self.shifts)
            .take(copy_count)
        {
            let mut free = reservation.at_least(bytes)?.start;
            shifts.clear();
            for piece in &job.plan.scratch {
                // Whole pages keep every alignment.
                let shift =
                    free.wrapping_sub(piece.hull.start).wrapping_add(PAGE - 1) & !(PAGE - 1);
                shifts.push(shift);
                free = piece.hull.end.wrapping_add(shift);
            }
        }
        (self.checker.work_lists).prepare(job.summary, job.iterations)?;
        if let Some(vectors) = job.vectors {
            self.interleaved.prepare(vectors)?;
        }
        if job.code.replay.is_some() {
            self.tape_start = self.tape.at_least(TAPE_BYTES)?.start;
        }
        Ok(())
    }

    /// Gets ready to run iterations with one of the copies.
    ///
    /// # Safety
    /// What the plan reads of its scratch is mapped, or a fault is survivable.
    pub unsafe fn begin(&mut self, job: &Job, copy_number: usize, cancelled: u64) {
        for (piece, &shift) in job.plan.scratch.iter().zip(&self.shifts[copy_number]) {
            for range in piece.read.iter().filter(|_| !self.is_filled[copy_number]) {
                // SAFETY: the caller's promise, and the copy is this workspace's.
                unsafe { copy(range.start, range.start.wrapping_add(shift), length(range)) };
            }
        }
        self.is_filled[copy_number] = true;
        self.checker.failure = None;
        self.copy_number = copy_number;
        self.words[workspace::TAPE] = self.tape_start;
        self.words[workspace::CANCELLED] = cancelled;
        let first_watch = workspace::watch(job.summary.shift_count(), 0);
        for extremes in self.words[first_watch..]
            .chunks_exact_mut(2)
            .take(job.summary.watches.len())
        {
            extremes.copy_from_slice(&[u64::MAX, 0]);
        }
    }

    /// Runs some iterations from the workspace's state on. Returns whether all got to their ends.
    ///
    /// # Safety
    /// The workspace has begun, and no other thread runs these iterations.
    pub unsafe fn run(&mut self, job: &Job, iterations: &Range<u64>) -> bool {
        let mut rest = iterations.clone();
        while length(&rest) >= LANES
            && let Some(mut race) = self.race.take()
        {
            let count = race.lap_iterations().min(length(&rest) / LANES * LANES);
            let lap = rest.start..rest.start + count;
            let start = Instant::now();
            // SAFETY: the caller's promises.
            if !unsafe { self.run_task(race.runner(), job, &lap) } {
                return false;
            }
            match race.record(count, start.elapsed()) {
                Some(winner) => _ = job.winner.set(winner),
                None => self.race = Some(race),
            }
            rest.start = lap.end;
        }
        let task = job.winner.get().copied().unwrap_or(Task::Vector);
        // SAFETY: the caller's promises.
        rest.is_empty() || unsafe { self.run_task(task, job, &rest) }
    }

    /// The scalar task stands in for a vector task that the job lacks, and for iterations that fill no vector.
    ///
    /// # Safety
    /// As for [`Self::run`].
    unsafe fn run_task(&mut self, task: Task, job: &Job, iterations: &Range<u64>) -> bool {
        let mut rest = iterations.clone();
        let is_in_vectors = task == Task::Vector && length(iterations) >= LANES;
        if let Some(vectors) = job.vectors.filter(|_| is_in_vectors) {
            let groups = length(iterations) / LANES;
            job.place_inductions(&mut self.state, rest.start);
            // SAFETY: the caller's promises, and the iterations of one group are as independent as any others.
            if !unsafe {
                self.interleaved
                    .run(vectors, job.frame, &mut self.state, groups, &mut self.words)
            } {
                return false;
            }
            rest.start += groups * LANES;
            if rest.is_empty() {
                // The original loop may take over after any chunk of a speculative run.
                if rest.end == job.iterations || job.plan.is_speculative {
                    self.interleaved
                        .copy_last_lane(vectors, &self.shifts[self.copy_number]);
                }
                return true;
            }
        }
        for (piece, &shift) in job.plan.scratch.iter().zip(&self.shifts[self.copy_number]) {
            piece
                .shifts
                .iter()
                .for_each(|&number| self.words[workspace::shift(number)] = shift);
        }
        job.place_inductions(&mut self.state, rest.start);
        self.words[job.checks_word()] = self.checker.begin(job.plan, &rest);
        // SAFETY: the plan has shown that the iterations touch nothing that another thread's do.
        unsafe {
            (job.code.task)(
                job.frame,
                self.state.as_mut_ptr(),
                length(&rest),
                self.words.as_mut_ptr(),
            )
        }
    }

    pub fn words(&mut self) -> *mut u64 {
        self.words.as_mut_ptr()
    }

    pub fn recorded_bytes(&self) -> u64 {
        self.words[workspace::TAPE] - self.tape_start
    }

    /// All that a watch has seen, if anything.
    pub fn watched(&self, job: &Job, number: usize) -> Option<Range<u64>> {
        let position = workspace::watch(job.summary.shift_count(), number);
        let [lowest, highest] = [self.words[position], self.words[position + 1]];
        (lowest <= highest)
            .then(|| lowest..highest.saturating_add(job.summary.watches[number].bytes))
    }

    /// Where the plan knows all that the loop writes, later chunks need not watch the reads between those places.
    pub fn open_windows(&mut self, job: &Job) {
        let watches = &job.summary.watches;
        if watches.iter().any(|watch| watch.is_write) {
            return;
        }
        for (number, watch) in watches.iter().enumerate() {
            let Some(seen) = self.watched(job, number) else {
                continue;
            };
            let gap = free_gap(job.plan, seen.start);
            let position = workspace::window(job.summary.shift_count(), watches.len(), number);
            self.words[position] = gap.start;
            self.words[position + 1] = gap.end.saturating_sub(watch.bytes).max(gap.start);
        }
    }

    /// Leaves the program's work lists as the chunk that has just run has left their copies.
    ///
    /// # Safety
    /// It has run to its end, and its turn has come.
    pub unsafe fn commit_work_lists(&self, job: &Job) {
        for (number, watch) in job.summary.watches.iter().enumerate() {
            if job.summary.array(watch.array).role == Role::Stamped
                && let Some(written) = self.watched(job, number)
            {
                // SAFETY: the caller's promise.
                unsafe { self.checker.work_lists.commit(number, written, watch.bytes) };
            }
        }
    }

    /// Leaves the program's scratch as the iteration that last ran with a copy has left that.
    pub fn write_scratch_back(&self, job: &Job, copy_number: usize) {
        for (piece, &shift) in job.plan.scratch.iter().zip(&self.shifts[copy_number]) {
            for range in &piece.written {
                // SAFETY: the source writes these bytes, and every thread uses its own copy of them.
                unsafe { copy(range.start.wrapping_add(shift), range.start, length(range)) };
            }
        }
    }
}
