//! The runtime's allocator, which takes its memory from `malloc` once the [arena](super::arena) is used up or closed.
//!
//! Rust ends a program whose allocation fails, which the plain build would not have done. So where `malloc` refuses, a
//! static reserve serves, and lets the run reach its end. Arrays are [`Block`](super::Block)s, which may be refused.
//!
//! A jump out of a signal handler would leave `malloc` broken, so signals wait while it runs. That costs two system
//! calls, so each calling thread keeps the small blocks that it has freed, in lists that a jump can only make shorter.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::{Mutex, MutexGuard, PoisonError};

use linked_list_allocator::Heap;

use super::arena;
use crate::guest::escape::in_order;
use crate::guest::signals;

/// Its pages cost nothing until they are used.
const RESERVE_BYTES: usize = 4 << 20;
/// The spare blocks have the sizes from this on that are powers of two.
const LEAST_SPARE_BYTES: usize = 32;
const SIZE_CLASSES: usize = 12;
/// The most that a thread keeps in blocks of one size.
const MOST_SPARE_BYTES: usize = 128 << 10;
/// A spare block of at least this size is aligned to it.
const WIDE_ALIGNMENT: usize = 256;
const USUAL_ALIGNMENT: usize = 16;

static mut RESERVE: [MaybeUninit<u8>; RESERVE_BYTES] = [MaybeUninit::uninit(); RESERVE_BYTES];

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve(Mutex::new(Heap::empty()));

/// The start of a spare block.
struct Spare {
    next: Option<NonNull<Spare>>,
    /// Of this block and all after it.
    bytes: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Lists {
    /// Nothing would free them when the thread ends.
    Unused,
    Ready,
    /// A signal handler that allocates must keep out.
    Changing,
}

thread_local! {
    static LISTS: Cell<Lists> = const { Cell::new(Lists::Unused) };
    static SPARES: [Cell<Option<NonNull<Spare>>>; SIZE_CLASSES] = const { [const { Cell::new(None) }; SIZE_CLASSES] };
}

/// The blocks that can stand in for each other.
#[derive(Clone, Copy)]
struct SizeClass(usize);

impl SizeClass {
    fn of(layout: Layout) -> Option<Self> {
        let least = if layout.align() > USUAL_ALIGNMENT {
            WIDE_ALIGNMENT
        } else {
            LEAST_SPARE_BYTES
        };
        let number =
            (layout.size().max(least).next_power_of_two() / LEAST_SPARE_BYTES).ilog2() as usize;
        (number < SIZE_CLASSES && layout.align() <= WIDE_ALIGNMENT).then_some(Self(number))
    }

    fn bytes(self) -> usize {
        LEAST_SPARE_BYTES << self.0
    }

    fn alignment(self) -> usize {
        if self.bytes() >= WIDE_ALIGNMENT {
            WIDE_ALIGNMENT
        } else {
            USUAL_ALIGNMENT
        }
    }

    fn with_list<T>(
        self,
        change: impl FnOnce(&Cell<Option<NonNull<Spare>>>) -> Option<T>,
    ) -> Option<T> {
        if LISTS.get() != Lists::Ready {
            return None;
        }
        LISTS.set(Lists::Changing);
        let result = in_order(|| SPARES.with(|lists| change(&lists[self.0])));
        LISTS.set(Lists::Ready);
        result
    }

    fn take_spare(self) -> Option<NonNull<u8>> {
        self.with_list(|list| {
            let first = list.get()?;
            // SAFETY: every block of a list starts with its record.
            list.set(unsafe { first.as_ref() }.next);
            Some(first.cast())
        })
    }

