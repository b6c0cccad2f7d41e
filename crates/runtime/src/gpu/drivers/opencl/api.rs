//! OpenCL's functions and constants, which are those of `CL/cl.h`, and the ways to call them.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use crate::gpu::drivers::library::{Named, function_table};
use crate::outcome::{Reason, Result};

/// Any of OpenCL's objects, which are pointers.
pub type Handle = u64;
pub type Status = i32;
pub type InfoQuery = unsafe extern "C" fn(Handle, u32, usize, *mut c_void, *mut usize) -> Status;

function_table! {
    pub struct Functions {
        platforms = ["clGetPlatformIDs"]: fn(u32, *mut Handle, *mut u32) -> Status;
        devices = ["clGetDeviceIDs"]: fn(Handle, u64, u32, *mut Handle, *mut u32) -> Status;
        device_info = ["clGetDeviceInfo"]: fn(Handle, u32, usize, *mut c_void, *mut usize) -> Status;
        create_context = ["clCreateContext"]: fn(*const isize, u32, *const Handle, usize, usize, *mut Status) -> Handle;
        create_queue = ["clCreateCommandQueueWithProperties"]: fn(Handle, Handle, *const u64, *mut Status) -> Handle;
        create_program = ["clCreateProgramWithIL"]: fn(Handle, *const u8, usize, *mut Status) -> Handle;
        restore_program = ["clCreateProgramWithBinary"]: fn(
            Handle, u32, *const Handle, *const usize, *const *const u8, *mut Status, *mut Status
        ) -> Handle;
        program_info = ["clGetProgramInfo"]: fn(Handle, u32, usize, *mut c_void, *mut usize) -> Status;
        build = ["clBuildProgram"]: fn(Handle, u32, *const Handle, *const c_char, usize, usize) -> Status;
        build_info = ["clGetProgramBuildInfo"]: fn(Handle, Handle, u32, usize, *mut u8, *mut usize) -> Status;
        create_kernel = ["clCreateKernel"]: fn(Handle, *const c_char, *mut Status) -> Handle;
        kernel_info = ["clGetKernelWorkGroupInfo"]: fn(Handle, Handle, u32, usize, *mut u64, *mut usize) -> Status;
        set_argument = ["clSetKernelArg"]: fn(Handle, u32, usize, *const u64) -> Status;
        create_buffer = ["clCreateBuffer"]: fn(Handle, u64, u64, *mut c_void, *mut Status) -> Handle;
        release_buffer = ["clReleaseMemObject"]: fn(Handle) -> Status;
        write = ["clEnqueueWriteBuffer"]: fn(Handle, Handle, u32, u64, usize, *const u8, u32, usize, usize) -> Status;
        write_rectangle = ["clEnqueueWriteBufferRect"]: fn(
            Handle, Handle, u32, &[u64; 3], &[u64; 3], &[u64; 3], u64, u64, u64, u64, *const u8, u32, usize, usize
        ) -> Status;
        read = ["clEnqueueReadBuffer"]: fn(Handle, Handle, u32, u64, usize, *mut u8, u32, usize, usize) -> Status;
        copy = ["clEnqueueCopyBuffer"]: fn(Handle, Handle, Handle, u64, u64, u64, u32, usize, usize) -> Status;
        launch = ["clEnqueueNDRangeKernel"]: fn(Handle, Handle, u32, usize, &[u64; 3], &[u64; 3], u32, usize, usize) -> Status;
        flush = ["clFlush"]: fn(Handle) -> Status;
        finish = ["clFinish"]: fn(Handle) -> Status;
        marker = ["clEnqueueMarkerWithWaitList"]: fn(Handle, u32, usize, *mut Handle) -> Status;
        wait = ["clWaitForEvents"]: fn(u32, *const Handle) -> Status;
        profiling_info = ["clGetEventProfilingInfo"]: fn(Handle, u32, usize, *mut c_void, *mut usize) -> Status;
        release_event = ["clReleaseEvent"]: fn(Handle) -> Status;
    }
}

pub const MEM_OBJECT_ALLOCATION_FAILURE: Status = -4;
pub const OUT_OF_HOST_MEMORY: Status = -6;
pub const INVALID_BUILD_OPTIONS: Status = -43;
pub const INVALID_BUFFER_SIZE: Status = -61;

