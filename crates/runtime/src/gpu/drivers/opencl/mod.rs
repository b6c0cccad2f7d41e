//! Any OpenCL device that takes SPIR-V.

mod api;
mod compiler;

use std::ptr::{null, null_mut};
use std::time::Duration;

use gridlift_abi::Region;

use self::api::*;
use self::compiler::Compiler;
use super::compiles::Compiles;
use super::library::Library;
use super::{check_fit, open_cards};
use crate::gpu::device::{Argument, Buffer, Device, Function, Location, Mark, Properties, Strip};
use crate::host::Copier;
use crate::outcome::{Api, Reason, Result};
use crate::region::Call;
use crate::settings::Card;

/// Some drivers hold queued kernels back until they are flushed.
const LAUNCHES_PER_FLUSH: u32 = 64;
/// The lanes in one of Intel's compute units, the narrowest of any vendor.
const LANES_PER_UNIT: f64 = 8.0;

struct OpenCl {
    functions: &'static Functions,
    compiler: Compiler,
    compiles: Compiles,
    device: Handle,
    context: Handle,
    queue: Handle,
    properties: Properties,
    launches: u32,
}

/// Opens a device. GPUs are counted before CPUs, and a CPU that is not named is only taken if there is no GPU.
pub fn open(card: Card) -> Result<Box<dyn Device>> {
    // Like the library, the table stays for good.
    let functions = &*Box::leak(Box::new(Functions::load(
        &Library::open(&["libOpenCL.so.1"])?,
        0,
    )?));
    let info = functions.device_info;
    let is_host = |device: &Handle| is_host(functions, *device);
    let mut devices = all_devices(functions);
    devices.retain(|&device| text(info, device, DEVICE_IL_VERSION).contains("SPIR-V"));
    devices.retain(|&device| number(info, device, DEVICE_ADDRESS_BITS) == 64);
    devices.sort_by_key(is_host);
    if matches!(card, Card::ForRank(_) | Card::All) && !devices.iter().all(is_host) {
        devices.retain(|device| !is_host(device));
    }
    open_cards(card, devices.len(), |number| {
        open_one(functions, devices[number])
    })
}

fn is_host(functions: &Functions, device: Handle) -> bool {
    number(functions.device_info, device, DEVICE_TYPE) & DEVICE_TYPE_CPU != 0
}

fn open_one(functions: &'static Functions, device: Handle) -> Result<Box<dyn Device>> {
    let info = functions.device_info;
    let megahertz = number(info, device, DEVICE_MAX_CLOCK_FREQUENCY) as f64;
    let multiprocessors = number(info, device, DEVICE_MAX_COMPUTE_UNITS);
    let f32_rate = multiprocessors as f64 * LANES_PER_UNIT * megahertz * 1e6;
    let properties = Properties {
        api: Api::OpenCl,
        name: text(info, device, DEVICE_NAME).trim().to_owned(),
        is_host: is_host(functions, device),
        memory_bytes: number(info, device, DEVICE_GLOBAL_MEM_SIZE),
        multiprocessors,
        overlaps_uploads: false,
        most_threads_x: i32::MAX as u64,
        most_groups: [i32::MAX as u64, 65_535, 65_535],
        f32_rate,
        f64_rate: f32_rate / 4.0,
    };
    // SAFETY: the handles are the driver's, and the lists outlive the calls.
    let (context, queue) = unsafe {
        let context = create!(functions.create_context, null(), 1, &device, 0, 0)?;
        (
            context,
            create!(
                functions.create_queue,
                context,
                device,
                [QUEUE_PROPERTIES, QUEUE_PROFILING_ENABLE, 0].as_ptr()
            )?,
        )
    };
    let compiler = Compiler {
        functions,
        device,
        context,
    };
    let compiles = Compiles::default();
    Ok(Box::new(OpenCl {
        functions,
        compiler,
        compiles,
        device,
        context,
        queue,
        properties,
        launches: 0,
    }))
}

impl OpenCl {
    fn number(&self, property: u32) -> u64 {
        number(self.functions.device_info, self.device, property)
    }

    fn check_features(&self, call: &Call) -> Result<()> {
        let extensions = text(self.functions.device_info, self.device, DEVICE_EXTENSIONS);
        let lacking = if call.has(Region::USES_F64) && self.number(DEVICE_DOUBLE_FP_CONFIG) == 0 {
            "double precision"
        } else if !call.has(Region::FAST_MATH)
            && self.number(DEVICE_SINGLE_FP_CONFIG) & FP_DENORM == 0
        {
            "subnormal numbers"
        } else if call.has(Region::USES_ATOMICS_64)
            && !extensions.contains("cl_khr_int64_extended_atomics")
        {
            "64-bit atomics"
        } else {
            return Ok(());
        };
        Err(Reason::Unavailable.because(format!("the device lacks {lacking}")))
    }
}

