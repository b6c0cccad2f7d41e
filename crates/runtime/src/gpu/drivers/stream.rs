//! What CUDA and HIP have in common: the same functions, under two names, on one stream.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::time::Duration;

use super::check_fit;
use super::library::function_table;
use super::pinned::PinnedPair;
use crate::gpu::device::{Argument, Buffer, Device, Function, Location, Mark, Properties, Strip};
use crate::host::Copier;
use crate::outcome::{Reason, Result};
use crate::region::{Call, Image};

/// Any of the driver's objects, or a device address.
pub type Handle = u64;
/// What every function returns.
pub type Status = c_int;

/// The column of CUDA's names.
pub const CUDA: usize = 0;
/// The column of HIP's names.
pub const HIP: usize = 1;

function_table! {
    pub(super) struct Functions {
        init = ["cuInit", "hipInit"]: fn(c_uint) -> Status;
        device_count = ["cuDeviceGetCount", "hipGetDeviceCount"]: fn(*mut c_int) -> Status;
        device = ["cuDeviceGet", "hipDeviceGet"]: fn(*mut c_int, c_int) -> Status;
        name = ["cuDeviceGetName", "hipDeviceGetName"]: fn(*mut u8, c_int, c_int) -> Status;
        attribute = ["cuDeviceGetAttribute", "hipDeviceGetAttribute"]: fn(*mut c_int, c_int, c_int) -> Status;
        total_memory = ["cuDeviceTotalMem_v2", "hipDeviceTotalMem"]: fn(*mut u64, c_int) -> Status;
        create_stream = ["cuStreamCreate", "hipStreamCreateWithFlags"]: fn(*mut Handle, c_uint) -> Status;
        finish = ["cuStreamSynchronize", "hipStreamSynchronize"]: fn(Handle) -> Status;
        load_module = ["cuModuleLoadData", "hipModuleLoadData"]: fn(*mut Handle, *const u8) -> Status;
        function = ["cuModuleGetFunction", "hipModuleGetFunction"]: fn(*mut Handle, Handle, *const c_char) -> Status;
        function_attribute = ["cuFuncGetAttribute", "hipFuncGetAttribute"]: fn(*mut c_int, c_int, Handle) -> Status;
        launch = ["cuLaunchKernel", "hipModuleLaunchKernel"]: fn(
            Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, usize, *const usize
        ) -> Status;
        allocate = ["cuMemAlloc_v2", "hipMalloc"]: fn(*mut Handle, u64) -> Status;
        free = ["cuMemFree_v2", "hipFree"]: fn(Handle) -> Status;
        allocate_pinned = ["cuMemHostAlloc", "hipHostMalloc"]: fn(*mut usize, usize, c_uint) -> Status;
        upload = ["cuMemcpyHtoDAsync_v2", "hipMemcpyHtoDAsync"]: fn(Handle, *const u8, usize, Handle) -> Status;
        download = ["cuMemcpyDtoHAsync_v2", "hipMemcpyDtoHAsync"]: fn(*mut u8, Handle, usize, Handle) -> Status;
        copy = ["cuMemcpyDtoDAsync_v2", "hipMemcpyDtoDAsync"]: fn(Handle, Handle, u64, Handle) -> Status;
        create_event = ["cuEventCreate", "hipEventCreateWithFlags"]: fn(*mut Handle, c_uint) -> Status;
        record = ["cuEventRecord", "hipEventRecord"]: fn(Handle, Handle) -> Status;
        wait = ["cuEventSynchronize", "hipEventSynchronize"]: fn(Handle) -> Status;
        elapsed = ["cuEventElapsedTime", "hipEventElapsedTime"]: fn(*mut f32, Handle, Handle) -> Status;
        destroy_event = ["cuEventDestroy_v2", "hipEventDestroy"]: fn(Handle) -> Status;
    }
}

const OUT_OF_MEMORY: Status = 2;
const INSUFFICIENT_DRIVER: Status = 35;
const NO_DEVICE: Status = 100;
const NO_BINARY_FOR_GPU: Status = 209;
const UNSUPPORTED_PTX_VERSION: Status = 222;
const STREAM_NON_BLOCKING: c_uint = 1;
const FUNCTION_MAX_THREADS_PER_BLOCK: c_int = 0;
const LAUNCH_PARAM_BUFFER_POINTER: usize = 1;
const LAUNCH_PARAM_BUFFER_SIZE: usize = 2;

