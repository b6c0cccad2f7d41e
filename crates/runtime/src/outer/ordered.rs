//! Runs iterations in chunks that are committed in the source's order.
//!
//! A thread takes the next chunk, runs it, and waits for its turn. Then it checks the chunk's watches, replays its
//! tape and commits it. If the chunk has met something unforeseen, it and all later ones are taken back instead, and the
//! original loop goes on from there.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{hint, thread};

use gridlift_abi::OuterLoop;
use gridlift_summary::{Observations, Plan, Role};

use super::checks::Failure;
use super::faults::Shield;
use super::generators::Generators;
use super::undo::Demand;
use super::workspace::{Job, TAPE_BYTES, Workspace};
use super::{Interruption, LastError, Progress};
use crate::guest::{escape, signals};
use crate::host::{Division, Pool};
use crate::memory::{length, meet, span};
use crate::outcome::{Reason, Result};

/// A chunk is meant to take this long: enough to repay its hand-over, and short enough to balance.
const CHUNK_TIME: Duration = Duration::from_micros(300);
/// The first chunks have about this many operations.
const FIRST_CHUNK_WORK: u64 = 400_000;
/// Its tape and its undo log are meant to stay in the cache.
const CHUNK_BYTES: u64 = 512 << 10;
const CHUNKS_PER_THREAD: u64 = 8;
const MOST_GROWTH: u64 = 8;
/// One iteration's undo log is at most this long.
const MOST_UNDO_BYTES: u64 = 4 << 20;
/// A waiting thread offers its core to others after this many looks.
const SPINS_BEFORE_YIELDING: u32 = 2000;

/// The next chunk to hand out.
struct Dealer {
    first: u64,
    size: u64,
    /// The variables at its start.
    state: Vec<u64>,
}

/// What the committed chunks have left.
struct Ledger {
    /// Which workspace ran the last of them, and with which copy of the scratch.
    holder: Option<(usize, usize)>,
    error: i32,
    /// All that each watch of writes has seen.
    watched: Vec<Option<Range<u64>>>,
    interruption: Option<Interruption>,
}

/// On cache lines of its own.
#[repr(align(128))]
#[derive(Default)]
struct Apart<T>(T);

struct Run<'a> {
    job: &'a Job<'a>,
    pool: &'a Pool,
    observations: &'a Observations,
    /// There is one if the plan is speculative.
    shield: Option<&'a Shield>,
    /// What predicts the start of each chunk, where running ahead would cost too much.
    generators: Option<Generators>,
    greatest_chunk: u64,
    dealer: Mutex<Dealer>,
    ledger: Mutex<Ledger>,
    /// The iterations before this are committed.
    committed: Apart<AtomicU64>,
    /// Not 0 once the run is given up. Tasks look at it all the time.
    cancelled: Apart<AtomicU32>,
}

/// These locks are held only briefly, or not contended.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unforeseen(why: &str) -> Interruption {
    Interruption::Unforeseen(why.to_owned())
}

/// Without a failure, the chunk has ended in a fault.
fn interruption_by(failure: Option<Failure>, chunk: &Range<u64>) -> Interruption {
    match failure {
        Some(Failure::Stop) => Interruption::Stopped {
            ahead: length(chunk),
        },
        Some(Failure::Dependence) => {
            unforeseen("a recursive function reads memory that the loop writes")
        }
        Some(Failure::UnsetElement) => {
            unforeseen("an iteration reads an element of a work array that it has not written")
        }
        None => {
            unforeseen("an iteration has run out of tape, or used an address that is not mapped")
        }
    }
}

