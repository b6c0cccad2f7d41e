//! Notices when the pool's threads must share their cores with other work, and then leaves those cores alone for a while.
//!
//! A thread that is off its core holds up all the others, for a time slice that is longer than most loops. The kernel
//! counts how long each thread has waited for a core, and each of ours looks at that count now and then.

use std::cell::Cell;
use std::fs;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::guest::{Errno, signals};

/// A thread judges by stretches of this length, which hold a few time slices.
const STRETCH: Duration = Duration::from_millis(12);
/// A stretch is crowded if the thread has waited for more than one part in this many of it.
const WAITING_SHARE: u32 = 4;
/// This many crowded stretches in a row count, since the kernel takes a moment to move a new thread to an idle core.
const CROWDED_STRETCHES: u32 = 2;
/// How long cores are left alone. It doubles as long as they are found crowded again.
const SHORTEST_RETREAT: Duration = Duration::from_millis(250);
const LONGEST_RETREAT: Duration = Duration::from_secs(4);

/// How many of a pool's threads are to stay idle.
pub struct Crowding {
    idle_threads: AtomicUsize,
    retreat: Mutex<Option<Retreat>>,
    is_overloaded: fn() -> bool,
}

impl Default for Crowding {
    fn default() -> Self {
        Self {
            idle_threads: AtomicUsize::new(0),
            retreat: Mutex::new(None),
            is_overloaded,
        }
    }
}

/// Whether the machine has more threads that want to run than it has cores.
fn is_overloaded() -> bool {
    let _hold = signals::hold();
    let _errno = Errno::save();
    let runnable = |text: String| text.split([' ', '/']).nth(3)?.parse::<i64>().ok();
    // SAFETY: it has no precondition.
    let cores = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) };
    fs::read_to_string("/proc/loadavg")
        .ok()
        .and_then(runnable)
        .is_some_and(|threads| threads > cores)
}

/// The latest time for which cores were left alone.
#[derive(Clone, Copy)]
struct Retreat {
    start: Instant,
    length: Duration,
}

/// What the kernel has counted for one thread.
#[derive(Clone, Copy)]
struct Counts {
    running: Duration,
    waiting: Duration,
}

/// A thread's present stretch.
#[derive(Clone, Copy)]
struct Stretch {
    latest_look: Instant,
    /// `None` before the first look, which a short run never takes.
    start: Option<Counts>,
    crowded_before: u32,
}

thread_local! {
    static STRETCH_SO_FAR: Cell<Option<Stretch>> = const { Cell::new(None) };
}

impl Crowding {
    /// How many of a pool's threads may run now.
    pub fn usable(&self, size: usize) -> usize {
        if self.idle_threads.load(Relaxed) > 0
            && let Ok(mut retreat) = self.retreat.try_lock()
            && retreat.is_none_or(|retreat| retreat.start.elapsed() > retreat.length)
        {
            // To try the cores again costs several time slices, which a look at the kernel's count may save.
            match retreat.as_mut().filter(|_| (self.is_overloaded)()) {
                Some(retreat) => retreat.start = Instant::now(),
                None => self.idle_threads.store(0, Relaxed),
            }
        }
        size.saturating_sub(self.idle_threads.load(Relaxed)).max(1)
    }

    /// Each thread calls this when it has done some work beside others. It mostly costs a look at the clock.
    pub fn watch(&self) {
        let now = Instant::now();
        let stretch = STRETCH_SO_FAR.get().unwrap_or(Stretch {
            latest_look: now,
            start: None,
            crowded_before: 0,
        });
        let stretch = match now - stretch.latest_look {
            since if since < STRETCH => stretch,
            _ => Counts::of_this_thread().map_or(
                Stretch {
                    latest_look: now,
                    ..stretch
                },
                |own| stretch.after(own, now),
            ),
        };
        let is_crowded = stretch.crowded_before >= CROWDED_STRETCHES;
        if is_crowded {
            self.give_up_a_core(now);
        }
        STRETCH_SO_FAR.set(Some(stretch).filter(|_| !is_crowded));
    }

    fn give_up_a_core(&self, now: Instant) {
        let Ok(mut retreat) = self.retreat.try_lock() else {
            return;
        };
        let is_under_way = self.idle_threads.fetch_add(1, Relaxed) > 0;
        *retreat = Some(match *retreat {
            Some(present) if is_under_way => present,
            Some(last) if now - last.start < 2 * last.length => Retreat {
                start: now,
                length: (2 * last.length).min(LONGEST_RETREAT),
            },
            _ => Retreat {
                start: now,
                length: SHORTEST_RETREAT,
            },
        });
    }
}

impl Stretch {
    /// The stretch that follows a look at the counts, or the same one if the thread has mostly slept.
    fn after(self, counts: Counts, now: Instant) -> Self {
        let Some(start) = self.start else {
            return Self {
                latest_look: now,
                start: Some(counts),
                ..self
            };
        };
        let waiting = counts.waiting.saturating_sub(start.waiting);
        let awake = waiting + counts.running.saturating_sub(start.running);
        if awake < STRETCH / 2 {
            return Self {
                latest_look: now,
                ..self
            };
        }
        let crowded_before = if waiting * WAITING_SHARE > awake {
            self.crowded_before + 1
        } else {
            0
        };
        Self {
            latest_look: now,
            start: Some(counts),
            crowded_before,
        }
    }
}

impl Counts {
    /// `None` on a kernel that keeps none.
    fn of_this_thread() -> Option<Self> {
        let _hold = signals::hold();
        let _errno = Errno::save();
        let text = fs::read_to_string("/proc/thread-self/schedstat").ok()?;
        let mut times = text
            .split(' ')
            .map(|field| field.parse().ok().map(Duration::from_nanos));
        Some(Self {
            running: times.next()??,
            waiting: times.next()??,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The crowded stretches in a row after some, each given as the milliseconds of running and of waiting.
    fn crowded_after(stretches: &[[u64; 2]]) -> u32 {
        let now = Instant::now();
        let mut counts = Counts {
            running: Duration::ZERO,
            waiting: Duration::ZERO,
        };
        let mut stretch = Stretch {
            latest_look: now,
            start: Some(counts),
            crowded_before: 0,
        };
        for &[running, waiting] in stretches {
            counts.running += Duration::from_millis(running);
            counts.waiting += Duration::from_millis(waiting);
            stretch = stretch.after(counts, now);
        }
        stretch.crowded_before
    }

    #[test]
    fn only_lasting_waits_count() {
        assert_eq!(crowded_after(&[[6, 6], [6, 6]]), 2);
        assert_eq!(crowded_after(&[[6, 6], [12, 0], [11, 1]]), 0);
        assert_eq!(crowded_after(&[[0, 1], [0, 1]]), 0);
    }

    #[test]
    fn each_crowded_thread_gives_up_one_core_until_the_retreat_ends() {
        let crowding = Crowding::default();
        let later = Instant::now() + Duration::from_secs(3600);
        (0..3).for_each(|_| crowding.give_up_a_core(later));
        assert_eq!([16, 2].map(|size| crowding.usable(size)), [13, 1]);

        let usable_afterwards = |is_overloaded| {
            let crowding = Crowding {
                is_overloaded,
                ..Crowding::default()
            };
            crowding.give_up_a_core(Instant::now() - 2 * SHORTEST_RETREAT);
            crowding.usable(16)
        };
        assert_eq!(usable_afterwards(|| false), 16);
        assert_eq!(usable_afterwards(|| true), 15);
    }
}
