//! What a run on all cores costs the code that comes after it.
//!
//! The workers leave the data in their own caches. If the caller reads it next, that can take longer than sharing the loop
//! has saved, and no clock around the loop shows it. So the gaps between a region's calls are compared too.

/// This many gaps in a row must agree before they count.
const SAMPLES: usize = 3;
/// A trial of the original loops may have only this many calls.
const SAMPLES_OF_BASELINE: usize = 2;
/// They agree if the longest is at most this many times the shortest.
const MOST_SPREAD: f64 = 1.25;
/// In gaps that are this many times longer than the original loops, noise and other work hide the effect.
const LONGEST_GAP: f64 = 2.0;
/// Fetching the data takes at most this many times as long as those loops. A greater difference has another cause.
const LONGEST_DELAY: f64 = 2.0;

/// The latest times from the end of a call in one place to the start of the next call, in seconds.
#[derive(Clone, Copy, Default)]
pub struct Gaps([Option<f64>; SAMPLES]);

impl Gaps {
    pub fn add(&mut self, seconds: f64) {
        self.0.rotate_right(1);
        self.0[0] = Some(seconds);
    }

    /// The shortest, if there are enough and they agree.
    fn steady(&self, least_samples: usize) -> Option<f64> {
        self.0[least_samples - 1]?;
        let shortest = self.0.into_iter().flatten().reduce(f64::min)?;
        let longest = self.0.into_iter().flatten().reduce(f64::max)?;
        (longest <= MOST_SPREAD * shortest).then_some(shortest)
    }

    /// How much longer these are than the gaps after the original loops, which take `original_seconds`. It is 0 in any doubt.
    pub fn delay(&self, after_original: &Self, original_seconds: f64) -> f64 {
        let usual = after_original.steady(SAMPLES_OF_BASELINE);
        let Some((own, usual)) = self.steady(SAMPLES).zip(usual) else {
            return 0.0;
        };
        let delay = own - usual;
        let is_credible =
            usual <= LONGEST_GAP * original_seconds && delay <= LONGEST_DELAY * original_seconds;
        if is_credible { delay.max(0.0) } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gaps(samples: &[f64]) -> Gaps {
        let mut gaps = Gaps::default();
        for &seconds in samples.iter() {
            gaps.add(seconds);
        }
        gaps
    }

    #[test]
    fn only_steady_gaps_beside_a_loop_of_their_own_size_show_a_delay() {
        let usual = gaps(&[10.0, 11.0, 10.0]);
        assert_eq!(gaps(&[90.0, 16.0, 15.0, 17.0]).delay(&usual, 8.0), 5.0);
        assert_eq!(gaps(&[16.0, 15.0]).delay(&usual, 8.0), 0.0);
        assert_eq!(gaps(&[16.0, 15.0, 22.0]).delay(&usual, 8.0), 0.0);
        assert_eq!(gaps(&[16.0, 15.0, 17.0]).delay(&usual, 4.0), 0.0);
        assert_eq!(gaps(&[40.0, 40.0, 40.0]).delay(&usual, 8.0), 0.0);
    }
}
