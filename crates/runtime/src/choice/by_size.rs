//! A table with an entry for each size of call, which threads share without a lock.

use gridlift_abi::Estimate;

/// Sizes whose work has the same binary exponent share an entry, and so do all beyond this many exponents.
const SIZE_CLASSES: usize = 40;

pub struct BySize<T>([T; SIZE_CLASSES]);

impl<T: Default> Default for BySize<T> {
    fn default() -> Self {
        Self(std::array::from_fn(|_| T::default()))
    }
}

impl<T> BySize<T> {
    /// It only looks at bits, because the program's exception flags are live.
    #[inline]
    pub fn of(&self, estimate: &Estimate) -> &T {
        let biased_exponent = |number: f64| number.to_bits() >> (f64::MANTISSA_DIGITS - 1);
        let exponent = biased_exponent(estimate.parallel_work).saturating_sub(biased_exponent(1.0));
        &self.0[(exponent as usize).min(SIZE_CLASSES - 1)]
    }
}
