//! The C edge of the guards around calls of MPI. Every argument comes from guarded code, which keeps the contract of
//! [`Guards`](gridlift_abi::Guards).
#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "one promise, stated above, covers every line"
)]

use gridlift_abi::{Binding, Spot, Touch};

use super::messages::{self, RequestForm};
use super::requests::Handle;
use super::table::touch;
use super::{Cause, Occasion, attend, close, is_open};
use crate::memory::length;

pub unsafe extern "C" fn touch_message(
    spot: &'static Spot,
    how: Touch,
    address: u64,
    count: u64,
    datatype: u64,
) {
    touch_buffer(spot, how, Binding::C, address, count, datatype);
}

pub unsafe extern "C" fn touch_fortran_message(
    spot: &'static Spot,
    how: Touch,
    address: u64,
    count: u64,
    datatype: u64,
) {
    touch_buffer(spot, how, Binding::Fortran, address, count, datatype);
}

unsafe fn touch_buffer(
    spot: &'static Spot,
    how: Touch,
    binding: Binding,
    address: u64,
    count: u64,
    datatype: u64,
) {
    if count != 0 && is_open() {
        match messages::bytes(binding, count, datatype) {
            Some(bytes) => touch(spot, how, address, bytes),
            None => close_as_if_unknown(spot),
        }
    }
}

fn close_as_if_unknown(spot: &'static Spot) {
    close(Occasion::at(spot).because(Cause::CALL));
}

pub unsafe extern "C" fn before_start(spot: &'static Spot, binding: Binding, request: u64) {
    let Some(form) = RequestForm::of(binding) else {
        return close_as_if_unknown(spot);
    };
    let occasion = Occasion::at(spot);
    attend(occasion, |open| open.prepare_for_request(occasion));
    touch(spot, Touch::Update, request, form.handle_bytes);
}

pub unsafe extern "C" fn after_start(
    spot: &'static Spot,
    binding: Binding,
    request: u64,
    address: u64,
    count: u64,
    datatype: u64,
) {
    let Some(form) = RequestForm::of(binding).filter(|_| is_open()) else {
        return;
    };
    // A buffer with gaps has closed the transaction, unless no loop can reach it.
    let bytes = (count != 0).then(|| messages::bytes(binding, count, datatype));
    let received = address..address + bytes.flatten().unwrap_or(0);
    attend(Occasion::at(spot), |open| {
        let value = form.handles(request, 1)[0];
        open.requests.add(Handle { binding, value }, received);
        Ok(())
    });
}

pub unsafe extern "C" fn before_wait(
    spot: &'static Spot,
    binding: Binding,
    requests: u64,
    count: u64,
    statuses: u64,
) {
    if count.cast_signed() <= 0 || !is_open() {
        return;
    }
    let Some(form) = RequestForm::of(binding) else {
        return close_as_if_unknown(spot);
    };
    touch(spot, Touch::Update, requests, count * form.handle_bytes);
    touch(spot, Touch::Update, statuses, count * form.status_bytes);
    let buffers = attend(Occasion::at(spot), |open| {
        let handles = handles(binding, form, requests, count);
        Ok(open.requests.begin_wait(handles, form.null))
    });
    let Some(buffers) = buffers.flatten() else {
        return close(Occasion::at(spot).because(Cause::Request));
    };
    // A loop that has run meanwhile may have uploaded a buffer along with the cells around it.
    for buffer in buffers {
        touch(spot, Touch::Update, buffer.start, length(&buffer));
    }
}

pub unsafe extern "C" fn after_wait(
    spot: &'static Spot,
    binding: Binding,
    requests: u64,
    count: u64,
) {
    if let Some(form) = RequestForm::of(binding).filter(|_| count.cast_signed() > 0) {
        attend(Occasion::at(spot), |open| {
            let handles = handles(binding, form, requests, count);
            open.requests.end_wait(handles);
            Ok(())
        });
    }
}

unsafe fn handles(binding: Binding, form: RequestForm, requests: u64, count: u64) -> Vec<Handle> {
    let values = form.handles(requests, count).into_iter();
    values.map(|value| Handle { binding, value }).collect()
}
