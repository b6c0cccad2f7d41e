//! A strided box of bytes, in a normal form.

use std::ops::Range;

use gridlift_abi::{USE_DIMENSIONS, Use};

use super::{common, length, meet};

/// No address reaches this, so a bound that would is cut here, and sums of addresses cannot wrap.
pub(super) const ADDRESS_LIMIT: i128 = 1 << 63;

/// A box that is not empty. Its strides are positive, ascending and longer than its run. Boxes sort by their starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    start: u64,
    run: u64,
    /// The unused ones come last, with a count of 1.
    dimensions: [Dimension; USE_DIMENSIONS],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Dimension {
    stride: u64,
    count: u64,
}

const UNUSED: Dimension = Dimension {
    stride: u64::MAX,
    count: 1,
};

impl Dimension {
    fn reach(self) -> u64 {
        self.stride * (self.count - 1)
    }
}

impl Shape {
    /// The box of a use, with runs of the given length. `None` if it is empty.
    ///
    /// A box that leaves the address space can only be a loose bound, and becomes its hull.
    pub fn of(declared: &Use, run: u64) -> Option<Self> {
        if run == 0 || declared.count.contains(&0) {
            return None;
        }
        // Signed, because a bound may begin below address 0.
        let mut low = i128::from(declared.start as i64);
        let mut high = low + i128::from(run);
        let mut dimensions = [UNUSED; USE_DIMENSIONS];
        for ((dimension, count), stride) in dimensions
            .iter_mut()
            .zip(declared.count)
            .zip(declared.stride)
        {
            let reach = i128::from(stride) * i128::from(count - 1);
            low = low.saturating_add(reach.min(0));
            high = high.saturating_add(reach.max(0));
            if reach != 0 {
                *dimension = Dimension {
                    stride: stride.unsigned_abs(),
                    count,
                };
            }
        }
        if low < 0 || high > ADDRESS_LIMIT {
            return Self::contiguous(
                low.clamp(0, ADDRESS_LIMIT) as u64..high.clamp(0, ADDRESS_LIMIT) as u64,
            );
        }
        dimensions.sort_unstable();
        let mut shape = Self {
            start: low as u64,
            run,
            dimensions,
        };
        while shape.dimensions[0].stride <= shape.run {
            shape.run += shape.dimensions[0].reach();
            shape.dimensions[0] = UNUSED;
            shape.dimensions.rotate_left(1);
        }
        Some(shape)
    }

    /// A box of one run.
    pub fn contiguous(range: Range<u64>) -> Option<Self> {
        (!range.is_empty()).then(|| Self {
            start: range.start,
            run: length(&range),
            dimensions: [UNUSED; _],
        })
    }

    /// From its lowest byte to its highest.
    pub fn hull(&self) -> Range<u64> {
        self.start
            ..self.start
                + self.run
                + self
                    .dimensions
                    .iter()
                    .map(|dimension| dimension.reach())
                    .sum::<u64>()
    }

    /// The bytes in each run.
    pub fn run_bytes(&self) -> u64 {
        self.run
    }

    /// The number of runs.
    pub fn run_count(&self) -> u64 {
        self.dimensions.iter().fold(1, |product, dimension| {
            product.saturating_mul(dimension.count)
        })
    }

    /// The bytes in all runs together.
    pub fn bytes(&self) -> u64 {
        self.run.saturating_mul(self.run_count())
    }

    /// The longest gap between neighbouring runs is no longer than this.
    pub fn widest_gap(&self) -> u64 {
        let mut inner = self.run;
        let mut widest = 0;
        for dimension in self
            .dimensions
            .iter()
            .filter(|dimension| dimension.count > 1)
        {
            widest = widest.max(dimension.stride.saturating_sub(inner));
            inner += dimension.reach();
        }
        widest
    }

    /// Every run, with the shortest stride fastest.
    pub fn runs(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        self.runs_among(0..self.run_count())
    }

    /// The runs at these positions of [`Self::runs`].
    pub fn runs_among(&self, positions: Range<u64>) -> impl Iterator<Item = Range<u64>> + use<> {
        let Self {
            start,
            run,
            dimensions: [inner, middle, outer],
        } = *self;
        let line = move |line: u64| {
            let origin =
                start + line % middle.count * middle.stride + line / middle.count * outer.stride;
            let first = line * inner.count;
            let indices =
                positions.start.saturating_sub(first)..inner.count.min(positions.end - first);
            indices.map(move |index| origin + index * inner.stride)
        };
        (positions.start / inner.count..positions.end.div_ceil(inner.count))
            .flat_map(line)
            .map(move |at| at..at + run)
    }

    /// The parts of its runs that lie in a window.
    pub fn runs_within(&self, window: &Range<u64>) -> impl Iterator<Item = Range<u64>> + use<> {
        let Self {
            start,
            run,
            dimensions: [inner, middle, outer],
        } = *self;
        let low = window.start;
        let high = window.end;
        // The starts of those repetitions, each of `bytes`, that meet the window.
        let meeting = move |origin: u64, dimension: Dimension, bytes: u64| {
            let first = (low + 1)
                .saturating_sub(origin + bytes)
                .div_ceil(dimension.stride);
            let end = high
                .saturating_sub(origin)
                .div_ceil(dimension.stride)
                .min(dimension.count);
            (first..end).map(move |index| origin + index * dimension.stride)
        };
        meeting(start, outer, run + inner.reach() + middle.reach())
            .flat_map(move |plane| meeting(plane, middle, run + inner.reach()))
            .flat_map(move |line| meeting(line, inner, run))
            .map(move |at| at.max(low)..(at + run).min(high))
    }

