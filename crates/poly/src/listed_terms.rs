//! Schedules a nest that [lists the terms of its sums](gridlift_canon::nest_with_listed_terms).
//!
//! The model would see each list by rows in one loop and as a whole in the other. So it only gets the first.

use gridlift_canon::Nest;
use gridlift_ir::{Decline, walk_mut};

use crate::deferred_writes::whole_scratch;
use crate::{Aliasing, Analysis, Step, analyse};

/// Schedules the listing, and adds the sums as one serial step.
pub fn analyse_listed_terms(nest: &Nest) -> Result<Analysis, Decline> {
    let mut listing = nest.clone();
    let root = (nest.body.iter()).position(|stmt| stmt.as_loop().is_some());
    let mut sums = listing.body.split_off(root.map_or(0, |root| root + 1));
    let mut analysis = analyse(&listing, Aliasing::Joined)?;
    walk_mut(&mut sums, &mut |stmt| {
        if let Some(place) = stmt.place_mut() {
            place.memory = whole_scratch(&mut analysis, place.address.base()).memory;
        }
    });
    analysis.steps.push(Step::Serial(sums));
    Ok(analysis)
}
