//! Exports the [`Guards`] through which guarded code calls the runtime.

use std::arch::global_asm;
use std::mem::offset_of;
use std::sync::atomic::AtomicU64;

use gridlift_abi::{Estimate, Guards, Region};

use crate::dispatch;
use crate::guards::mpi_table::{
    after_start, after_wait, before_start, before_wait, touch_fortran_message, touch_message,
};
use crate::guards::table::{
    UNASKED, allocate, close, copy, end_life, enter, fill, hand_over, leave, needs_checks, release,
    resolve, touch, touch_box,
};
use crate::region::Call;

/// Lays the table out under a unique symbol, which gives it one value in the whole process, as the entry has.
macro_rules! table {
    ($($service:ident),*) => {
        global_asm!(
            ".pushsection .data.gridlift_guards_v1, \"aw\"",
            ".balign 8",
            ".globl gridlift_guards_v1",
            ".type gridlift_guards_v1, %gnu_unique_object",
            ".size gridlift_guards_v1, {bytes}",
            "gridlift_guards_v1: .quad {is_wanted}",
            $(concat!(".quad {", stringify!($service), "}"),)*
            ".popsection",
            bytes = const size_of::<Guards>(),
            is_wanted = const UNASKED,
            $($service = sym $service,)*
        );
        const _: () = {
            let _types = Guards { is_wanted: AtomicU64::new(UNASKED), $($service),* };
            let mut offset = 0;
            $(offset += 8; assert!(offset_of!(Guards, $service) == offset);)*
        };
    };
}

table!(
    enter,
    hand_over,
    leave,
    run,
    close,
    needs_checks,
    touch,
    touch_box,
    touch_message,
    end_life,
    resolve,
    copy,
    fill,
    allocate,
    release,
    touch_fortran_message,
    before_start,
    after_start,
    before_wait,
    after_wait
);

unsafe extern "C" fn run(
    region: &'static Region,
    frame: *mut u8,
    estimate: &Estimate,
    frame_bytes: u64,
) -> bool {
    // SAFETY: guarded code passes the region and the frame as the compiler made them.
    let call = unsafe { Call::new(region, frame, estimate) };
    dispatch::run_guarded(&call, frame_bytes)
}