    /// Whether its runs are too short and too many to keep track of one by one.
    pub fn is_fine_grained(&self) -> bool {
        self.run < 256 && self.run_count() > 16
    }

    /// The ranges that are best moved over a bus to move the box: its hull, unless that is mostly gaps.
    pub fn transfers(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        self.transfers_within(&self.hull())
    }

    /// The same, as far as they lie in a window.
    pub fn transfers_within(
        &self,
        window: &Range<u64>,
    ) -> impl Iterator<Item = Range<u64>> + use<> {
        let hull = self.hull();
        let is_whole = self.is_fine_grained() || self.bytes() >= length(&hull) / 2;
        let whole = (is_whole && meet(&hull, window)).then(|| common(&hull, window));
        whole.into_iter().chain(
            (!is_whole)
                .then(|| self.runs_within(window))
                .into_iter()
                .flatten(),
        )
    }

    /// Whether `other` is certainly inside this box. It recognises a sub-box with the same strides.
    pub fn covers(&self, other: &Self) -> bool {
        let Some(mut offset) = other.start.checked_sub(self.start) else {
            return false;
        };
        let mut left = other.dimensions;
        for dimension in self
            .dimensions
            .iter()
            .rev()
            .filter(|dimension| dimension.count > 1)
        {
            let twin = left
                .iter_mut()
                .find(|theirs| theirs.stride == dimension.stride);
            let count = twin.map_or(1, |twin| std::mem::replace(twin, UNUSED).count);
            if offset / dimension.stride + count > dimension.count {
                return false;
            }
            offset %= dimension.stride;
        }
        offset + other.run + left.iter().map(|dimension| dimension.reach()).sum::<u64>() <= self.run
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn declared(start: u64, run: u64, count: [u64; 3], stride: [i64; 3]) -> Use {
        Use {
            array: 0,
            flags: 0,
            start,
            run,
            count,
            stride,
            row_offset: 0,
        }
    }

    fn random_use(random: &mut fastrand::Rng) -> Use {
        let stride = [(); 3].map(|()| random.choice([0, 2, -2, 8, 8, -8, 9, 40, -40]).unwrap());
        declared(
            random.u64(500..520),
            random.u64(1..7),
            [(); 3].map(|()| random.u64(1..4)),
            stride,
        )
    }

    fn bytes_of(declared: &Use) -> BTreeSet<u64> {
        let mut bytes: BTreeSet<u64> = (declared.start..declared.start + declared.run).collect();
        for (count, stride) in declared.count.into_iter().zip(declared.stride) {
            let copies = |byte: u64| {
                (0..count as i64).map(move |index| byte.wrapping_add_signed(index * stride))
            };
            bytes = bytes.into_iter().flat_map(copies).collect();
        }
        bytes
    }

    #[test]
    fn the_normal_form_has_the_same_bytes_and_covering_is_sound() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut covered = 0;
        for _ in 0..20_000 {
            let a = random_use(&mut random);
            let b = random_use(&mut random);
            let outer = Shape::of(&a, a.run).unwrap();
            let inner = Shape::of(&b, b.run).unwrap();
            let bytes = bytes_of(&a);
            assert_eq!(outer.runs().flatten().collect::<BTreeSet<_>>(), bytes);
            let middle = random.u64(0..=outer.run_count());
            assert!(
                outer
                    .runs_among(0..middle)
                    .chain(outer.runs_among(middle..outer.run_count()))
                    .eq(outer.runs())
            );
            let window = inner.hull();
            let within: BTreeSet<_> = outer.runs_within(&window).flatten().collect();
            assert!(within.iter().eq(bytes.range(window)));
            assert_eq!(
                outer.hull(),
                *bytes.first().unwrap()..bytes.last().unwrap() + 1
            );
            assert!(
                bytes
                    .iter()
                    .zip(bytes.iter().skip(1))
                    .all(|(low, high)| high - low - 1 <= outer.widest_gap())
            );
            if outer.covers(&inner) {
                covered += 1;
                assert!(bytes.is_superset(&bytes_of(&b)), "{a:?} {b:?}");
            }
        }
        assert!(covered > 100);
    }

    #[test]
    fn a_trailing_submatrix_is_covered() {
        let corner = |k: u64| {
            Shape::of(
                &declared(4096 + 808 * k, 0, [100 - k, 1, 1], [800, 0, 0]),
                8 * (100 - k),
            )
        };
        assert!(corner(1).unwrap().covers(&corner(7).unwrap()));
        assert!(!corner(7).unwrap().covers(&corner(1).unwrap()));
    }

    #[test]
    fn a_bound_beyond_the_address_space_is_cut() {
        let huge = declared(4096, 8, [u64::MAX; 3], [i64::MAX, i64::MIN, i64::MAX]);
        assert_eq!(Shape::of(&huge, 8).unwrap().hull(), 0..1 << 63);
    }
}
