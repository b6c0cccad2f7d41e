//! The thread pool.
//!
//! Items are cut into one contiguous share for each thread, so that a time loop finds its data in the same cache at
//! every step. A thread that finishes early takes chunks from the others' shares, the nearest first. The caller works
//! too, and a [job](job) spreads from it as a tree.
//!
//! In a pool that spans NUMA nodes, each worker stays on one, and neighbouring shares lie on the same. The kernel puts a
//! page where it is first touched, so the rows that a lifted loop has set up stay near the threads that go on to use them.
//!
//! If the caller [escapes](crate::guest::escape), the chunks that have begun are finished and no others start.

mod job;
mod recorder;
mod seat;

use std::cell::UnsafeCell;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use self::job::Job;
pub(super) use self::job::part;
use self::recorder::Recorder;
use self::seat::Seat;
use super::affinity::{confine_to, own_cores, present_core, step_aside, with_all_cores};
use super::crowding::Crowding;
use super::threads::Thread;
use super::topology::{Home, Topology};
use crate::guest::{escape, signals};
use crate::memory::arena;

/// No thread has this token.
const NOBODY: usize = 0;

/// Runs `first..end` as the numbered thread.
pub type Body<'a> = dyn Fn(u64, u64, usize) + Sync + 'a;

/// A job with this many operations nominally takes over 10 ms, which is several time slices.
const LONG_JOB: u64 = 100_000_000;

/// How to spread items over threads.
#[derive(Clone, Copy, Debug)]
pub struct Division {
    /// The number of items.
    pub items: u64,
    /// The threads wanted, the caller included.
    pub threads: usize,
    /// The pieces in which each share is taken. More balance better, and cost more.
    pub chunks: u64,
}

impl Division {
    /// The items that a thread takes at a time, if so many threads have a share.
    fn chunk(self, threads: usize) -> u64 {
        self.items.div_ceil(threads as u64).div_ceil(self.chunks)
    }

    fn steals(self) -> bool {
        self.chunks > 1
    }
}

/// Worker threads, started on demand. One caller has them at a time; any other does its own work.
pub struct Pool {
    size: usize,
    /// The token of the thread that has the crew. Unlike a lock, it tells a thread that escapes whether it is that one.
    holder: AtomicUsize,
    crew: UnsafeCell<Crew>,
    warm: AtomicBool,
    /// `None` if the user has asked for all the threads, whatever else runs.
    crowding: Option<Crowding>,
    /// Where a profiler reads whether the workers have a job.
    has_job: Option<&'static AtomicBool>,
    /// If there is one, it runs all jobs.
    recorder: Option<Recorder>,
}

// SAFETY: only the holder touches the crew.
unsafe impl Sync for Pool {}

struct Crew {
    /// The caller's comes first.
    seats: Vec<Arc<Seat>>,
    /// One for each of the other seats.
    workers: Vec<Thread>,
    /// Empty if the workers may run anywhere.
    homes: Vec<Home>,
    can_grow: bool,
}

impl Pool {
    /// A pool of at most `size` threads, the caller included.
    pub fn new(size: usize) -> Self {
        let crew = UnsafeCell::new(Crew {
            seats: vec![Arc::default()],
            workers: Vec::new(),
            homes: Vec::new(),
            can_grow: true,
        });
        Self {
            size,
            holder: AtomicUsize::new(NOBODY),
            crew,
            warm: AtomicBool::new(false),
            crowding: None,
            has_job: None,
            recorder: None,
        }
    }

    /// The same pool, which uses fewer threads while other work has their cores.
    pub fn giving_way(self) -> Self {
        Self {
            crowding: Some(Crowding::default()),
            ..self
        }
    }

    /// The same pool, which sets a flag for the length of each job.
    pub fn posting_jobs(self, has_job: Option<&'static AtomicBool>) -> Self {
        Self { has_job, ..self }
    }

    /// The same pool, which starts no thread and records its jobs if that is wanted.
    pub fn recording(self, is_wanted: bool) -> Self {
        let recorder = is_wanted.then(Recorder::default);
        Self { recorder, ..self }
    }

    /// Whether it records its jobs.
    pub fn is_recording(&self) -> bool {
        self.recorder.is_some()
    }

    /// The jobs that it has recorded since the last time.
    pub fn take_recorded(&self) -> Option<serde_json::Value> {
        self.recorder.as_ref().map(Recorder::take)
    }