/// Turns a status into a result.
pub fn check(name: &str, status: Status) -> Result<()> {
    let reason = match status {
        0 => return Ok(()),
        OUT_OF_MEMORY => Reason::Memory,
        INSUFFICIENT_DRIVER | NO_DEVICE | NO_BINARY_FOR_GPU | UNSUPPORTED_PTX_VERSION => Reason::Unavailable,
        _ => Reason::Error,
    };
    Err(reason.because(format!("{name} failed with status {status}")))
}

/// Calls a function of either driver.
macro_rules! call {
    ($($call:tt)*) => { $crate::gpu::drivers::library::checked_call!($crate::gpu::drivers::stream::check, $($call)*) };
}

/// Calls a function whose first parameter receives its result.
macro_rules! query {
    ($function:expr $(, $argument:expr)*) => {{
        let mut result = Default::default();
        $crate::gpu::drivers::stream::call!($function, &mut result $(, $argument)*).map(|()| result)
    }};
}

pub(super) use {call, query};

impl Functions {
    /// What the driver calls a device.
    pub(super) fn name_of(&self, device: c_int) -> Result<String> {
        let mut name = [0; 256];
        // SAFETY: passes as much room as it says.
        unsafe { call!(self.name, name.as_mut_ptr(), name.len() as c_int, device) }?;
        Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned())
    }
}

/// Where the two drivers differ.
pub trait Vendor: Send {
    /// What ends the `extra` list of a launch.
    const LAUNCH_PARAM_END: usize;

    /// See [`Device::enter`].
    fn enter(&mut self) -> Result<()>;

    /// See [`Device::leave`].
    fn leave(&mut self);

    /// The images that the device may run, the best first.
    fn images(&self, call: &Call) -> Vec<Image<'static>>;

    /// See [`Device::uses_matrix_tiles`].
    fn uses_matrix_tiles(&self) -> bool {
        false
    }

    /// See [`Device::avoid_matrix_tiles`].
    fn avoid_matrix_tiles(&mut self) {}

    /// Queues a strided upload.
    ///
    /// # Safety
    /// `from` holds the strip until the stream has done the copy.
    unsafe fn upload_strip(&self, to: Handle, from: *const u8, strip: Strip, stream: Handle) -> Result<()>;
}

/// The queue of a device, with the calls that work on it.
pub struct Stream {
    /// The driver.
    pub(super) functions: Functions,
    /// The queue.
    pub handle: Handle,
}

/// A CUDA or HIP device.
pub struct StreamDevice<V> {
    vendor: V,
    stream: Stream,
    pinned: PinnedPair,
    properties: Properties,
    shared_bytes: u64,
}

impl<V: Vendor + 'static> StreamDevice<V> {
    /// Gives the device a stream that does not wait for the program's own GPU work.
    pub(super) fn open(
        mut vendor: V,
        functions: Functions,
        properties: Properties,
        shared_bytes: u64,
    ) -> Result<Box<dyn Device>> {
        vendor.enter()?;
        // SAFETY: writes to a local.
        let handle = unsafe { query!(functions.create_stream, STREAM_NON_BLOCKING) };
        vendor.leave();
        let stream = Stream { functions, handle: handle? };
        Ok(Box::new(Self { vendor, stream, pinned: PinnedPair::default(), properties, shared_bytes }))
    }
}

fn address(location: Location) -> Handle {
    location.buffer.0 + location.offset
}

impl<V: Vendor> Device for StreamDevice<V> {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn enter(&mut self) -> Result<()> {
        self.vendor.enter()
    }

    fn leave(&mut self) {
        self.vendor.leave();
    }

