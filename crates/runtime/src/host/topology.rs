//! Which cores share memory and caches, as the kernel describes them.

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use super::affinity::{cores_of, with_all_cores};
use super::tiling::Caches;
use crate::guest::Errno;
use crate::guest::once;

const SYSTEM: &str = "/sys/devices/system";
/// For a C library that does not know the sizes of the second and third levels.
const TYPICAL_SECOND_BYTES: i64 = 512 << 10;
const TYPICAL_THIRD_BYTES: i64 = 16 << 20;
/// In a small virtual machine, the third level is shared with at least this many cores.
const FEWEST_SHARERS: usize = 4;

/// The hardware threads that a process may use.
pub struct Topology {
    /// Those of each NUMA node that has any.
    nodes: Vec<Vec<usize>>,
    /// How many of them lie in one core.
    siblings: usize,
}

/// The part of a pool that stays on one NUMA node.
#[derive(Debug, PartialEq, Eq)]
pub struct Home {
    pub seats: Range<usize>,
    pub cores: Vec<usize>,
}

/// Reads a list such as `0-3,8-11`. It is empty if the kernel has no such file.
fn numbers_in(file: &Path) -> Vec<usize> {
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(first.parse::<usize>().ok()?..=last.parse().ok()?)
    };
    let text = fs::read_to_string(file).unwrap_or_default();
    text.trim_end()
        .split(',')
        .filter_map(range)
        .flatten()
        .collect()
}

impl Topology {
    pub fn of_process() -> &'static Self {
        static TOPOLOGY: OnceLock<Topology> = OnceLock::new();
        once(&TOPOLOGY, || {
            let _errno = Errno::save();
            Self::read(Path::new(SYSTEM), with_all_cores(|| cores_of(0)))
        })
    }

    fn read(system: &Path, allowed: Vec<usize>) -> Self {
        let allowed_in = |file: String| {
            let mut cores = numbers_in(&system.join(file));
            cores.retain(|core| allowed.contains(core));
            cores
        };
        let of_core = |core| allowed_in(format!("cpu/cpu{core}/topology/thread_siblings_list"));
        let siblings = allowed.first().map_or(0, |core| of_core(core).len()).max(1);
        let mut nodes: Vec<_> = numbers_in(&system.join("node/has_cpu"))
            .into_iter()
            .map(|node| allowed_in(format!("node/node{node}/cpulist")))
            .filter(|cores| !cores.is_empty())
            .collect();
        if nodes.is_empty() {
            nodes.push(allowed);
        }
        Self { nodes, siblings }
    }

    fn hardware_threads(&self) -> usize {
        self.nodes.iter().map(Vec::len).sum()
    }

    /// Deals a pool's seats to the nodes in runs, starting with the node of the caller's core.
    ///
    /// A pool that fits one node gets no homes. It may be one rank's of many, which the kernel spreads better.
    pub fn homes(&self, seats: usize, callers_core: usize) -> Vec<Home> {
        if self.nodes.len() == 1 || self.nodes.iter().any(|cores| seats <= cores.len()) {
            return Vec::new();
        }
        let mut nodes = self.nodes.clone();
        let first = nodes.iter().position(|cores| cores.contains(&callers_core));
        nodes.rotate_left(first.unwrap_or(0));
        let seat_at = |threads: usize| (threads * seats).div_ceil(self.hardware_threads());
        let mut before = 0;
        let home = |cores: Vec<usize>| {
            let first_seat = seat_at(before);
            before += cores.len();
            Home {
                seats: first_seat..seat_at(before),
                cores,
            }
        };
        nodes.into_iter().map(home).collect()
    }

    /// How many of so many threads share a core, and so its caches.
    fn threads_in_core(&self, threads: usize) -> usize {
        let cores = (self.hardware_threads() / self.siblings).max(1);
        threads.div_ceil(cores).clamp(1, self.siblings)
    }
}

/// What each of so many threads may count on.
pub fn caches(threads: usize) -> Caches {
    static LEVELS: OnceLock<[i64; 2]> = OnceLock::new();
    let bytes = |level, typical: i64| {
        // SAFETY: it has no precondition.
        let reported = unsafe { libc::sysconf(level) };
        if reported > 0 { reported } else { typical }
    };
    let [second, third] = *once(&LEVELS, || {
        [
            bytes(libc::_SC_LEVEL2_CACHE_SIZE, TYPICAL_SECOND_BYTES),
            bytes(libc::_SC_LEVEL3_CACHE_SIZE, TYPICAL_THIRD_BYTES),
        ]
    });
    let topology = Topology::of_process();
    let own_second = second / topology.threads_in_core(threads) as i64;
    // Each node has a third level of its own.
    let sharers = threads.div_ceil(topology.nodes.len()).max(FEWEST_SHARERS);
    Caches {
        near_bytes: own_second * 3 / 8,
        far_bytes: (third / sharers as i64).max(own_second),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two nodes of four cores, with two threads in each core.
    fn two_sockets(allowed: Vec<usize>) -> Topology {
        let system = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("node/has_cpu", "0-1\n"),
            ("node/node0/cpulist", "0-3,8-11\n"),
            ("node/node1/cpulist", "4-7,12-15\n"),
            ("cpu/cpu0/topology/thread_siblings_list", "0,8\n"),
        ] {
            let path = system.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Topology::read(system.path(), allowed)
    }

    #[test]
    fn a_large_pool_has_a_run_of_seats_on_each_node() {
        let topology = two_sockets((0..14).collect());
        let homes = [
            Home {
                seats: 0..6,
                cores: vec![4, 5, 6, 7, 12, 13],
            },
            Home {
                seats: 6..14,
                cores: vec![0, 1, 2, 3, 8, 9, 10, 11],
            },
        ];
        assert_eq!(topology.homes(14, 5), homes);
        assert_eq!(topology.homes(8, 5), []);
        assert_eq!(two_sockets((0..4).collect()).homes(64, 0), []);
    }

    #[test]
    fn siblings_share_caches_only_if_both_are_in_use() {
        let all = two_sockets((0..16).collect());
        assert_eq!(
            [8, 9, 64].map(|threads| all.threads_in_core(threads)),
            [1, 2, 2]
        );
        assert_eq!(two_sockets((0..8).collect()).threads_in_core(8), 1);
    }

    #[test]
    fn a_kernel_that_says_nothing_has_one_node() {
        let topology = Topology::read(Path::new("/nonexistent"), vec![0, 1]);
        assert_eq!((topology.nodes, topology.siblings), (vec![vec![0, 1]], 1));
    }
}
