//! The program's memory that a plan has declared as written, with names for it.

use std::ffi::c_void;
use std::ops::Range;
use std::time::{Duration, Instant};

use gridlift_abi::Use;
use rangemap::{RangeMap, RangeSet};

use super::{Free, quoted};
use crate::memory::{Access, Shape, program};

/// Every written byte, with its array.
pub struct Written {
    /// The plan keeps cells of its own on the stack below this.
    stack_top: u64,
    arrays: RangeMap<u64, Array>,
    ignored: RangeSet<u64>,
    own_time: Duration,
    /// Whether the original loop has the rest of the call to do, or it is not known what to compare.
    is_partial: bool,
}

#[derive(Clone, PartialEq, Eq)]
struct Array {
    name: String,
    /// The address of element 0.
    origin: u64,
    element_bytes: u64,
}

/// An address in the calling function's frame.
#[inline(always)]
fn stack_address() -> u64 {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr() as u64
}

impl Written {
    /// For a plan that the calling function is about to run.
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            stack_top: stack_address(),
            arrays: Default::default(),
            ignored: Default::default(),
            own_time: Default::default(),
            is_partial: false,
        }
    }

    /// Takes note of a use that writes.
    pub fn add(&mut self, declared: &Use, access: &Access, name: String) {
        if (stack_address()..self.stack_top).contains(&declared.start) {
            return;
        }
        let start = Instant::now();
        let element_bytes = u64::from(declared.flags >> Use::ELEMENT_SHIFT);
        let origin = |first: u64| first.wrapping_sub(declared.row_offset as u64);
        if access.rows.is_none() {
            self.insert(
                access.shape,
                &Array {
                    name: name.clone(),
                    origin: origin(declared.start),
                    element_bytes,
                },
            );
        }
        for (index, row) in access.rows.iter().flat_map(|rows| rows.iter()).enumerate() {
            let array = Array {
                name: format!("{name}[row {index}]"),
                origin: origin(row.bytes.start),
                element_bytes,
            };
            for shape in Shape::contiguous(row.bytes.clone()).into_iter() {
                self.insert(shape, &array);
            }
        }
        self.own_time += start.elapsed();
    }

    /// Takes note of bytes whose elements are not known.
    pub fn add_range(&mut self, range: Range<u64>, name: &str) {
        let start = Instant::now();
        let array = Array {
            name: name.to_owned(),
            origin: range.start,
            element_bytes: 0,
        };
        for shape in Shape::contiguous(range).into_iter() {
            self.insert(shape, &array);
        }
        self.own_time += start.elapsed();
    }

    /// Says that the run has left some iterations to the original loop.
    pub fn mark_partial(&mut self) {
        self.is_partial = true;
    }

    /// Whether the run has done all that the original loops would.
    pub fn is_complete(&self) -> bool {
        !self.is_partial
    }

    /// Leaves out a block that is never committed, or that the region allocates, as the witness may get another address.
    pub fn ignore(&mut self, block: Range<u64>) {
        self.ignored.insert(block);
    }

    /// Leaves out a block that the region is about to free. If its size cannot be learned, nothing is compared.
    pub fn freed(&mut self, address: u64, free: Free) {
        if address == 0 || self.ignored.contains(&address) {
            return;
        }
        // SAFETY: the program is about to free the block.
        let bytes = unsafe { program::usable_size(address, free as *const c_void) };
        let Some(bytes) = bytes else {
            return self.mark_partial();
        };
        self.ignore(address..address + bytes.max(1));
    }

    /// The ranges, in the order of their addresses.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.arrays
            .iter()
            .flat_map(|(range, _)| self.ignored.gaps(range))
    }

    /// The name and the bytes of the element that holds an address of [`Self::ranges`].
    pub fn element_at(&self, address: u64) -> (String, Range<u64>) {
        let Array {
            name,
            origin,
            element_bytes,
        } = self.arrays.get(&address).expect("the address is written");
        let offset = address.wrapping_sub(*origin) as i64;
        let Some(index) = offset.checked_div_euclid(*element_bytes as i64) else {
            let name = if name.is_empty() {
                "an array".to_owned()
            } else {
                quoted(name)
            };
            return (format!("byte {offset} of {name}"), address..address + 1);
        };
        let start = origin.wrapping_add_signed(index * *element_bytes as i64);
        let is_description = name
            .split('[')
            .next()
            .is_some_and(|stem| stem.contains(' '));
        let element = if is_description {
            format!("element {index} of {name}")
        } else {
            format!("`{name}[{index}]`")
        };
        (element, start..start + element_bytes)
    }

    /// What verifying has added to the plan's time.
    pub fn own_time(&self) -> Duration {
        self.own_time
    }

    fn insert(&mut self, shape: Shape, array: &Array) {
        for range in shape.transfers() {
            for new in self.arrays.gaps(&range).collect::<Vec<_>>() {
                program::prepare_for_writes(&new);
                self.arrays.insert(new, array.clone());
            }
        }
    }
}
