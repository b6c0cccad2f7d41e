//! Follows the command's threads, and at each tick pauses those that run for a look at their stacks.
//!
//! A thread that sleeps is never disturbed, and neither is one of the runtime's workers. What a worker does is known from the
//! thread that has called the region.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use libc::pid_t;

use super::launch::HeldSignals;
use super::process::{Process, Rules};
use super::ptrace::{self, Event, Registers};
use super::regions::SharedBoard;
use super::{Recording, RegionName, Stack, Weight};
use crate::profile::image::Images;

/// It is no round number, so that ticks do not keep step with a program that follows the clock.
const SHORTEST_INTERVAL: Duration = Duration::from_micros(7_300);
const LONGEST_INTERVAL: Duration = Duration::from_millis(500);
/// With many threads, ticks get rarer, so that the time between two is this many times the tracer's work for one.
const INTERVAL_PER_WORK: u32 = 50;
/// What the runtime calls its own threads.
const WORKER_NAME: &[u8] = b"gridlift";

pub struct Tracer<'a> {
    root: pid_t,
    boards: &'a Path,
    images: &'a mut Images,
    rules: Rules,
    processes: HashMap<pid_t, Process>,
    threads: HashMap<pid_t, Thread>,
    sampled_processes: HashSet<pid_t>,
    recording: Recording,
}

struct Thread {
    process: pid_t,
    /// The time that its next sample stands for.
    owed: Option<Debt>,
    last_stack: Stack,
    /// Whether its last sample had none of the program's code, as with the threads of a driver.
    is_foreign: bool,
}

/// Time that is not yet booked to a stack.
#[derive(Clone, Copy, Default)]
struct Debt {
    own: Weight,
    /// That of the workers beside it. It only counts if the thread is still in a region at its sample.
    workers_cpu_seconds: f64,
}

/// A thread at a tick.
struct Sighting {
    thread: pid_t,
    process: pid_t,
    is_running: bool,
    is_worker: bool,
    region: Option<RegionName>,
}

impl<'a> Tracer<'a> {
    pub fn new(root: pid_t, boards: &'a Path, images: &'a mut Images) -> Self {
        Self {
            root,
            boards,
            images,
            rules: Rules::new(),
            processes: HashMap::new(),
            threads: HashMap::new(),
            sampled_processes: HashSet::new(),
            recording: Recording::default(),
        }
    }

