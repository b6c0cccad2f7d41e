//! Runs a queue of sweeps tile by tile, so that each finds in cache what the one before it has left.
//!
//! A sweep's row depends only on nearby rows of earlier sweeps, which their bands show. Each [share](shares) takes a
//! range of rows through the whole queue, keeping clear of its neighbours by a margin that grows with each sweep. The
//! wedges that this leaves between the ranges follow. So time loops are tiled whatever their buffers and pointer swaps.
//! Where the first rows depend on the last, the rows form a ring, with one more wedge where it closes.
//!
//! Where rows depend on all that come before them, as in a wavefront or a factorisation, the threads form a
//! [pipeline] instead: each has some of the sweeps, and takes a tile through them after the thread before it has.

mod distances;
mod pipeline;
mod shares;
#[cfg(test)]
mod tests;
mod tiles;

use std::ops::Range;

use gridlift_abi::Band;

use self::distances::{hull, overlap};
pub use self::pipeline::Pipeline;
pub use self::shares::Phase;
pub use self::tiles::Step;

/// Comparing a sweep with all before it takes time, and a longer queue saves little more. Only a pipeline with more
/// threads than this gets more.
const MOST_SWEEPS: usize = 48;
/// One share has no wedge to run. So with fewer shares than this, a wedge takes only a fraction of a share's rows.
const MANY_SHARES: i64 = 8;
const WIDEST_WEDGE: i64 = 4;
/// Sweeps whose rows differ by more than one part in this many cannot both be shared evenly.
const ROW_TOLERANCE: i64 = 8;
/// That does not matter for a sweep with less than one part in this many of a share's work.
const NEGLIGIBLE_WORK: u64 = 4;

/// The caches that one thread may count on.
#[derive(Clone, Copy)]
pub struct Caches {
    /// Holds the rows that one sweep hands to the next.
    pub near_bytes: i64,
    /// Holds the rows that one tile hands to the next.
    pub far_bytes: i64,
}

/// The threads that will run a queue.
#[derive(Clone, Copy)]
pub struct Crew {
    pub threads: i64,
    /// This many work on each share, each on a part of every row. It divides `threads`.
    pub team: i64,
    pub caches: Caches,
}

impl Crew {
    pub fn shares(self) -> i64 {
        self.threads / self.team
    }

    fn caches_of_team(self) -> Caches {
        Caches {
            near_bytes: self.caches.near_bytes * self.team,
            far_bytes: self.caches.far_bytes * self.team,
        }
    }
}

/// What tiling needs to know of a sweep.
#[derive(Clone)]
pub struct Extent {
    pub rows: i64,
    pub work: u64,
    /// Each row may depend on those before it.
    pub is_ordered: bool,
    pub bands: Vec<Band>,
}

fn are_alike(rows: i64, other_rows: i64) -> bool {
    (rows - other_rows).abs() <= rows.max(other_rows) / ROW_TOLERANCE
}

impl Extent {
    /// How much it matters that the sweep is divided evenly. A single row cannot be.
    fn weight(&self) -> u64 {
        if self.rows == 1 { 0 } else { self.work }
    }

    /// The same sweep as one row.
    pub fn collapsed(&self) -> Self {
        let whole = |band: &Band| Band {
            start: band.lowest,
            stride: 0,
            length: band.end.wrapping_sub(band.lowest),
            ..*band
        };
        Self {
            rows: 1,
            bands: self.bands.iter().map(whole).collect(),
            is_ordered: false,
            work: self.work,
        }
    }
}

/// Where the rows of a sweep lie relative to a cut at row `x` of the queue.
#[derive(Clone, Copy, Default)]
struct Skew {
    /// Rows before `x - lag` need nothing from beyond the cut.
    lag: i64,
    /// Rows from `x + lead` on need nothing from before it.
    lead: i64,
}

impl Skew {
    /// The rows between the two.
    fn wedge(self) -> i64 {
        self.lag + self.lead
    }

    /// The row of the queue at which the sweep's first lies.
    fn offset(self) -> i64 {
        (self.lag - self.lead) / 2
    }

    /// The same, whole turns of a ring farther on, as near to an offset as it can be.
    fn turned_towards(self, offset: i64, period: i64) -> Self {
        let rows = (offset - self.offset() + period / 2).div_euclid(period) * period;
        Self {
            lag: self.lag + rows,
            lead: self.lead - rows,
        }
    }
}

struct Queued {
    extent: Extent,
    skew: Skew,
}

struct Array {
    hull: Range<i128>,
    stride: i64,
}

/// How the threads divide a queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Line,
    /// Row `period` is row 0 again. No sweep has more rows than that.
    Ring {
        period: i64,
    },
    Pipeline,
}

/// Sweeps that wait to run, in order.
pub struct Queue {
    pub crew: Crew,
    pub form: Form,
    sweeps: Vec<Queued>,
    arrays: Vec<Array>,
}

impl Queue {
    pub fn new(crew: Crew) -> Self {
        Self {
            crew,
            form: Form::Line,
            sweeps: Vec::new(),
            arrays: Vec::new(),
        }
    }

    /// Whether any sweep may touch these bytes.
    pub fn touches(&self, bytes: &Range<u64>) -> bool {
        let bytes = bytes.start.into()..bytes.end.into();
        self.arrays.iter().any(|array| overlap(&array.hull, &bytes))
    }

    /// Adds a sweep, unless it could then not be tiled with the others.
    pub fn push(&mut self, extent: Extent) -> bool {
        let Some((form, skew)) = self.fit(&extent) else {
            return false;
        };
        self.form = form;
        extent.bands.iter().for_each(|band| self.note_array(band));
        self.sweeps.push(Queued { extent, skew });
        true
    }