    /// Returns whether there was room for it.
    ///
    /// # Safety
    /// The block is of this class, and no longer in use.
    unsafe fn keep_spare(self, block: NonNull<Spare>) -> bool {
        let keep = |list: &Cell<Option<NonNull<Spare>>>| {
            let next = list.get();
            // SAFETY: every block of a list starts with its record.
            let bytes = self.bytes() + next.map_or(0, |next| unsafe { next.as_ref() }.bytes);
            (bytes <= MOST_SPARE_BYTES).then(|| {
                // SAFETY: the caller's promise, and the smallest block has room for the record.
                unsafe { block.write(Spare { next, bytes }) };
                in_order(|| list.set(Some(block)));
            })
        };
        self.with_list(keep).is_some()
    }
}

/// Allocates without drawing on the reserve.
pub fn try_allocate(layout: Layout) -> Option<NonNull<u8>> {
    match SizeClass::of(layout) {
        Some(class) => class
            .take_spare()
            .or_else(|| arena::take(class.bytes(), class.alignment()))
            .or_else(|| from_malloc(class.bytes(), class.alignment())),
        None => from_malloc(layout.size(), layout.align().max(USUAL_ALIGNMENT)),
    }
}

/// # Safety
/// The block comes from [`try_allocate`] with this layout, and is no longer in use.
pub unsafe fn release(block: NonNull<u8>, layout: Layout) {
    // SAFETY: the caller's promise.
    unsafe {
        if !SizeClass::of(layout).is_some_and(|class| class.keep_spare(block.cast())) {
            give_back(block);
        }
    }
}

/// Lets the calling thread keep blocks. It must call [`free_spares`] before it ends.
pub fn keep_spares() {
    LISTS.set(Lists::Ready);
}

/// Frees what the calling thread has kept, and keeps no more.
pub fn free_spares() {
    for class in (0..SIZE_CLASSES).map(SizeClass) {
        while let Some(block) = class.take_spare() {
            // SAFETY: a spare block comes from `try_allocate`, and nothing uses it.
            unsafe { give_back(block) };
        }
    }
    LISTS.set(Lists::Unused);
}

/// Opens the lists again, if the thread has jumped away in the middle of changing one.
pub fn recover_from_escape() {
    if LISTS.get() == Lists::Changing {
        LISTS.set(Lists::Ready);
    }
}

/// The word before the result points to what `malloc` has given. A program that replaces `malloc` and `free` need not
/// replace `posix_memalign` too, so the alignment is made here.
fn from_malloc(bytes: usize, alignment: usize) -> Option<NonNull<u8>> {
    let _hold = signals::hold();
    // SAFETY: the block is a word longer than the bytes and any padding in front of them.
    unsafe {
        let whole = NonNull::new(libc::malloc(
            bytes.checked_add(alignment + size_of::<usize>())?,
        ))?
        .cast::<u8>();
        let after_word = whole.add(size_of::<usize>());
        let block = after_word.add(after_word.align_offset(alignment));
        block.cast::<NonNull<u8>>().sub(1).write(whole);
        Some(block)
    }
}

/// # Safety
/// The block comes from the arena or from [`from_malloc`], and is no longer in use.
unsafe fn give_back(block: NonNull<u8>) {
    if arena::holds(block) {
        return;
    }
    let _hold = signals::hold();
    // SAFETY: the caller's promise.
    unsafe { libc::free(block.cast::<*mut libc::c_void>().sub(1).read()) };
}

struct WithReserve(Mutex<Heap>);

impl WithReserve {
    fn with_reserve<T>(&self, work: impl FnOnce(&mut Heap) -> T) -> T {
        let _hold = signals::hold();
        let mut heap: MutexGuard<Heap> = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if heap.size() == 0 {
            // SAFETY: nothing else uses these bytes, and the lock lets this happen once.
            unsafe { heap.init((&raw mut RESERVE).cast(), RESERVE_BYTES) };
        }
        work(&mut heap)
    }
}

// SAFETY: every block comes from one of two allocators, and its address tells which takes it back.
unsafe impl GlobalAlloc for WithReserve {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let from_reserve = || self.with_reserve(|heap| heap.allocate_first_fit(layout).ok());
        try_allocate(layout)
            .or_else(from_reserve)
            .map_or(ptr::null_mut(), NonNull::as_ptr)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe {
            let block = NonNull::new_unchecked(block);
            if block.addr().get().wrapping_sub((&raw const RESERVE).addr()) < RESERVE_BYTES {
                self.with_reserve(|heap| heap.deallocate(block, layout));
            } else {
                release(block, layout);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spare_block_suits_every_layout_that_gets_it() {
        keep_spares();
        let mut random = fastrand::Rng::with_seed(1);
        let mut live: Vec<(NonNull<u8>, Layout, u8)> = Vec::new();
        for _ in 0..5000 {
            let most_bytes = 1 << random.u32(1..18);
            let layout =
                Layout::from_size_align(random.usize(1..most_bytes), 1 << random.u32(0..11))
                    .unwrap();
            let block = try_allocate(layout).unwrap();
            let filling = random.u8(..);
            assert_eq!(block.align_offset(layout.align()), 0);
            // SAFETY: each block is used within its layout, and released once.
            unsafe {
                block.write_bytes(filling, layout.size());
                live.push((block, layout, filling));
                if live.len() > 50 {
                    let (block, layout, filling) = live.swap_remove(random.usize(..live.len()));
                    assert_eq!(
                        [block.read(), block.add(layout.size() - 1).read()],
                        [filling; 2]
                    );
                    release(block, layout);
                }
            }
        }
        free_spares();
    }
}