    /// Returns when the command has ended.
    pub fn follow(mut self, signals: &HeldSignals) -> Recording {
        let start = Instant::now();
        let mut last_tick = start;
        let mut interval = SHORTEST_INTERVAL;
        let mut work_at_last_tick = own_cpu_time();
        self.recording.status = loop {
            if let Some(status) = self.serve_events() {
                break status;
            }
            let elapsed = last_tick.elapsed();
            if elapsed >= interval {
                last_tick += elapsed;
                self.tick(elapsed.as_secs_f64());
                let work = own_cpu_time();
                let affordable = (work - work_at_last_tick) * INTERVAL_PER_WORK;
                // One dear tick, as when a library is first seen, only has a part of the say.
                interval = ((3 * interval + affordable.min(4 * interval)) / 4)
                    .clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL);
                work_at_last_tick = work;
            } else if let Some(signal) = signals.wait(interval - elapsed) {
                // SAFETY: the root is this process's child, and has not been waited for.
                unsafe { libc::kill(self.root, signal) };
            }
        };
        self.recording.seconds = start.elapsed().as_secs_f64();
        let unfinished: Vec<pid_t> = self.threads.keys().copied().collect();
        for thread in unfinished.into_iter() {
            self.forget(thread);
        }
        self.recording.processes = self.sampled_processes.len();
        self.recording
    }

    /// Returns the command's status if it has ended.
    fn serve_events(&mut self) -> Option<ExitStatus> {
        while let Some((thread, event)) = ptrace::next_event() {
            match event {
                Event::Ended(status) if thread == self.root => return Some(status),
                Event::Ended(_) => self.forget(thread),
                Event::Executed => {
                    self.recording.has_started = true;
                    self.forget(thread);
                    self.meet(thread);
                    ptrace::resume(thread, 0);
                }
                Event::Paused(signal) => {
                    self.meet(thread);
                    self.sample(thread);
                    ptrace::resume(thread, signal);
                }
                Event::Suspended => ptrace::listen(thread),
            }
        }
        None
    }

    fn meet(&mut self, thread: pid_t) {
        self.threads.entry(thread).or_insert_with(|| {
            let process = process_of(thread).unwrap_or(thread);
            self.processes
                .entry(process)
                .or_insert_with(|| Process::new(process, self.boards));
            Thread {
                process,
                owed: None,
                last_stack: Stack::default(),
                is_foreign: false,
            }
        });
    }

    /// The first thread of a process is the last whose end is told.
    fn forget(&mut self, thread: pid_t) {
        if let Some(Thread {
            owed: Some(debt),
            last_stack,
            ..
        }) = self.threads.remove(&thread)
        {
            self.book(last_stack, debt);
        }
        if let Some(mut process) = self.processes.remove(&thread) {
            for region in process.board().iter().flat_map(|board| board.called()) {
                let runs = self.recording.regions.entry(RegionName::of(region));
                runs.or_default().add(region);
            }
        }
    }

    /// Divides the time since the last tick among the program's threads that run or are in a region.
    fn tick(&mut self, seconds: f64) {
        self.recording.samples += 1;
        let sightings = self.look_at_threads();
        let mut callers: HashMap<pid_t, u32> = HashMap::new();
        for sighting in sightings.iter().filter(|own| own.region.is_some()) {
            *callers.entry(sighting.process).or_default() += 1;
        }
        let serves_a_region = |sighting: &Sighting| {
            sighting.is_worker
                || sighting.region.is_none()
                    && self.threads[&sighting.thread].is_foreign
                    && callers.contains_key(&sighting.process)
        };
        let (workers, active): (Vec<_>, Vec<_>) = sightings.into_iter().partition(serves_a_region);
        if active.is_empty() {
            self.recording.waiting_seconds += seconds;
        }
        let share = seconds / active.len() as f64;
        for sighting in active {
            let is_beside = |worker: &&Sighting| worker.process == sighting.process;
            let workers = workers.iter().filter(is_beside).count() as f64;
            let callers = callers.get(&sighting.process).copied().unwrap_or(1);
            let debt = Debt {
                own: Weight {
                    seconds: share,
                    cpu_seconds: if sighting.is_running { seconds } else { 0.0 },
                },
                workers_cpu_seconds: seconds * workers / f64::from(callers),
            };
            self.charge(sighting, debt);
        }
    }

    /// The threads that work or are in a region.
    fn look_at_threads(&mut self) -> Vec<Sighting> {
        let mut sightings = Vec::new();
        for (&thread, known) in &self.threads {
            let Some(state) = State::of(known.process, thread) else {
                continue;
            };
            let is_worker = state.has_workers_name && thread != known.process;
            let Some(process) = self.processes.get_mut(&known.process) else {
                continue;
            };
            let region = region_of(process, thread).filter(|_| !is_worker);
            let has_job = |board: &SharedBoard| board.has_job.load(Relaxed);
            let only_spins = is_worker && !process.board().is_some_and(has_job);
            if state.is_running && !only_spins || region.is_some() {
                sightings.push(Sighting {
                    thread,
                    process: known.process,
                    is_running: state.is_running,
                    is_worker,
                    region,
                });
            }
        }
        sightings
    }

    fn charge(&mut self, sighting: Sighting, debt: Debt) {
        self.sampled_processes.insert(sighting.process);
        let Some(thread) = self.threads.get_mut(&sighting.thread) else {
            return;
        };
        if sighting.is_running {
            let owed = thread.owed.get_or_insert_default();
            owed.own += debt.own;
            owed.workers_cpu_seconds += debt.workers_cpu_seconds;
            ptrace::interrupt(sighting.thread);
        } else if thread.last_stack.region == sighting.region {
            // It waits for its workers or for a GPU.
            let stack = thread.last_stack.clone();
            self.book(stack, debt);
        } else {
            let stack = Stack {
                frames: Vec::new(),
                region: sighting.region,
            };
            self.book(stack, debt);
        }
    }

    /// Books what a paused thread owes.
    fn sample(&mut self, id: pid_t) {
        let Ok(mut registers) = Registers::of(id) else {
            return;
        };
        registers.hide_interruption(id);
        let Some(thread) = self.threads.get_mut(&id) else {
            return;
        };
        let Some((process, debt)) = self
            .processes
            .get_mut(&thread.process)
            .zip(thread.owed.take())
        else {
            return;
        };
        let walk = process.walk(id, &registers, self.images, &mut self.rules);
        let stack = Stack {
            frames: walk.frames,
            region: region_of(process, id),
        };
        thread.is_foreign = !walk.reaches_program && stack.region.is_none();
        thread.last_stack.clone_from(&stack);
        self.book(stack, debt);
    }

    fn book(&mut self, stack: Stack, debt: Debt) {
        let mut weight = debt.own;
        if stack.region.is_some() {
            weight.cpu_seconds += debt.workers_cpu_seconds;
        }
        *self.recording.stacks.entry(stack).or_default() += weight;
    }
}

fn region_of(process: &mut Process, thread: pid_t) -> Option<RegionName> {
    process
        .board()?
        .region_of(thread as u32)
        .map(RegionName::of)
}

/// What the kernel says about a thread without stopping it.
struct State {
    is_running: bool,
    has_workers_name: bool,
}

impl State {
    fn of(process: pid_t, thread: pid_t) -> Option<Self> {
        // The file starts as in `123 (name) R`, and a name has at most 15 bytes.
        let mut buffer = [0; 40];
        let mut file = File::open(format!("/proc/{process}/task/{thread}/stat")).ok()?;
        let length = file.read(&mut buffer).ok()?;
        let text = &buffer[..length];
        let name_start = memchr::memchr(b'(', text)? + 1;
        let name_end = memchr::memrchr(b')', text)?;
        Some(Self {
            is_running: *text.get(name_end + 2)? == b'R',
            has_workers_name: text.get(name_start..name_end)? == WORKER_NAME,
        })
    }
}

fn process_of(thread: pid_t) -> Option<pid_t> {
    let status = fs::read(format!("/proc/{thread}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let field = status.lines().find_map(|line| line.strip_prefix("Tgid:"))?;
    field.trim().parse().ok()
}

fn own_cpu_time() -> Duration {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: it writes to a local.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