    /// The form that the queue would have with one more sweep, and that sweep's skew.
    fn fit(&self, extent: &Extent) -> Option<(Form, Skew)> {
        let longest = self.longest().map_or(0, |sweep| sweep.extent.rows);
        let rows = longest.max(extent.rows);
        let in_ring = |period: i64| {
            let skew = self.skew_of(extent, Some(period));
            let fits = rows <= period
                && are_alike(period, self.heaviest_with(extent).rows)
                && self.can_share(extent, skew, period);
            fits.then_some((Form::Ring { period }, skew))
        };
        if let Form::Ring { period } = self.form {
            return in_ring(period);
        }
        let skew = self.skew_of(extent, None);
        if self.can_share(extent, skew, self.heaviest_with(extent).rows) {
            return Some((Form::Line, skew));
        }
        // A wedge that has grown too wide step by step is a reason to start again, and not for another form.
        let reaches_far = skew.wedge() > rows / 2 && extent.rows > 1;
        if reaches_far && let Some(ring) = in_ring(rows) {
            return Some(ring);
        }
        self.can_pipe(extent, skew, rows)
            .then_some((Form::Pipeline, skew))
    }

    /// The narrowest skew that respects all earlier sweeps, on a line or on a ring of so many rows.
    fn skew_of(&self, extent: &Extent, period: Option<i64>) -> Skew {
        let mut found = None::<Skew>;
        for earlier in &self.sweeps {
            for distances in distances::between(&earlier.extent, extent) {
                let mut own = Skew {
                    lag: earlier.skew.lag + distances.end(),
                    lead: earlier.skew.lead - distances.start(),
                };
                if let Some(period) = period {
                    own = own.turned_towards(found.map_or(0, Skew::offset), period);
                }
                found = Some(found.map_or(own, |known| Skew {
                    lag: known.lag.max(own.lag),
                    lead: known.lead.max(own.lead),
                }));
            }
        }
        found.unwrap_or_default()
    }

    /// `rows` are those that the shares divide.
    fn can_share(&self, extent: &Extent, skew: Skew, rows: i64) -> bool {
        let shares = self.crew.shares();
        let widest = rows
            / shares
            / if shares < MANY_SHARES {
                WIDEST_WEDGE
            } else {
                1
            };
        self.form != Form::Pipeline
            && self.sweeps.len() < MOST_SWEEPS
            && !extent.is_ordered
            && skew.wedge() <= widest
            && self.sweeps.iter().all(|own| own.skew.wedge() <= widest)
            && self.stays_even(extent)
            && self.fits_in(skew.wedge() / 2, self.crew.caches_of_team())
    }

    /// Whether cuts that suit the heaviest sweep would also divide all others that matter.
    fn stays_even(&self, extent: &Extent) -> bool {
        let heaviest = self.heaviest_with(extent);
        let negligible = heaviest.work / self.crew.shares() as u64 / NEGLIGIBLE_WORK;
        self.extents_with(extent).all(|own| {
            own.rows == 1 || own.work <= negligible || are_alike(own.rows, heaviest.rows)
        })
    }

    fn can_pipe(&self, extent: &Extent, skew: Skew, rows: i64) -> bool {
        let Crew {
            threads, caches, ..
        } = self.crew;
        let needs_pipeline = self.form == Form::Pipeline
            || extent.is_ordered
            || skew.lead > rows / 2 && extent.rows > 1;
        // While some thread has no stage, one more gains more than its lag costs.
        let adds_stage = (self.sweeps.len() as i64) < threads && skew.lag <= rows / 2;
        let lags_little = skew.lag * WIDEST_WEDGE <= rows / threads || extent.rows == 1;
        needs_pipeline
            && (adds_stage || lags_little && self.sweeps.len() < MOST_SWEEPS)
            && self.fits_in(skew.lag / threads, caches)
    }

    fn fits_in(&self, rows: i64, caches: Caches) -> bool {
        rows.saturating_mul(self.row_bytes()) <= caches.far_bytes
    }

    fn note_array(&mut self, band: &Band) {
        let own = Array {
            hull: hull(band),
            stride: band.stride.saturating_abs(),
        };
        match self
            .arrays
            .iter_mut()
            .find(|array| overlap(&array.hull, &own.hull))
        {
            Some(array) => {
                array.hull = array.hull.start.min(own.hull.start)..array.hull.end.max(own.hull.end);
                array.stride = array.stride.max(own.stride);
            }
            None => self.arrays.push(own),
        }
    }

    fn longest(&self) -> Option<&Queued> {
        self.sweeps.iter().max_by_key(|sweep| sweep.extent.rows)
    }

    fn heaviest(&self) -> Option<&Queued> {
        self.sweeps.iter().max_by_key(|sweep| sweep.extent.weight())
    }

    /// The extent that would be the heaviest's after one more sweep.
    fn heaviest_with<'a>(&'a self, extent: &'a Extent) -> &'a Extent {
        let all = self.extents_with(extent);
        all.max_by_key(|own| own.weight()).unwrap_or(extent)
    }

    fn extents_with<'a>(&'a self, extent: &'a Extent) -> impl Iterator<Item = &'a Extent> {
        self.sweeps.iter().map(|own| &own.extent).chain([extent])
    }

    fn row_bytes(&self) -> i64 {
        self.arrays
            .iter()
            .fold(1, |sum, array| sum.saturating_add(array.stride))
    }
}
