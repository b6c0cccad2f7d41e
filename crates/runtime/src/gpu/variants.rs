//! Picks one of several kernels that give the same results.

use gridlift_abi::Candidate;

/// The candidate whose waves of groups take the least time on this many multiprocessors; the first, of equals.
pub fn modelled(candidates: &[Candidate], multiprocessors: u64) -> usize {
    let time = |candidate: &Candidate| {
        candidate.groups.div_ceil(multiprocessors.saturating_mul(candidate.resident).max(1)) as f64 * candidate.cost
    };
    (0..candidates.len()).min_by(|&a, &b| time(&candidates[a]).total_cmp(&time(&candidates[b]))).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_tiles_win_once_they_fill_the_chip() {
        let tiles = |large: u64| {
            [(large, 1, 6.0), (4 * large, 2, 4.0)].map(|(groups, resident, cost)| Candidate {
                kernel: 0,
                groups,
                resident,
                cost,
            })
        };
        assert_eq!([10, 50, 100, 101, 10_000].map(|large| modelled(&tiles(large), 100)), [1, 1, 0, 0, 0]);
        assert_eq!([modelled(&tiles(0), 100), modelled(&tiles(1), 0), modelled(&[], 100)], [0; 3]);
    }
}
