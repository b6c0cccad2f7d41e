//! The C edge of the guards. Every argument comes from guarded code, which keeps the contract of [`Guards`].
#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "one promise, stated above, covers every line"
)]

use std::cell::Cell;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use gridlift_abi::{
    Allocate, Guards, Heap, LEAST_BULK_BYTES, Manner, Release, Spot, Touch, Twin, Use,
};

use super::open::{Open, Stop};
use super::{Cause, Occasion, ask, attend, cxx_streams, twins};
use crate::memory::Shape;
use crate::region::array;
use crate::settings;

/// The values of [`Guards::is_wanted`].
const UNWANTED: u64 = 0;
pub const UNASKED: u64 = 1;
const WANTED: u64 = 2;

unsafe extern "C" {
    safe static gridlift_guards_v1: Guards;
}

/// Whether the user has named a GPU, so that every thread runs guarded code from the start.
static IS_GPU_NAMED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The function that guarded code is calling just now.
    static CALLEE: Cell<*const c_void> = const { Cell::new(ptr::null()) };
    /// The block that the program's call of an allocator is about to get.
    static NEW_BLOCK: Cell<u64> = const { Cell::new(0) };
    /// Whether this thread's regions could gain from a GPU together.
    static IS_WANTED_HERE: Cell<bool> = const { Cell::new(false) };
}

/// Whether the program has run a function that has guarded code.
pub fn are_linked() -> bool {
    gridlift_guards_v1.is_wanted.load(Ordering::Relaxed) != UNASKED
}

/// Has this thread cross into guarded code at its next chance.
pub fn want_for_this_thread() {
    IS_WANTED_HERE.set(true);
    gridlift_guards_v1
        .is_wanted
        .store(WANTED, Ordering::Release);
}

pub unsafe extern "C" fn enter(function: *const c_void) -> Manner {
    if !function.is_null() && CALLEE.get() == function {
        CALLEE.set(ptr::null());
        return Manner::HandedOver;
    }
    let is_wanted = &gridlift_guards_v1.is_wanted;
    if is_wanted.load(Ordering::Acquire) == UNASKED {
        let is_named = settings::names_gpu_for_residents();
        IS_GPU_NAMED.store(is_named, Ordering::Release);
        let answer = if is_named { WANTED } else { UNWANTED };
        let _ = is_wanted.compare_exchange(UNASKED, answer, Ordering::AcqRel, Ordering::Acquire);
    }
    let is_due = is_wanted.load(Ordering::Acquire) == WANTED
        && (IS_GPU_NAMED.load(Ordering::Acquire) || IS_WANTED_HERE.get());
    if is_due {
        Manner::Outermost
    } else {
        Manner::Plain
    }
}

pub unsafe extern "C" fn hand_over(function: *const c_void) {
    CALLEE.set(function);
}

pub unsafe extern "C" fn leave(spot: &'static Spot, manner: Manner, top: u64) {
    let here = psm::stack_pointer() as u64;
    end_life(spot, here, top.saturating_sub(here));
    if manner == Manner::Outermost {
        close(spot);
    }
}

pub unsafe extern "C" fn close(spot: &'static Spot) {
    super::note_interruption();
    super::close(Occasion::at(spot));
}

pub unsafe extern "C" fn needs_checks(spot: &'static Spot) -> bool {
    let is_admitted = ask(|open| open.admits_loop(spot) && open.count_check()) == Some(true);
    if !is_admitted {
        super::close(Occasion::at(spot));
    }
    is_admitted
}

/// `None` if it is empty.
fn range(address: u64, bytes: u64) -> Option<Range<u64>> {
    Some(address..address.saturating_add(bytes)).filter(|range| !range.is_empty())
}

/// Runs `work` if the transaction is open and `is_concerned`. Checks cannot go on for ever, as they slow the host.
fn check(
    spot: &'static Spot,
    is_concerned: impl FnOnce(&Open) -> bool,
    work: impl FnOnce(&mut Open) -> Result<(), Stop>,
) {
    match ask(|open| open.count_check().then(|| is_concerned(open))) {
        None | Some(Some(false)) => {}
        Some(Some(true)) => _ = attend(Occasion::at(spot), work),
        Some(None) => super::close(Occasion::at(spot).because(Cause::TooManyChecks)),
    }
}

pub unsafe extern "C" fn touch(spot: &'static Spot, touch: Touch, address: u64, bytes: u64) {
    if !super::is_open() {
        return;
    }
    let occasion = Occasion::at(spot);
    match (touch, range(address, bytes)) {
        (Touch::ReadText, _) => check(spot, |_| true, |open| open.read_text(occasion, address)),
        (Touch::Publish, _) => check(spot, |_| true, |open| publish(open, is_file(address))),
        (Touch::PublishToCxxStream, _) => check(
            spot,
            |_| true,
            |open| publish(open, cxx_streams::only_writes_files(address)),
        ),
        (Touch::ReadClock, _) => check(spot, |_| true, Open::await_device),
        (_, None) => {}
        (Touch::Dispose, Some(block)) => {
            check(
                spot,
                |open| open.directory.is_used(&block),
                |_| Err(Stop::Close(Cause::CALL)),
            );
        }
        (_, Some(range)) => Shape::contiguous(range)
            .into_iter()
            .for_each(|shape| touch_shape(spot, touch, &shape)),
    }
}

