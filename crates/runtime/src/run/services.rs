//! The C edge of the services. Every pointer here comes from a plan, which keeps the contract of [`Services`].
#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "one promise, stated above, covers every line"
)]

use std::ffi::c_char;
use std::slice;
use std::time::Instant;

use gridlift_abi::{Candidate, Cut, Launch, Run, Services, Sweep, TaskSet, Use};

use super::{Context, Free};
use crate::guest::Errno;
use crate::outcome::{Reason, Result};
use crate::region::{array, text};

/// See [`Services::wavefront`].
const HAS_WAVEFRONTS: u64 = 1;

/// The one table, for every place.
pub static TABLE: Services = Services {
    guard_failed,
    declare,
    parallel,
    launch,
    read,
    write,
    temporary,
    release,
    allocated,
    freed,
    recall,
    remember,
    is_readable,
    defer,
    settle,
    choose,
    cut,
    next_slice,
    transient,
    wavefront,
};

/// Runs a service: keeps `errno`, counts the time, and records a failure.
unsafe fn serve<T>(run: *mut Run, service: impl FnOnce(&mut Context) -> Result<T>) -> Option<T> {
    let context = &mut *run.cast::<Context>();
    let _errno = Errno::save();
    let start = context.service_time.map(|before| (before, Instant::now()));
    let result = service(context).map_err(|refusal| context.refuse(refusal));
    context.service_time = start.map(|(before, start)| before + start.elapsed());
    result.ok()
}

/// Runs a service that cannot fail.
unsafe fn attend(run: *mut Run, service: impl FnOnce(&mut Context)) {
    serve(run, |context| {
        service(context);
        Ok(())
    });
}

unsafe extern "C" fn guard_failed(run: *mut Run, detail: *const c_char) {
    attend(run, |context| {
        let reason = if context.executor.has_launched() {
            Reason::Flag
        } else {
            Reason::Guard
        };
        context.refuse(reason.because(text(detail)));
    });
}

unsafe extern "C" fn declare(
    run: *mut Run,
    uses: *const Use,
    count: u64,
    names: *const *const c_char,
) -> bool {
    let name = |number: u32| text(*names.add(number as usize)).into_owned();
    serve(run, |context| context.declare(array(uses, count), name)).is_some()
}

unsafe extern "C" fn parallel(run: *mut Run, tasks: &TaskSet) -> bool {
    serve(run, |context| context.executor.parallel(tasks)).is_some()
}

unsafe extern "C" fn wavefront(run: *mut Run, tasks: &TaskSet, steps: u64, is_reversed: u64) {
    attend(run, |context| {
        context.executor.wavefront(tasks, steps, is_reversed != 0)
    });
}

unsafe extern "C" fn defer(run: *mut Run, sweep: &Sweep) {
    attend(run, |context| context.executor.defer(sweep));
}

unsafe extern "C" fn settle(run: *mut Run, address: u64, bytes: u64) {
    attend(run, |context| {
        context
            .executor
            .settle(address..address.saturating_add(bytes))
    });
}

unsafe extern "C" fn choose(run: *mut Run, candidates: *const Candidate, count: u64) -> u64 {
    if count == 0 {
        return HAS_WAVEFRONTS;
    }
    serve(run, |context| {
        Ok(context.executor.choose(array(candidates, count)))
    })
    .unwrap_or(0) as u64
}

unsafe extern "C" fn cut(run: *mut Run, cut: &Cut) {
    attend(run, |context| {
        context.executor.cut(
            cut.rows,
            array(cut.reaches, cut.reach_count),
            cut.is_awaited != 0,
        )
    });
}

unsafe extern "C" fn next_slice(run: *mut Run, rows_left: u64) -> u64 {
    serve(run, |context| context.executor.next_slice(rows_left)).unwrap_or(0)
}

unsafe extern "C" fn launch(run: *mut Run, launch: &Launch) -> bool {
    serve(run, |context| context.executor.launch(launch)).is_some()
}

unsafe extern "C" fn read(run: *mut Run, address: u64, bytes: u64, to: *mut u8) -> bool {
    let service = |context: &mut Context| {
        if !context.executor.is_temporary(&(address..address + bytes)) {
            context
                .executor
                .inspections()
                .read(address..address + bytes);
        }
        context
            .executor
            .read(address, slice::from_raw_parts_mut(to, bytes as usize))
    };
    bytes == 0 || serve(run, service).is_some()
}

unsafe extern "C" fn write(run: *mut Run, address: u64, bytes: u64, from: *const u8) -> bool {
    let service = |context: &mut Context| {
        context
            .executor
            .inspections()
            .written(&(address..address + bytes));
        context.executor.write(address, array(from, bytes))
    };
    bytes == 0 || serve(run, service).is_some()
}

unsafe extern "C" fn temporary(run: *mut Run, bytes: u64) -> u64 {
    serve(run, |context| context.executor.temporary(bytes)).unwrap_or(0)
}

unsafe extern "C" fn release(run: *mut Run, address: u64) {
    attend(run, |context| context.executor.release(address));
}

unsafe extern "C" fn allocated(run: *mut Run, address: u64, bytes: u64, free: Free) {
    attend(run, |context| {
        let block = address..address + bytes.max(1);
        context.executor.inspections().written(&block);
        context
            .written
            .iter_mut()
            .for_each(|written| written.ignore(block.clone()));
        context.executor.allocated(block, free);
    });
}

unsafe extern "C" fn transient(run: *mut Run, address: u64, bytes: u64, is_blank: u64) {
    attend(run, |context| {
        context
            .written
            .iter_mut()
            .for_each(|written| written.ignore(address..address + bytes));
        context
            .executor
            .transient(address..address + bytes, is_blank != 0);
    });
}

unsafe extern "C" fn freed(run: *mut Run, address: u64, free: Free) {
    attend(run, |context| {
        context
            .written
            .iter_mut()
            .for_each(|written| written.freed(address, free));
        context.executor.freed(address, free);
    });
}

unsafe extern "C" fn recall(
    run: *mut Run,
    key: *const u64,
    key_words: u64,
    found: *mut u64,
) -> bool {
    let service = |context: &mut Context| {
        let answer = (context.executor.inspections()).recall(context.region, array(key, key_words));
        Ok(answer
            .inspect(|words| found.copy_from(words.as_ptr(), words.len()))
            .is_some())
    };
    serve(run, service) == Some(true)
}

unsafe extern "C" fn remember(run: *mut Run, found: *const u64, words: u64) {
    attend(run, |context| {
        context.executor.inspections().remember(array(found, words))
    });
}

unsafe extern "C" fn is_readable(run: *mut Run, address: u64, bytes: u64) -> bool {
    let service = |_: &mut Context| {
        crate::memory::program::copy_where_mapped(address, &mut vec![0; bytes as usize])
    };
    serve(run, service) == Some(true)
}