pub fn run(
    job: &Job,
    observations: &Observations,
    shield: Option<&Shield>,
    workspaces: &mut [Mutex<Workspace>],
    pool: &Pool,
) -> Result<Progress> {
    let plan = job.plan;
    let undo_bytes = if plan.is_speculative {
        Demand::of(plan)
    } else {
        Demand::default()
    };
    if undo_bytes.most > MOST_UNDO_BYTES {
        return Err(Reason::Guard.because("one iteration writes too much to be taken back"));
    }
    // Records under a branch mostly take a small part of their bound, so that only has to fit the tape.
    let most_tape_bytes = plan.tape_bytes.unwrap_or_default().max(1);
    let greatest_chunk = (CHUNK_BYTES / undo_bytes.usual.max(1))
        .min(TAPE_BYTES / 2 / most_tape_bytes)
        .min(job.iterations / (CHUNKS_PER_THREAD * workspaces.len() as u64))
        .max(1)
        .next_multiple_of(job.group_size());
    // The long blocks may all fall into one chunk, but cannot have more than the whole call.
    let log_bytes = (undo_bytes.most * greatest_chunk)
        .min((undo_bytes.usual + plan.blocks.len() as u64).saturating_mul(plan.iterations));
    for workspace in workspaces.iter() {
        let mut workspace = lock(workspace);
        workspace.prepare(job, 2)?;
        workspace.undo.reserve(log_bytes)?;
    }
    let size = match plan.tape_bytes {
        Some(_) => (FIRST_CHUNK_WORK / (plan.work / plan.iterations).max(1))
            .min(CHUNK_BYTES / most_tape_bytes)
            .clamp(1, greatest_chunk),
        None => 1,
    };
    let size = size.next_multiple_of(job.group_size());
    let generators = match shield {
        Some(shield) => {
            let mut state = job.initial.to_vec();
            // SAFETY: it runs under the shield.
            let found = shield.attempt(|| unsafe { Generators::of(job, &mut state) });
            found.ok_or_else(|| {
                Reason::Flag.because("one of its first iterations divides by zero")
            })??
        }
        None => None,
    };
    let watched = vec![None; job.summary.watches.len()];
    let run = Run {
        job,
        pool,
        observations,
        shield,
        generators,
        greatest_chunk,
        dealer: Mutex::new(Dealer {
            first: 0,
            size,
            state: job.initial.to_vec(),
        }),
        ledger: Mutex::new(Ledger {
            holder: None,
            error: 0,
            watched,
            interruption: None,
        }),
        committed: Apart::default(),
        cancelled: Apart::default(),
    };
    let division = Division {
        items: workspaces.len() as u64,
        threads: workspaces.len(),
        chunks: 1,
    };
    let threads = pool.run(division, &|_, _, thread| {
        run.work(&mut lock(&workspaces[thread]), thread)
    });

    let ledger = run
        .ledger
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    if let Some((thread, copy)) = ledger.holder {
        lock(&workspaces[thread]).write_scratch_back(job, copy);
    }
    let iterations = run.committed.0.into_inner();
    Ok(Progress {
        iterations,
        threads,
        error: ledger.error,
        interruption: ledger.interruption,
    })
}

