//! Tells whether output to a `std::ostream` can run code of the program's, or write to its memory.
//!
//! The offsets are those of libstdc++ on 64-bit Linux, which its ABI fixes.

use std::ffi::{CStr, c_char};

/// In a table of virtual functions: the distance to the virtual base `basic_ios`, and the class's `type_info`.
const BASE_DISTANCE: i64 = -24;
const TYPE_INFO: i64 = -8;
const TYPE_NAME: i64 = 8;
/// In a `basic_ios`.
const EXCEPTION_MASK: i64 = 28;
const LOCALE: i64 = 208;
const TIED_STREAM: i64 = 216;
const BUFFER: i64 = 232;
/// In a locale. One with a facet of the program's has no names.
const LOCALE_NAMES: i64 = 32;

/// The buffers of `std::cout`, with and without `sync_with_stdio`, and of `std::ofstream`.
const FILE_BUFFERS: [&CStr; 3] = [
    c"N9__gnu_cxx18stdio_sync_filebufIcSt11char_traitsIcEEE",
    c"N9__gnu_cxx13stdio_filebufIcSt11char_traitsIcEEE",
    c"St13basic_filebufIcSt11char_traitsIcEE",
];

/// Whether the stream, and any that it flushes first, only write to files and never throw.
///
/// # Safety
/// The address is that of a live `std::ostream` of libstdc++'s.
pub unsafe fn only_writes_files(mut stream: u64) -> bool {
    while stream != 0 {
        // SAFETY: the caller's promise, and a tied stream must be live too.
        unsafe {
            let state = stream.wrapping_add(word(word(stream, 0), BASE_DISTANCE));
            let may_throw = (state.wrapping_add_signed(EXCEPTION_MASK) as *const u32).read() != 0;
            let is_standard_locale = word(word(word(state, LOCALE), LOCALE_NAMES), 0) != 0;
            if may_throw || !is_standard_locale || !is_file_buffer(word(state, BUFFER)) {
                return false;
            }
            stream = word(state, TIED_STREAM);
        }
    }
    true
}

unsafe fn is_file_buffer(buffer: u64) -> bool {
    if buffer == 0 {
        return false;
    }
    // SAFETY: a `streambuf` has virtual functions. Its `type_info` is null only under `-fno-rtti`.
    unsafe {
        let type_info = word(word(buffer, 0), TYPE_INFO);
        type_info != 0
            && FILE_BUFFERS.contains(&CStr::from_ptr(word(type_info, TYPE_NAME) as *const c_char))
    }
}

unsafe fn word(address: u64, offset: i64) -> u64 {
    // SAFETY: the caller names a field of a live object.
    unsafe { (address.wrapping_add_signed(offset) as *const u64).read() }
}
