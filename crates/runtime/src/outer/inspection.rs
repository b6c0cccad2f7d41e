//! Reads the program's bounds, pointers and index tables for a judgement.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};

use gridlift_summary::{Extremes, Memory, Table};

use super::faults::Shield;
use crate::guest::signals;
use crate::host::{Division, Pool};
use crate::memory::program::PAGE;

/// Distinctness is not checked for entries that lie further apart than this, as it takes a bit for each value between.
const MOST_SPREAD: u64 = 1 << 27;
/// Scanning so many entries repays waking one more thread.
const LEAST_SHARED_ENTRIES: u64 = 32_000;

/// Reads single integers of the program's. The shield is only raised for a read that could fault.
pub struct Reader {
    shield: LazyCell<Shield>,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            shield: LazyCell::new(Shield::raise),
        }
    }
}

impl Reader {
    /// See [`Memory::read`].
    pub fn read(&self, address: u64, bytes: u64, is_always_readable: bool) -> Option<i64> {
        // SAFETY: the address is readable, or else the shield is up.
        let read = || unsafe {
            entry(
                &Table {
                    start: address,
                    bytes,
                    stride: 0,
                    count: 1,
                },
                0,
            )
        };
        if is_always_readable {
            Some(read())
        } else {
            self.shield.attempt(read)
        }
    }
}

/// The program's memory, with the threads that help to scan its tables.
pub struct Inspection<'a> {
    reader: Reader,
    pool: &'a Pool,
    threads: usize,
}

impl<'a> Inspection<'a> {
    pub fn new(pool: &'a Pool, threads: usize) -> Self {
        Self {
            reader: Reader::default(),
            pool,
            threads,
        }
    }

    /// Each thread takes the part of a table that its iterations are likely to use next.
    fn scan_together(&self, table: &Table, threads: usize) -> Option<Extremes> {
        let shield = self.shield();
        let least = AtomicI64::new(i64::MAX);
        let greatest = AtomicI64::new(i64::MIN);
        let set_bits = AtomicI64::new(0);
        let has_faulted = AtomicBool::new(false);
        let scan_part = |first: u64, end: u64, _thread: usize| {
            let part = Table {
                start: table
                    .start
                    .wrapping_add(first.wrapping_mul(table.stride as u64)),
                count: end - first,
                ..*table
            };
            match scan_shielded(shield, &part) {
                Some(found) => {
                    least.fetch_min(found.least, Relaxed);
                    greatest.fetch_max(found.greatest, Relaxed);
                    set_bits.fetch_or(found.set_bits, Relaxed);
                }
                None => has_faulted.store(true, Relaxed),
            }
        };
        let division = Division {
            items: table.count,
            threads,
            chunks: 1,
        };
        let _hold = signals::hold();
        self.pool.run(division, &scan_part);
        (!has_faulted.into_inner()).then(|| Extremes {
            least: least.into_inner(),
            greatest: greatest.into_inner(),
            set_bits: set_bits.into_inner(),
        })
    }

    pub fn is_readable(&self, range: &Range<u64>) -> bool {
        let pages = range.clone().step_by(PAGE as usize).chain([range.end - 1]);
        // SAFETY: the shield is up.
        let touch = |address: u64| _ = unsafe { (address as *const u8).read_volatile() };
        self.shield().attempt(|| pages.for_each(touch)).is_some()
    }

    pub fn shield(&self) -> &Shield {
        &self.reader.shield
    }
}

/// # Safety
/// A fault must be survivable.
pub unsafe fn entry(table: &Table, position: u64) -> i64 {
    let address = table
        .start
        .wrapping_add(position.wrapping_mul(table.stride as u64));
    // SAFETY: the caller's promise.
    unsafe {
        match table.bytes {
            1 => (address as *const i8).read().into(),
            2 => (address as *const i16).read_unaligned().into(),
            4 => (address as *const i32).read_unaligned().into(),
            _ => (address as *const i64).read_unaligned(),
        }
    }
}

