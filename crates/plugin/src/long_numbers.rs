//! Makes isl pay for its arithmetic on long numbers.

use std::ffi::{c_int, c_void};

unsafe extern "C" {
    fn __real_mp_int_mul(a: *mut c_void, b: *mut c_void, product: *mut c_void) -> c_int;
    fn mp_int_count_bits(number: *mut c_void) -> c_int;
}

/// The linker puts this in the place of `mp_int_mul`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_mp_int_mul(a: *mut c_void, b: *mut c_void, product: *mut c_void) -> c_int {
    // SAFETY: isl passes three live numbers, as it would to the function itself.
    let (status, bits) = unsafe { (__real_mp_int_mul(a, b, product), mp_int_count_bits(product)) };
    gridlift_isl::charge_product(bits.unsigned_abs());
    status
}