    /// The threads that it would use now.
    pub fn usable(&self) -> usize {
        self.crowding
            .as_ref()
            .map_or(self.size, |crowding| crowding.usable(self.size))
    }

    /// Whether a thread in a long job should go on taking work, which the others then have to wait for.
    ///
    /// Two threads that yield to each other lose nothing on busy cores, whereas one alone still pays for keeping the order.
    pub fn keeps(&self, thread: usize) -> bool {
        self.crowding.iter().for_each(Crowding::watch);
        thread < self.usable().max(2)
    }

    /// The most threads that it uses.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether it has threads.
    pub fn is_warm(&self) -> bool {
        self.warm.load(Relaxed)
    }

    /// Runs every item once, in the caller's floating-point mode. Returns the number of threads that had a share.
    pub fn run(&self, division: Division, body: &Body) -> usize {
        self.run_work(0, division, body)
    }

    /// The same for a job with about this many operations. A long one keeps two threads on busy cores. One more wait for a core
    /// costs it little, and its code may be slower on one thread than the original loops.
    pub fn run_work(&self, work: u64, division: Division, body: &Body) -> usize {
        let least = if work >= LONG_JOB { 2 } else { 1 };
        let usable = self.usable().max(least).min(self.size);
        let wanted = (division.threads.min(usable) as u64).min(division.items) as usize;
        if let Some(recorder) = self.recorder.as_ref().filter(|_| wanted > 1) {
            recorder.run(division, wanted, body);
            return wanted;
        }
        let share_out = |crew: &mut Crew| {
            if crew.seats.len() < wanted && crew.can_grow {
                crew.grow(wanted, self.size);
                self.warm.store(true, Relaxed);
            }
            self.has_job.inspect(|flag| flag.store(true, Relaxed));
            let threads = Job::run(
                &crew.seats[..wanted.min(crew.seats.len())],
                division,
                body,
                self.crowding.as_ref(),
            );
            self.has_job.inspect(|flag| flag.store(false, Relaxed));
            threads
        };
        (wanted > 1)
            .then(|| self.with_crew(share_out))
            .flatten()
            .unwrap_or_else(|| {
                body(0, division.items, 0);
                1
            })
    }

    /// Ends the workers and waits for that, unless another thread has them. A later run starts new ones.
    pub fn dismiss(&self) {
        self.with_crew(|crew| {
            crew.seats[1..].iter().for_each(|seat| seat.dismiss());
            crew.workers.drain(..).for_each(Thread::join);
            crew.seats.truncate(1);
            crew.can_grow = true;
            self.warm.store(false, Relaxed);
        });
    }

    /// `None` if the crew is taken.
    fn with_crew<T>(&self, work: impl FnOnce(&mut Crew) -> T) -> Option<T> {
        let token = thread_token();
        let _hook = escape::on_escape(|| {
            if self.holder.load(Relaxed) == token {
                // SAFETY: this thread is the holder, and only changes the crew while signals wait.
                unsafe { &*self.crew.get() }.stop();
                self.holder.store(NOBODY, Release);
            }
        });
        self.holder
            .compare_exchange(NOBODY, token, Acquire, Relaxed)
            .ok()?;
        // SAFETY: this thread is now the holder.
        let result = work(unsafe { &mut *self.crew.get() });
        self.holder.store(NOBODY, Release);
        Some(result)
    }
}

/// A number that no other live thread has.
fn thread_token() -> usize {
    thread_local!(static PLACE: u8 = const { 0 });
    PLACE.with(|place| ptr::from_ref(place).addr())
}

impl Crew {
    /// Starts workers for a pool that may come to have `size` seats.
    fn grow(&mut self, wanted: usize, size: usize) {
        let _hold = signals::hold();
        if self.workers.is_empty() {
            arena::close();
            self.homes = Topology::of_process().homes(size, present_core());
        }
        with_all_cores(|| {
            let all_cores = own_cores();
            let own_core = present_core();
            while self.seats.len() < wanted && self.can_grow {
                let index = self.seats.len();
                let node = self
                    .homes
                    .iter()
                    .position(|home| home.seats.contains(&index));
                let home = node.map(|node| &self.homes[node].cores);
                let cores = home.cloned();
                let seat = Arc::new(Seat::on_node(node.unwrap_or(0)));
                let theirs = Arc::clone(&seat);
                let work = move || {
                    cores.iter().for_each(confine_to);
                    // Either of the two threads may be the one that is kept waiting.
                    step_aside(own_core);
                    theirs.serve(index);
                };
                match Thread::start(work) {
                    Some(worker) => {
                        worker.move_off(own_core, home.unwrap_or(&all_cores));
                        self.seats.push(seat);
                        self.workers.push(worker);
                    }
                    None => self.can_grow = false,
                }
            }
        });
    }