/// A stream without a descriptor writes to the program's memory, or calls its functions.
unsafe fn is_file(stream: u64) -> bool {
    stream == 0 || libc::fileno(stream as *mut libc::FILE) >= 0
}

fn publish(open: &mut Open, is_file: bool) -> Result<(), Stop> {
    if is_file && !open.uses_shared_memory() {
        Ok(())
    } else {
        Err(Stop::Close(Cause::CALL))
    }
}

pub unsafe extern "C" fn touch_box(
    spot: &'static Spot,
    touch: Touch,
    start: u64,
    run: u64,
    inner_count: u64,
    inner_stride: i64,
    middle_count: u64,
    middle_stride: i64,
    outer_count: u64,
    outer_stride: i64,
) {
    if super::is_open() {
        let count = [inner_count, middle_count, outer_count];
        let stride = [inner_stride, middle_stride, outer_stride];
        let shape = Shape::of(
            &Use {
                array: 0,
                flags: 0,
                start,
                run,
                count,
                stride,
                row_offset: 0,
            },
            run,
        );
        for shape in shape.into_iter() {
            touch_shape(spot, touch, &shape);
        }
    }
}

fn touch_shape(spot: &'static Spot, touch: Touch, shape: &Shape) {
    let hull = shape.hull();
    let occasion = Occasion::at(spot);
    let is_concerned = |open: &Open| match touch {
        Touch::Read => open.directory.is_stale(&hull),
        _ => open.directory.lent(&hull).next().is_some(),
    };
    check(spot, is_concerned, |open| {
        if touch != Touch::Overwrite {
            open.read(occasion, shape)?;
        }
        if touch == Touch::Read {
            Ok(())
        } else {
            open.overwrite(occasion, shape)
        }
    });
}

pub unsafe extern "C" fn end_life(spot: &'static Spot, address: u64, bytes: u64) {
    if let Some(dead) = range(address, bytes) {
        check(
            spot,
            |open| open.directory.is_used(&dead),
            |open| open.leave_stack(&dead),
        );
    }
}

pub unsafe extern "C" fn resolve(
    spot: &'static Spot,
    function: *const c_void,
    first: *const Twin,
    end: *const Twin,
) -> *const c_void {
    let table = array(
        first,
        ((end.addr() - first.addr()) / size_of::<Twin>()) as u64,
    );
    let Some(twin) = twins::find(function, table) else {
        close(spot);
        return function;
    };
    if twin.guarded == function {
        hand_over(function);
    }
    twin.guarded
}

pub unsafe extern "C" fn copy(spot: &'static Spot, to: u64, from: u64, bytes: u64) -> u64 {
    let occasion = Occasion::at(spot);
    if let Some((to, from)) = range(to, bytes)
        .zip(range(from, bytes))
        .filter(|_| bytes >= LEAST_BULK_BYTES)
        && attend(occasion, |open| open.copy(occasion, &to, &from)) == Some(true)
    {
        return 0;
    }
    touch(spot, Touch::Read, from, bytes);
    touch(spot, Touch::Overwrite, to, bytes);
    bytes
}

pub unsafe extern "C" fn fill(spot: &'static Spot, to: u64, byte: u64, bytes: u64) -> u64 {
    let occasion = Occasion::at(spot);
    if let Some(range) = range(to, bytes).filter(|_| bytes >= LEAST_BULK_BYTES)
        && attend(occasion, |open| open.fill(occasion, &range, byte as u8)) == Some(true)
    {
        return 0;
    }
    touch(spot, Touch::Overwrite, to, bytes);
    bytes
}

/// The real allocator may throw, or call a handler of the program's, so it only runs once the transaction is closed.
pub unsafe extern "C" fn allocate(
    spot: &'static Spot,
    heap: Heap,
    bytes: u64,
    allocator: *const c_void,
    attempt: Option<Allocate>,
) -> *const c_void {
    extern "C" fn hand_out(_bytes: usize) -> u64 {
        NEW_BLOCK.get()
    }
    let occasion = Occasion::at(spot);
    let start = attend(occasion, |open| {
        let fresh =
            || Some(attempt?(bytes as usize, ptr::dangling()) as u64).filter(|&start| start != 0);
        let start = open
            .blocks
            .reuse(heap, bytes)
            .or_else(fresh)
            .ok_or(Stop::Close(occasion.cause))?;
        let block = start..start + bytes;
        open.blocks.note(heap, &block);
        if bytes >= LEAST_BULK_BYTES {
            open.directory.add_blank(&block);
        }
        Ok(start)
    });
    start
        .inspect(|&start| NEW_BLOCK.set(start))
        .map_or(allocator, |_| hand_out as *const c_void)
}

pub unsafe extern "C" fn release(
    spot: &'static Spot,
    heap: Heap,
    start: u64,
    bytes: u64,
    release: Release,
) -> u64 {
    let mut is_held = false;
    let hold = |open: &mut Open| {
        let block = open
            .blocks
            .extent(heap, start, bytes, release)
            .ok_or(Stop::Close(Cause::CALL))?;
        is_held = !block.is_empty() && open.directory.is_used(&block);
        if is_held {
            open.directory.discard(&block);
            open.blocks.hold(heap, block, release);
        }
        Ok(())
    };
    check(spot, |_| start != 0, hold);
    if is_held { 0 } else { start }
}