    fn load(&mut self, call: &Call) -> Result<Vec<Function>> {
        let (functions, kernels) = (&self.stream.functions, call.kernels());
        kernels.iter().try_for_each(|kernel| {
            check_fit(kernel, "bytes of shared memory", kernel.shared_bytes, self.shared_bytes)
        })?;
        let mut module = Err(Reason::Unavailable.because("the region is not compiled for this device"));
        for image in self.vendor.images(call) {
            // SAFETY: a code object states its own length, and PTX ends with a NUL.
            module = module.or_else(|_| unsafe { query!(functions.load_module, image.bytes.as_ptr()) });
        }
        let (module, mut loaded) = (module?, Vec::new());
        for kernel in &kernels {
            // SAFETY: the handles are the driver's.
            unsafe {
                let function = query!(functions.function, module, kernel.name.as_ptr())?;
                let most_threads: c_int =
                    query!(functions.function_attribute, FUNCTION_MAX_THREADS_PER_BLOCK, function)?;
                check_fit(kernel, "threads in a group", kernel.group_size, most_threads as u64)?;
                loaded.push(Function(function));
            }
        }
        Ok(loaded)
    }

    fn uses_matrix_tiles(&self) -> bool {
        self.vendor.uses_matrix_tiles()
    }

    fn avoid_matrix_tiles(&mut self) {
        self.vendor.avoid_matrix_tiles();
    }

    fn allocate(&mut self, bytes: u64) -> Result<Buffer> {
        // SAFETY: writes to a local.
        unsafe { query!(self.stream.functions.allocate, bytes) }.map(Buffer)
    }

    fn free(&mut self, buffer: Buffer) {
        // A stream that has failed runs nothing more, so the buffer is idle either way.
        let _ = self.finish();
        // SAFETY: the buffer is live and idle.
        unsafe { (self.stream.functions.free.call)(buffer.0) };
    }

    fn upload(&mut self, to: Location, from: &[u8], copier: Copier) -> Result<()> {
        self.pinned.upload(&self.stream, address(to), from, copier)
    }

    fn upload_strip(&mut self, to: Location, from: &[u8], strip: Strip) -> Result<()> {
        // SAFETY: the slice holds the strip, and outlives the wait.
        unsafe { self.vendor.upload_strip(address(to), from.as_ptr(), strip, self.stream.handle) }?;
        self.finish()
    }

    fn download(&mut self, to: &mut [u8], from: Location, copier: Copier) -> Result<()> {
        self.pinned.download(&self.stream, to, address(from), copier)
    }

    fn copy(&mut self, to: Location, from: Location, bytes: u64) -> Result<()> {
        // SAFETY: passes no host memory.
        unsafe { call!(self.stream.functions.copy, address(to), address(from), bytes, self.stream.handle) }
    }

    fn launch(
        &mut self,
        function: Function,
        group_size: u32,
        [x, y, z]: [u32; 3],
        arguments: &[Argument],
    ) -> Result<()> {
        let words: Vec<u64> =
            arguments.iter().map(|&(Argument::Word(word) | Argument::Buffer(Buffer(word)))| word).collect();
        let bytes = size_of_val(&*words);
        let (buffer, size) = (words.as_ptr() as usize, &raw const bytes as usize);
        let extra = [LAUNCH_PARAM_BUFFER_POINTER, buffer, LAUNCH_PARAM_BUFFER_SIZE, size, V::LAUNCH_PARAM_END];
        let Stream { functions, handle } = &self.stream;
        // SAFETY: the driver copies the arguments before it returns.
        unsafe { call!(functions.launch, function.0, x, y, z, group_size, 1, 1, 0, *handle, 0, extra.as_ptr()) }
    }

    fn finish(&mut self) -> Result<()> {
        // SAFETY: passes no memory.
        unsafe { call!(self.stream.functions.finish, self.stream.handle) }
    }

    fn mark(&mut self) -> Result<Mark> {
        // SAFETY: the handles are the driver's.
        unsafe {
            let mark = Mark(query!(self.stream.functions.create_event, 0)?);
            call!(self.stream.functions.record, mark.0, self.stream.handle).inspect_err(|_| self.forget(mark))?;
            Ok(mark)
        }
    }

    fn time_between(&mut self, earlier: Mark, later: Mark) -> Result<Duration> {
        // SAFETY: the events are live.
        let milliseconds: f32 = unsafe {
            call!(self.stream.functions.wait, later.0)?;
            query!(self.stream.functions.elapsed, earlier.0, later.0)?
        };
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }

    fn forget(&mut self, mark: Mark) {
        // SAFETY: the event is live.
        unsafe { (self.stream.functions.destroy_event.call)(mark.0) };
    }
}