pub const DEVICE_TYPE_CPU: u64 = 2;
pub const DEVICE_TYPE_ALL: u64 = 0xffff_ffff;
pub const DEVICE_TYPE: u32 = 0x1000;
pub const DEVICE_MAX_COMPUTE_UNITS: u32 = 0x1002;
pub const DEVICE_MAX_CLOCK_FREQUENCY: u32 = 0x100c;
pub const DEVICE_ADDRESS_BITS: u32 = 0x100d;
pub const DEVICE_SINGLE_FP_CONFIG: u32 = 0x101b;
pub const DEVICE_GLOBAL_MEM_SIZE: u32 = 0x101f;
pub const DEVICE_LOCAL_MEM_SIZE: u32 = 0x1023;
pub const DEVICE_NAME: u32 = 0x102b;
pub const DRIVER_VERSION: u32 = 0x102d;
pub const DEVICE_EXTENSIONS: u32 = 0x1030;
pub const DEVICE_DOUBLE_FP_CONFIG: u32 = 0x1032;
pub const DEVICE_IL_VERSION: u32 = 0x105b;
pub const FP_DENORM: u64 = 1;
pub const QUEUE_PROPERTIES: u64 = 0x1093;
pub const QUEUE_PROFILING_ENABLE: u64 = 2;
pub const PROGRAM_BINARY_SIZES: u32 = 0x1165;
pub const PROGRAM_BINARIES: u32 = 0x1166;
pub const PROGRAM_BUILD_LOG: u32 = 0x1183;
pub const KERNEL_WORK_GROUP_SIZE: u32 = 0x11b0;
pub const PROFILING_COMMAND_END: u32 = 0x1283;
pub const MEM_READ_WRITE: u64 = 1;
pub const BLOCKING: u32 = 1;

pub fn check(name: &str, status: Status) -> Result<()> {
    let reason = match status {
        0 => return Ok(()),
        MEM_OBJECT_ALLOCATION_FAILURE | OUT_OF_HOST_MEMORY | INVALID_BUFFER_SIZE => Reason::Memory,
        _ => Reason::Error,
    };
    Err(reason.because(format!("{name} failed with status {status}")))
}

macro_rules! call {
    ($($call:tt)*) => { $crate::gpu::drivers::library::checked_call!(check, $($call)*) };
}

/// Calls a function that returns an object and stores its status.
macro_rules! create {
    ($function:expr $(, $argument:expr)*) => {{
        let mut status = 0;
        let handle = ($function.call)($($argument,)* &mut status);
        check($function.name, status).map(|()| handle)
    }};
}

pub(super) use {call, create};

/// A loader without platforms, or a platform without devices, answers with an error.
pub fn all_devices(functions: &Functions) -> Vec<Handle> {
    fn list(query: impl Fn(u32, *mut Handle, *mut u32) -> Status) -> Vec<Handle> {
        let mut handles = [0; 64];
        let mut count = 0;
        let status = query(handles.len() as u32, handles.as_mut_ptr(), &mut count);
        handles
            .into_iter()
            .take(if status == 0 { count as usize } else { 0 })
            .collect()
    }
    // SAFETY: `list` passes room for as many handles as it says.
    unsafe {
        let devices = |platform| {
            list(|room, to, count| {
                (functions.devices.call)(platform, DEVICE_TYPE_ALL, room, to, count)
            })
        };
        list(|room, to, count| (functions.platforms.call)(room, to, count))
            .into_iter()
            .flat_map(devices)
            .collect()
    }
}

/// A numeric property of 32 or 64 bits, or 0 if the driver does not know it.
pub fn number(query: Named<InfoQuery>, object: Handle, property: u32) -> u64 {
    let mut value = [0; 8];
    // SAFETY: the driver writes at most 8 bytes.
    unsafe {
        (query.call)(
            object,
            property,
            value.len(),
            value.as_mut_ptr().cast(),
            null_mut(),
        )
    };
    u64::from_le_bytes(value)
}

pub fn text(query: Named<InfoQuery>, object: Handle, property: u32) -> String {
    // SAFETY: `string` passes as much room as it says.
    string(|room, to, size| unsafe { (query.call)(object, property, room, to.cast(), size) })
}

pub fn string(query: impl Fn(usize, *mut u8, *mut usize) -> Status) -> String {
    let mut size = 0;
    query(0, null_mut(), &mut size);
    let mut bytes = vec![0; size + 1];
    query(size, bytes.as_mut_ptr(), null_mut());
    CStr::from_bytes_until_nul(&bytes)
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
