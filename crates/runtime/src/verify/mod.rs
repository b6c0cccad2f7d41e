//! `GRIDLIFT_VERIFY`: runs the original loops too, and compares.
//!
//! They run in a forked copy of the process, the witness, so nothing has to be undone.

mod summary;
mod witness;

use std::io;
use std::ops::Range;
use std::time::Duration;

use gridlift_abi::Region;

pub use self::witness::{Witness, after_original, is_witness};
use crate::memory::{length, mappings, meet, program};
use crate::region::Call;
use crate::run::Written;
use crate::warning;

const CHUNK_BYTES: u64 = 1 << 20;

/// Has the witness run the original loops, and compares all that a finished plan wrote.
pub fn compare(call: &Call, witness: Witness, written: &Written, elapsed: Duration) {
    let place = place_of(call);
    match first_difference(witness, written) {
        Ok((original, difference)) => {
            let is_first = summary::add(
                &place,
                original,
                elapsed.saturating_sub(written.own_time()),
                difference.is_some(),
            );
            if let Some(difference) = difference.filter(|_| is_first) {
                let allowed = call.has(Region::BITS_DEPEND_ON_PLACE);
                let excuse = if allowed {
                    " (a maths library or a reordered sum may change last bits here)"
                } else {
                    ""
                };
                warning::warn(&format!("{place}: {difference}{excuse}"));
            }
        }
        Err(error) => warning::warn(&format!("{place}: cannot verify: {error}")),
    }
}

/// Where a region is. A mangled symbol would say no more than the line does.
pub fn place_of(call: &Call) -> String {
    let line = format!("{}:{}", call.file(), call.region.line);
    let function = call.function();
    let is_mangled = ["_Z", "_Q", "_R"]
        .iter()
        .any(|prefix| function.starts_with(prefix));
    if is_mangled {
        line
    } else {
        format!("{line}: {function}")
    }
}

fn first_difference(
    mut witness: Witness,
    written: &Written,
) -> io::Result<(Duration, Option<String>)> {
    let shared: Vec<_> = mappings::all()?
        .into_iter()
        .filter(|mapping| mapping.is_shared)
        .collect();
    if written
        .ranges()
        .any(|range| shared.iter().any(|mapping| meet(&mapping.range, &range)))
    {
        return Err(io::Error::other(
            "the loop writes shared memory, which running it twice would spoil",
        ));
    }
    let ranges: Vec<Range<u64>> = written.ranges().collect();
    let is_written = |address: u64| {
        let next = ranges.get(ranges.partition_point(|range| range.end <= address));
        next.is_some_and(|range| range.contains(&address))
    };
    let stretches = with_gaps_closed(&ranges);
    let original = witness.run_original(stretches.iter().cloned())?;
    for range in stretches {
        for start in range.clone().step_by(CHUNK_BYTES as usize) {
            let [ours, theirs] = both(&mut witness, start..range.end.min(start + CHUNK_BYTES))?;
            let differs = |&offset: &usize| {
                ours[offset] != theirs[offset] && is_written(start + offset as u64)
            };
            if let Some(offset) = (0..ours.len()).find(differs) {
                let (name, element) = written.element_at(start + offset as u64);
                let [ours, theirs] = both(&mut witness, element)?.map(|bytes| show(&bytes));
                return Ok((
                    original,
                    Some(format!(
                        "{name} is {ours}, but the original loop gives {theirs}"
                    )),
                ));
            }
        }
    }
    Ok((original, None))
}

/// Each range costs a message to the witness and one back, and separately allocated rows make thousands. A gap of less
/// than a page adds no page.
fn with_gaps_closed(sorted: &[Range<u64>]) -> Vec<Range<u64>> {
    let neighbours = sorted.chunk_by(|one, next| next.start - one.end < program::PAGE);
    neighbours
        .map(|group| group[0].start..group[group.len() - 1].end)
        .collect()
}

fn both(witness: &mut Witness, range: Range<u64>) -> io::Result<[Vec<u8>; 2]> {
    let mut ours = vec![0; length(&range) as usize];
    program::copy_where_mapped(range.start, &mut ours)
        .map_err(|refusal| io::Error::other(refusal.detail))?;
    Ok([ours, witness.read(range)?])
}

/// The element's type is not known, so its bits come with what they would mean as a floating-point number.
fn show(bytes: &[u8]) -> String {
    let bits: String = bytes
        .iter()
        .rev()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    match (bytes.try_into(), bytes.try_into()) {
        (Ok(wide), _) => format!("0x{bits} ({:e} as a double)", f64::from_le_bytes(wide)),
        (_, Ok(narrow)) => format!("0x{bits} ({:e} as a float)", f32::from_le_bytes(narrow)),
        _ => format!("0x{bits}"),
    }
}
