//! The cores that the process may use, which can be more than the calling thread's.
//!
//! OpenMP binds the main thread to one core, and a program may pin the thread that happens to call first. A new thread
//! inherits its creator's mask, so all workers would share that core.

use std::ffi::c_int;
use std::{env, mem};

use libc::cpu_set_t;

use super::thread_ids;
use crate::guest::weak_function;

/// Each of these asks an OpenMP library to bind its threads.
const BINDING_VARIABLES: [&str; 4] = [
    "OMP_PROC_BIND",
    "OMP_PLACES",
    "GOMP_CPU_AFFINITY",
    "KMP_AFFINITY",
];
/// To the scheduler's calls, this is the calling thread.
const THIS_THREAD: libc::pid_t = 0;

weak_function!(static PLACE_COUNT = "omp_get_num_places": extern "C" fn() -> c_int);
weak_function!(static PLACE_SIZE = "omp_get_place_num_procs": extern "C" fn(c_int) -> c_int);
weak_function!(static PLACE_CORES = "omp_get_place_proc_ids": unsafe extern "C" fn(c_int, *mut c_int));

/// Runs `work` with the calling thread free to use all cores of the process.
pub fn with_all_cores<T>(work: impl FnOnce() -> T) -> T {
    // Asking OpenMP may make it bind this thread, so that comes before the look at the thread's own mask.
    let others = cores_of_other_threads();
    let own = own_cores();
    if own.is_empty() || others.iter().all(|core| own.contains(core)) {
        return work();
    }
    confine_to(own.iter().chain(&others));
    let result = work();
    confine_to(&own);
    result
}

fn cores_of_other_threads() -> Vec<usize> {
    let asks_for_binding =
        |name: &&str| env::var_os(name).is_some_and(|value| !value.eq_ignore_ascii_case("false"));
    if !BINDING_VARIABLES.iter().any(asks_for_binding) {
        return cores_of(std::process::id() as libc::pid_t);
    }
    // An OpenMP library that was loaded later is out of reach, but its threads show where it has put them.
    let places = openmp_places().filter(|cores| !cores.is_empty());
    places.unwrap_or_else(|| thread_ids().into_iter().flat_map(cores_of).collect())
}

/// OpenMP makes its places from the mask that the process was started with.
fn openmp_places() -> Option<Vec<usize>> {
    let mut cores = Vec::new();
    for place in 0..PLACE_COUNT?() {
        let mut numbers = vec![0; usize::try_from(PLACE_SIZE?(place)).ok()?];
        // SAFETY: the list is as long as the library has said.
        unsafe { PLACE_CORES?(place, numbers.as_mut_ptr()) };
        cores.extend(
            numbers
                .into_iter()
                .filter_map(|core| usize::try_from(core).ok()),
        );
    }
    Some(cores)
}

/// Empty if the thread has ended, or if the machine has more cores than a set can hold.
pub fn cores_of(thread: libc::pid_t) -> Vec<usize> {
    // SAFETY: zeros are the empty set, the call only fills it, and every number lies within it.
    unsafe {
        let mut set: cpu_set_t = mem::zeroed();
        libc::sched_getaffinity(thread, size_of::<cpu_set_t>(), &mut set);
        (0..libc::CPU_SETSIZE as usize)
            .filter(|&core| libc::CPU_ISSET(core, &set))
            .collect()
    }
}

/// The core on which the calling thread is running.
pub fn present_core() -> usize {
    let mut core = 0_u32;
    // SAFETY: the kernel writes one number, and takes null for what is not wanted.
    unsafe { libc::syscall(libc::SYS_getcpu, &raw mut core, 0_usize, 0_usize) };
    core as usize
}

/// Keeps the calling thread on these cores.
pub fn confine_to<'a>(cores: impl IntoIterator<Item = &'a usize>) {
    // SAFETY: the call only reads the set.
    unsafe { libc::sched_setaffinity(THIS_THREAD, size_of::<cpu_set_t>(), &set_of(cores)) };
}

/// Moves a thread from one of its cores to another, and then lets it use them all again.
///
/// Linux may start or wake a thread on the core of the thread that asks for it, and take 10 ms to move one of the two.
pub fn move_off(thread: libc::pthread_t, core: usize, cores: &[usize]) {
    if cores.len() < 2 || !cores.contains(&core) {
        return;
    }
    let others = cores.iter().filter(|&&other| other != core);
    for set in [set_of(others), set_of(cores)] {
        // SAFETY: the thread has not been joined, and the call only reads the set.
        unsafe { libc::pthread_setaffinity_np(thread, size_of::<cpu_set_t>(), &set) };
    }
}

/// Has the calling thread leave a core on which another is at work, if it is there.
pub fn step_aside(core: usize) {
    if present_core() == core {
        // SAFETY: the call has no arguments.
        move_off(unsafe { libc::pthread_self() }, core, &own_cores());
    }
}

/// The cores on which the calling thread may run.
pub fn own_cores() -> Vec<usize> {
    cores_of(THIS_THREAD)
}

fn set_of<'a>(cores: impl IntoIterator<Item = &'a usize>) -> cpu_set_t {
    // SAFETY: zeros are the empty set, and only numbers within it are added.
    unsafe {
        let mut set: cpu_set_t = mem::zeroed();
        let within = cores
            .into_iter()
            .filter(|&&core| core < libc::CPU_SETSIZE as usize);
        within.for_each(|&core| libc::CPU_SET(core, &mut set));
        set
    }
}
