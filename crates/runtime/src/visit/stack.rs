//! Finds room on a stack for a call.
//!
//! The runtime needs some kilobytes, and a task repeats the local arrays of the function that it comes from. The
//! program has planned for neither, so a thread that is short of stack gets a second one.

use std::cell::{OnceCell, UnsafeCell};
use std::ffi::c_void;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Range;
use std::ptr;

use crate::guest::{main_stack_bytes, note_stack, signals, worker_stack_bytes};
use crate::memory::{Reservation, length};

/// A thread with the usual 8 MiB stays on its own stack, which is where debuggers and garbage collectors look for it.
const LEAST_ROOM: u64 = 4 << 20;

unsafe extern "C" {
    /// Near the top of the main thread's stack.
    safe static __libc_stack_end: usize;
}

#[derive(Default)]
struct Stacks {
    /// Empty if the C library cannot tell.
    own: OnceCell<Range<u64>>,
    second: OnceCell<Reservation>,
}

thread_local! {
    /// It has no destructor, because the C library ends the program if it lacks the memory to register one.
    static STACKS: UnsafeCell<ManuallyDrop<Stacks>> =
        const { UnsafeCell::new(ManuallyDrop::new(Stacks { own: OnceCell::new(), second: OnceCell::new() })) };
}

/// Where a call runs.
pub enum Stack {
    Here,
    OnSecondStack(Range<u64>),
}

impl Stack {
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        match self {
            Self::Here => work(),
            // SAFETY: the stack is mapped and aligned, a thread makes one visit at a time, and the runtime never unwinds.
            Self::OnSecondStack(stack) => unsafe {
                psm::on_stack(stack.start as *mut u8, length(&stack) as usize, work)
            },
        }
    }
}

/// `None` if the thread needs a second stack and there is no memory for one.
pub fn with_room() -> Option<Stack> {
    // SAFETY: only `release` changes it other than through its cells, and that runs between visits.
    let stacks: &Stacks = unsafe { &*STACKS.with(UnsafeCell::get) };
    let here = psm::stack_pointer() as u64;
    let own = stacks.own.get().unwrap_or_else(|| {
        let _hold = signals::hold();
        let own = stacks
            .own
            .get_or_init(|| own_stack(here).unwrap_or_default());
        note_stack(length(own));
        own
    });
    // A coroutine's stack lies elsewhere, and nothing says how large it is.
    if own.contains(&here) && here - own.start >= LEAST_ROOM.max(own.end - here) {
        return Some(Stack::Here);
    }
    if stacks.second.get().is_none() {
        let _hold = signals::hold();
        // A checked `siglongjmp` refuses to jump to a lower address, so this stack should lie below the other.
        let second = Reservation::near(here / 2, worker_stack_bytes().max(length(own))).ok()?;
        stacks.second.get_or_init(|| second);
    }
    stacks
        .second
        .get()
        .map(|second| Stack::OnSecondStack(second.range()))
}

/// Frees the second stack of a thread that ends.
pub fn release() {
    // SAFETY: the thread is in no visit, so nothing else refers to its stacks.
    STACKS.with(|stacks| unsafe { **stacks.get() = Stacks::default() });
}

fn own_stack(here: u64) -> Option<Range<u64>> {
    // For the main thread, the C library would read the list of all mappings.
    let top = __libc_stack_end as u64;
    let of_main_thread = top.saturating_sub(main_stack_bytes())..top;
    if of_main_thread.contains(&here) {
        return Some(of_main_thread);
    }
    let mut attributes = MaybeUninit::uninit();
    let mut start: *mut c_void = ptr::null_mut();
    let mut bytes = 0;
    // SAFETY: the attributes are only used once they have been filled.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut bytes);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Some(start as u64..start as u64 + bytes as u64)
}