impl Device for OpenCl {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn load(&mut self, call: &Call) -> Result<Vec<Function>> {
        self.check_features(call)?;
        let kernels = call.kernels();
        let local_bytes = self.number(DEVICE_LOCAL_MEM_SIZE);
        kernels.iter().try_for_each(|kernel| {
            check_fit(
                kernel,
                "bytes of local memory",
                kernel.shared_bytes,
                local_bytes,
            )
        })?;
        let program = self.compiles.finish(call, || self.compiler.build(call))?;
        let mut functions = Vec::new();
        for kernel in &kernels {
            let mut most_threads = 0;
            // SAFETY: the handles are the driver's, and the property is a `size_t`.
            unsafe {
                let handle = create!(self.functions.create_kernel, program, kernel.name.as_ptr())?;
                call!(
                    self.functions.kernel_info,
                    handle,
                    self.device,
                    KERNEL_WORK_GROUP_SIZE,
                    8,
                    &mut most_threads,
                    null_mut()
                )?;
                functions.push(Function(handle));
            }
            check_fit(
                kernel,
                "threads in a group",
                kernel.group_size,
                most_threads,
            )?;
        }
        Ok(functions)
    }

    fn compile_early(&mut self, call: &Call) -> bool {
        let compiler = self.compiler;
        self.compiles.poll(call, move |call| compiler.build(call))
    }

    fn allocate(&mut self, bytes: u64) -> Result<Buffer> {
        // SAFETY: passes no memory.
        unsafe {
            create!(
                self.functions.create_buffer,
                self.context,
                MEM_READ_WRITE,
                bytes,
                null_mut()
            )
        }
        .map(Buffer)
    }

    fn free(&mut self, buffer: Buffer) {
        // SAFETY: the buffer is live. OpenCL keeps it for queued commands.
        unsafe { (self.functions.release_buffer.call)(buffer.0) };
    }

    fn upload(&mut self, to: Location, from: &[u8], _: Copier) -> Result<()> {
        // SAFETY: the call blocks until it has read the slice.
        unsafe {
            call!(
                self.functions.write,
                self.queue,
                to.buffer.0,
                BLOCKING,
                to.offset,
                from.len(),
                from.as_ptr(),
                0,
                0,
                0
            )
        }
    }

    fn upload_strip(
        &mut self,
        to: Location,
        from: &[u8],
        Strip {
            width,
            pitch,
            count,
        }: Strip,
    ) -> Result<()> {
        let write = self.functions.write_rectangle;
        let queue = self.queue;
        let buffer = to.buffer.0;
        let origin = [to.offset, 0, 0];
        let size = [width, count, 1];
        // SAFETY: the call blocks until it has read the strip, which the slice holds.
        unsafe {
            call!(
                write,
                queue,
                buffer,
                BLOCKING,
                &origin,
                &[0; 3],
                &size,
                pitch,
                0,
                pitch,
                0,
                from.as_ptr(),
                0,
                0,
                0
            )
        }
    }

    fn download(&mut self, to: &mut [u8], from: Location, _: Copier) -> Result<()> {
        let Location { buffer, offset } = from;
        // SAFETY: the call blocks until it has filled the slice.
        unsafe {
            call!(
                self.functions.read,
                self.queue,
                buffer.0,
                BLOCKING,
                offset,
                to.len(),
                to.as_mut_ptr(),
                0,
                0,
                0
            )
        }
    }

    fn copy(&mut self, to: Location, from: Location, bytes: u64) -> Result<()> {
        // SAFETY: passes no memory.
        unsafe {
            call!(
                self.functions.copy,
                self.queue,
                from.buffer.0,
                to.buffer.0,
                from.offset,
                to.offset,
                bytes,
                0,
                0,
                0
            )
        }
    }

    fn launch(
        &mut self,
        function: Function,
        group_size: u32,
        groups: [u32; 3],
        arguments: &[Argument],
    ) -> Result<()> {
        let local = [u64::from(group_size), 1, 1];
        let global = [0, 1, 2].map(|axis| local[axis] * u64::from(groups[axis]));
        self.launches = self.launches.wrapping_add(1);
        // SAFETY: the driver copies each argument, and the sizes.
        unsafe {
            for (index, Argument::Word(word) | Argument::Buffer(Buffer(word))) in
                (0..).zip(arguments)
            {
                call!(self.functions.set_argument, function.0, index, 8, word)?;
            }
            call!(
                self.functions.launch,
                self.queue,
                function.0,
                3,
                0,
                &global,
                &local,
                0,
                0,
                0
            )?;
            if self.launches.is_multiple_of(LAUNCHES_PER_FLUSH) {
                call!(self.functions.flush, self.queue)
            } else {
                Ok(())
            }
        }
    }

    fn finish(&mut self) -> Result<()> {
        // SAFETY: passes no memory.
        unsafe { call!(self.functions.finish, self.queue) }
    }

    fn mark(&mut self) -> Result<Mark> {
        let mut event = 0;
        // SAFETY: writes to a local.
        unsafe { call!(self.functions.marker, self.queue, 0, 0, &mut event) }.map(|()| Mark(event))
    }

    fn time_between(&mut self, earlier: Mark, later: Mark) -> Result<Duration> {
        // SAFETY: the events are live.
        unsafe { call!(self.functions.wait, 2, [earlier.0, later.0].as_ptr()) }?;
        let [start, end] = [earlier, later]
            .map(|mark| number(self.functions.profiling_info, mark.0, PROFILING_COMMAND_END));
        Ok(Duration::from_nanos(end.saturating_sub(start)))
    }

    fn forget(&mut self, mark: Mark) {
        // SAFETY: the event is live.
        unsafe { (self.functions.release_event.call)(mark.0) };
    }
}