impl Run<'_> {
    fn attempt<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        match self.shield {
            Some(shield) => shield.attempt(work),
            None => Some(work()),
        }
    }

    fn work(&self, workspace: &mut Workspace, thread: usize) {
        let job = self.job;
        let alternates = job.plan.is_speculative && !job.plan.scratch.is_empty();
        let mut copy = 0;
        let undo = &raw mut workspace.undo;
        let _hook = escape::on_escape(|| {
            self.cancelled.0.store(1, Release);
            // SAFETY: this frame never runs again, and the log is whole between any two instructions of a chunk.
            unsafe { (*undo).restore() };
        });
        while self.pool.keeps(thread)
            && let Some(chunk) = self.deal(workspace)
        {
            let start = Instant::now();
            workspace.undo.clear();
            let run_chunk = || {
                // SAFETY: what may fault runs under the shield, and each chunk is dealt once.
                self.attempt(|| unsafe {
                    if job.plan.is_speculative {
                        workspace
                            .undo
                            .save(job.plan, &chunk, self.observations, job.fresh);
                    }
                    workspace.begin(job, copy, self.cancelled.0.as_ptr() as u64);
                    workspace.run(job, &chunk)
                })
            };
            // Here the caller holds no lock that the others need.
            let (ending, error) = signals::admitted(|| LastError::during(run_chunk));
            self.resize_chunks(&chunk, start.elapsed(), workspace.recorded_bytes());
            if !self.await_turn(chunk.start) {
                return workspace.undo.restore();
            }
            let mut ledger = lock(&self.ledger);
            let interruption = match ending {
                _ if !self.has_started_rightly(&chunk) => {
                    Err(unforeseen("a generator has left its predicted course"))
                }
                Some(true) => (self.dry_run(workspace, &chunk))
                    .and_then(|()| self.validate(workspace, &mut ledger)),
                Some(false) => Err(Interruption::Stopped {
                    ahead: length(&chunk),
                }),
                None => Err(interruption_by(workspace.checker.failure, &chunk)),
            }
            .err();
            if interruption.is_some() {
                ledger.interruption = interruption;
                self.cancelled.0.store(1, Release);
                return workspace.undo.restore();
            }
            if let Some(replay) = job.code.replay {
                // SAFETY: all earlier iterations are committed, so this is what the source does next.
                unsafe {
                    replay(
                        job.frame,
                        workspace.tape_start as *const u8,
                        workspace.words(),
                    )
                };
            }
            // SAFETY: the chunk has passed all checks in its turn.
            unsafe { workspace.commit_work_lists(job) };
            job.publish(&workspace.state);
            ledger.holder = Some((thread, copy));
            if error != 0 {
                ledger.error = error;
            }
            drop(ledger);
            self.committed.0.store(chunk.end, Release);
            copy ^= usize::from(alternates);
        }
    }

    /// Takes the next chunk, and gives the workspace the state at its start.
    fn deal(&self, workspace: &mut Workspace) -> Option<Range<u64>> {
        let mut dealer = lock(&self.dealer);
        let chunk = dealer.first..(dealer.first + dealer.size).min(self.job.iterations);
        if chunk.is_empty() || self.cancelled.0.load(Relaxed) != 0 {
            return None;
        }
        dealer.first = chunk.end;
        if let Some(generators) = &self.generators {
            workspace.state.copy_from_slice(self.job.initial);
            generators.place(&mut workspace.state, chunk.start);
        } else if let Some(advance) = self.job.code.advance {
            self.job.place_inductions(&mut dealer.state, chunk.start);
            workspace.state.copy_from_slice(&dealer.state);
            let state = dealer.state.as_mut_ptr();
            // SAFETY: it only reads what the loop never writes, and no further than the plan's iterations do.
            let skip_chunk = || unsafe { advance(self.job.frame, state, length(&chunk)) };
            if self.attempt(skip_chunk).is_none() {
                // The chunk itself will stop or fault, so there is no use for later ones.
                dealer.first = self.job.iterations;
            }
        }
        Some(chunk)
    }

    /// Sizes later chunks by the time and the tape that one has taken. The size has no effect on any result.
    fn resize_chunks(&self, chunk: &Range<u64>, time: Duration, recorded_bytes: u64) {
        const _: () = assert!(
            CHUNK_BYTES * 16 <= TAPE_BYTES,
            "a chunk may record far more than the one before"
        );
        let size = length(chunk);
        let by_time = (CHUNK_TIME.as_nanos() * u128::from(size) / time.as_nanos().max(1)) as u64;
        let by_tape = CHUNK_BYTES.saturating_mul(size) / recorded_bytes.max(1);
        let wanted = by_time
            .min(by_tape)
            .min(MOST_GROWTH * size)
            .clamp(1, self.greatest_chunk);
        let wanted = wanted.next_multiple_of(self.job.group_size());
        // Chunks of equal length keep the threads from waiting for each other.
        if wanted > size + size / 2 || wanted < size / 2 {
            lock(&self.dealer).size = wanted;
        }
    }

    /// Returns `false` if the run is given up first.
    fn await_turn(&self, first: u64) -> bool {
        let mut spins = 0;
        while self.committed.0.load(Acquire) != first {
            if self.cancelled.0.load(Acquire) != 0 {
                return false;
            }
            if spins < SPINS_BEFORE_YIELDING {
                spins += 1;
                hint::spin_loop();
            } else {
                signals::admitted(thread::yield_now);
            }
        }
        true
    }

    /// Whether a chunk whose turn has come was given the seeds that those before it have really left.
    fn has_started_rightly(&self, chunk: &Range<u64>) -> bool {
        // SAFETY: seeds lie in the frame's state, which only the chunk whose turn it is writes.
        let word_at = |offset: usize| unsafe { self.job.frame.add(offset).cast::<u64>().read() };
        self.generators
            .as_ref()
            .is_none_or(|generators| generators.agree_with(word_at, chunk.start))
    }

    /// Checks that a chunk's ordered part can run, and shows the watches its addresses.
    fn dry_run(&self, workspace: &mut Workspace, chunk: &Range<u64>) -> Result<(), Interruption> {
        let Some(dry_run) = self.job.code.dry_run else {
            return Ok(());
        };
        let tape = workspace.tape_start as *const u8;
        // SAFETY: it writes only the watches. It reads the tape, the frame, and cursors that may not exist, under the shield.
        let findings = self.attempt(|| unsafe { dry_run(self.job.frame, tape, workspace.words()) });
        match findings {
            Some(0) => Ok(()),
            Some(OuterLoop::LIST_IS_FULL) => Err(Interruption::Full {
                ahead: length(chunk),
            }),
            Some(_) => Err(unforeseen(
                "the end of a list is also written under another name",
            )),
            None => Err(unforeseen("a list has an address that is not mapped")),
        }
    }

    /// Checks that no watched access has met one that it must not.
    fn validate(&self, workspace: &mut Workspace, ledger: &mut Ledger) -> Result<(), Interruption> {
        let Job { summary, plan, .. } = *self.job;
        let seen = |number: usize| workspace.watched(self.job, number);
        for (number, _) in summary
            .watches
            .iter()
            .enumerate()
            .filter(|(_, watch)| watch.is_write)
        {
            let all = &mut ledger.watched[number];
            *all = all
                .take()
                .into_iter()
                .chain(seen(number))
                .reduce(|a, b| span(&a, &b));
        }
        for (number, watch) in summary.watches.iter().enumerate() {
            let Some(range) = seen(number) else { continue };
            let in_place = if watch.is_write {
                &plan.touched
            } else {
                &plan.written
            };
            let others = || (0..summary.watches.len()).filter(|&other| other != number);
            let is_stale = || {
                Plan::meets(&plan.written_in_order, &range)
                    || others()
                        .flat_map(|other| &ledger.watched[other])
                        .any(|all| meet(all, &range))
            };
            let clashes = Plan::meets(in_place, &range)
                || match summary.array(watch.array).role {
                    Role::Ordered => false,
                    Role::Parallel | Role::Early => is_stale(),
                    Role::Stamped => {
                        is_stale()
                            || Plan::meets(&plan.read_in_order, &range)
                            || others().filter_map(seen).any(|other| meet(&other, &range))
                    }
                };
            if clashes {
                return Err(Interruption::Unforeseen(format!(
                    "an index into {} leads to memory that the loop also uses otherwise",
                    summary.describe(watch.array)
                )));
            }
        }
        workspace.open_windows(self.job);
        Ok(())
    }
}