/// # Safety
/// A fault must be survivable, and the entries are of type `T`.
#[inline(always)]
unsafe fn scan<T: Copy + Ord + Into<i64>>(table: &Table) -> Extremes {
    let first = table.start as *const T;
    // SAFETY: the caller's promise.
    let at = |offset: i64| unsafe { first.wrapping_byte_offset(offset as isize).read_unaligned() };
    let over = |stride: i64| {
        let mut least = at(0);
        let mut greatest = least;
        let may_be_addresses = size_of::<T>() == size_of::<usize>();
        let mut set_bits = if may_be_addresses { 0 } else { -1 };
        for position in 0..table.count as i64 {
            least = least.min(at(position * stride));
            greatest = greatest.max(at(position * stride));
            set_bits |= at(position * stride).into();
        }
        Extremes {
            least: least.into(),
            greatest: greatest.into(),
            set_bits,
        }
    };
    // With a constant stride the loop is vectorised.
    if table.stride == size_of::<T>() as i64 {
        over(size_of::<T>() as i64)
    } else {
        over(table.stride)
    }
}

/// # Safety
/// A fault must be survivable.
#[inline(always)]
unsafe fn scan_any(table: &Table) -> Extremes {
    // SAFETY: the caller's promise, and the type has the entries' size.
    unsafe {
        match table.bytes {
            1 => scan::<i8>(table),
            2 => scan::<i16>(table),
            4 => scan::<i32>(table),
            _ => scan::<i64>(table),
        }
    }
}

/// # Safety
/// As for [`scan_any`], on a processor with AVX2.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn scan_widely(table: &Table) -> Extremes {
    // SAFETY: the caller's promise.
    unsafe { scan_any(table) }
}

/// `None` if some of the table is not mapped.
fn scan_shielded(shield: &Shield, table: &Table) -> Option<Extremes> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the shield is up, and the processor has AVX2.
        return shield.attempt(|| unsafe { scan_widely(table) });
    }
    // SAFETY: the shield is up.
    shield.attempt(|| unsafe { scan_any(table) })
}

impl Memory for Inspection<'_> {
    fn read(&self, address: u64, bytes: u64, is_always_readable: bool) -> Option<i64> {
        self.reader.read(address, bytes, is_always_readable)
    }

    fn extremes(&self, table: &Table) -> Option<Extremes> {
        let threads = (table.count / LEAST_SHARED_ENTRIES).min(self.threads as u64);
        if threads > 1 && self.pool.is_warm() {
            return self.scan_together(table, threads as usize);
        }
        scan_shielded(self.shield(), table)
    }

    fn entries(&self, table: &Table) -> Option<Vec<i64>> {
        let mut entries = Vec::new();
        entries.try_reserve_exact(table.count as usize).ok()?;
        // SAFETY: only called under the shield.
        let read = (0..table.count).map(|position| unsafe { entry(table, position) });
        self.shield().attempt(|| entries.extend(read))?;
        Some(entries)
    }

    fn is_distinct(&self, table: &Table, extremes: Extremes) -> bool {
        // SAFETY: only called under the shield.
        let entries = || (0..table.count).map(|position| unsafe { entry(table, position) });
        let rises = || {
            let mut bounded = [i128::from(extremes.least) - 1]
                .into_iter()
                .chain(entries().map(i128::from));
            bounded
                .by_ref()
                .chain([i128::from(extremes.greatest) + 1])
                .is_sorted_by(|a, b| a < b)
        };
        if self.shield().attempt(rises) == Some(true) {
            return true;
        }
        let spread = extremes.greatest.abs_diff(extremes.least);
        let words = spread as usize / 64 + 1;
        let mut seen: Vec<u64> = Vec::new();
        if spread > MOST_SPREAD || seen.try_reserve_exact(words).is_err() {
            return false;
        }
        seen.resize(words, 0);
        let is_new = |value: i64| {
            let distance = value.wrapping_sub(extremes.least) as u64;
            distance <= spread && {
                let word = &mut seen[distance as usize / 64];
                std::mem::replace(word, *word | 1 << (distance % 64)) & 1 << (distance % 64) == 0
            }
        };
        self.shield().attempt(|| entries().all(is_new)) == Some(true)
    }
}