    /// Ends a job from whatever point its caller has got to, and waits until no worker has it.
    fn stop(&self) {
        self.seats.iter().for_each(|seat| seat.cancel_share());
        // Offers only come from earlier seats, so none can come to a seat once those have stopped.
        self.seats[1..].iter().for_each(|seat| seat.stop());
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::AtomicU32;
    use std::{hint, thread};

    use super::seat::PATIENCE;
    use super::*;
    use crate::host::FloatMode;

    fn assert_each_item_runs_once(pool: &Pool, division: Division) {
        let visits: Vec<_> = (0..division.items).map(|_| AtomicU32::new(0)).collect();
        let busy: Vec<_> = (0..pool.size()).map(|_| AtomicBool::new(false)).collect();
        pool.run(division, &|first, end, thread| {
            assert!(!busy[thread].swap(true, Acquire));
            for visit in &visits[first as usize..end as usize] {
                visit.fetch_add(1, Relaxed);
            }
            busy[thread].store(false, Release);
        });
        assert!(
            visits.iter().all(|visit| visit.load(Relaxed) == 1),
            "{division:?}"
        );
    }

    #[test]
    fn every_item_runs_once_for_many_callers() {
        let pool = Pool::new(5);
        thread::scope(|scope| {
            for seed in 0..3 {
                let pool = &pool;
                let mut random = fastrand::Rng::with_seed(seed);
                scope.spawn(move || {
                    for _ in 0..2000 {
                        let items = random.u64(0..90);
                        let threads = random.usize(1..8);
                        let chunks = random.u64(1..9);
                        assert_each_item_runs_once(
                            pool,
                            Division {
                                items,
                                threads,
                                chunks,
                            },
                        );
                    }
                });
            }
        });
    }

    #[test]
    fn every_item_runs_once_in_a_deep_tree() {
        let pool = Pool::new(70);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..60 {
            let division = Division {
                items: random.u64(0..300),
                threads: random.usize(1..80),
                chunks: random.u64(1..4),
            };
            assert_each_item_runs_once(&pool, division);
        }
    }

    #[test]
    fn a_job_reaches_every_thread_and_their_exceptions_come_back() {
        const THREADS: usize = 23;
        let pool = Pool::new(THREADS);
        let all = Barrier::new(THREADS);
        FloatMode::DEFAULT.install();
        pool.run(
            Division {
                items: THREADS as u64,
                threads: THREADS,
                chunks: 1,
            },
            &|_, _, thread| {
                all.wait();
                if thread == THREADS - 1 {
                    hint::black_box(hint::black_box(1.0f64) / hint::black_box(0.0));
                }
            },
        );
        assert_ne!(FloatMode::current().flags, 0);
    }

    #[test]
    fn dismissed_workers_are_replaced() {
        let pool = Pool::new(3);
        for _ in 0..3 {
            assert_eq!(
                pool.run(
                    Division {
                        items: 9,
                        threads: 3,
                        chunks: 1
                    },
                    &|_, _, _| ()
                ),
                3
            );
            pool.dismiss();
            assert!(!pool.is_warm());
        }
    }

    #[test]
    fn a_sleeping_worker_wakes_and_hands_back_its_exceptions() {
        let pool = Pool::new(2);
        let both = Barrier::new(2);
        for _ in 0..2 {
            FloatMode::DEFAULT.install();
            pool.run(
                Division {
                    items: 2,
                    threads: 2,
                    chunks: 1,
                },
                &|_, _, thread| {
                    both.wait();
                    if thread == 1 {
                        thread::sleep(20 * PATIENCE);
                        hint::black_box(hint::black_box(1.0f64) / hint::black_box(0.0));
                    }
                },
            );
            assert_ne!(FloatMode::current().flags, 0);
            thread::sleep(20 * PATIENCE);
        }
    }
}
