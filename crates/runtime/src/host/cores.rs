//! What the processor offers this process.

use std::arch::global_asm;
use std::ffi::c_int;
use std::thread;

/// The cores that this process may use, by its affinity mask, its cgroup, and its share among MPI's local ranks.
pub fn cores(local_ranks: usize) -> usize {
    let allowed = thread::available_parallelism().map_or(1, usize::from);
    // SAFETY: `sysconf` has no preconditions.
    let online = usize::try_from(unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }).unwrap_or(allowed);
    allowed.min(online / local_ranks).max(1)
}

// Stable Rust has no weak imports.
global_asm!(
    ".weak omp_in_parallel",
    ".pushsection .data.rel.ro.gridlift_omp_in_parallel, \"aw\"",
    ".balign 8",
    ".globl gridlift_omp_in_parallel",
    ".hidden gridlift_omp_in_parallel",
    "gridlift_omp_in_parallel: .quad omp_in_parallel",
    ".popsection",
);

unsafe extern "C" {
    safe static gridlift_omp_in_parallel: Option<extern "C" fn() -> c_int>;
}

/// Whether the calling thread is one of several in an OpenMP parallel region, which already fills the cores.
pub fn in_openmp_team() -> bool {
    gridlift_omp_in_parallel.is_some_and(|in_parallel| in_parallel() != 0)
}

/// The value of [`Run::vector_bytes`](gridlift_abi::Run::vector_bytes).
pub fn vector_bytes() -> u64 {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        if has!("avx2") && has!("fma") {
            return if has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl") { 64 } else { 32 };
        }
    }
    16
}
