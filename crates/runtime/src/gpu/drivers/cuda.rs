//! NVIDIA's driver. Constants and signatures are those of `cuda.h`.

use std::cmp::Reverse;
use std::ffi::c_int;
use std::sync::OnceLock;

use gridlift_abi::ImageKind;

use super::library::{Library, function_table};
use super::open_cards;
use super::status::NOT_INITIALIZED;
use super::stream::{Functions, Handle, Status, StreamDevice, Vendor, call, query};
use crate::gpu::device::{Device, Properties, Strip};
use crate::guest::weak_function;
use crate::outcome::{Api, Result};
use crate::region::{Call, Image};
use crate::settings::Card;

function_table! {
    struct OwnFunctions {
        retain_context = ["cuDevicePrimaryCtxRetain"]: fn(*mut Handle, c_int) -> Status;
        push_context = ["cuCtxPushCurrent_v2"]: fn(Handle) -> Status;
        pop_context = ["cuCtxPopCurrent_v2"]: fn(*mut Handle) -> Status;
        copy_2d = ["cuMemcpy2DAsync_v2"]: fn(&Copy2d, Handle) -> Status;
    }
}

const MAX_SHARED_MEMORY_PER_BLOCK: c_int = 8;
const CLOCK_RATE: c_int = 13;
const MULTIPROCESSOR_COUNT: c_int = 16;
const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const COMPUTE_CAPABILITY_MINOR: c_int = 76;
const SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO: c_int = 87;
const MEMORY_TYPE_HOST: u32 = 1;
const MEMORY_TYPE_DEVICE: u32 = 2;
const LIBRARIES: [&str; 1] = ["libcuda.so.1"];

weak_function!(static DRIVER_API = "cuInit": extern "C" fn());
weak_function!(static RUNTIME_API = "cudaGetDeviceCount": extern "C" fn());
weak_function!(static PYTHON = "Py_IsInitialized": extern "C" fn());

/// `CUDA_MEMCPY2D`.
#[repr(C)]
struct Copy2d {
    from: Side,
    to: Side,
    width: u64,
    height: u64,
}

#[repr(C)]
#[derive(Default)]
struct Side {
    x: u64,
    y: u64,
    memory_type: u32,
    host: usize,
    device: Handle,
    array: Handle,
    pitch: u64,
}

#[derive(Clone)]
struct Cuda {
    functions: OwnFunctions,
    /// The primary context, which a program that uses CUDA itself shares.
    context: Handle,
    /// 90 for sm_90.
    chip: u32,
    uses_matrix_tiles: bool,
}

/// Whether the program may want to start the driver itself, and has not done so yet.
///
/// A start fixes `CUDA_VISIBLE_DEVICES` for the process, and leaves every child that is forked later without CUDA. That
/// only matters to a program that links CUDA, or to an interpreter, which may import it at any time.
pub fn is_left_to_the_program() -> bool {
    static DRIVER: OnceLock<Option<Functions>> = OnceLock::new();
    if [DRIVER_API, RUNTIME_API, PYTHON]
        .iter()
        .all(Option::is_none)
    {
        return false;
    }
    let load = || Functions::load(&Library::open(&LIBRARIES).ok()?, Cuda::COLUMN).ok();
    // SAFETY: writes to a local.
    crate::guest::once(&DRIVER, load)
        .is_some_and(|driver| unsafe { (driver.device_count.call)(&mut 0) == NOT_INITIALIZED })
}

/// The `float` lanes in a multiprocessor, by NVIDIA's table of arithmetic throughput.
fn lanes(chip: u32) -> f64 {
    if chip <= 80 { 64.0 } else { 128.0 }
}

/// Opens a card. The driver itself applies `CUDA_VISIBLE_DEVICES`.
pub fn open(card: Card) -> Result<Box<dyn Device>> {
    let library = Library::open(&LIBRARIES)?;
    let common = Functions::load(&library, Cuda::COLUMN)?;
    let functions = OwnFunctions::load(&library, 0)?;
    open_cards(card, common.start()?, |ordinal| {
        open_one(&library, common, functions, ordinal as c_int)
    })
}

fn open_one(
    library: &Library,
    common: Functions,
    functions: OwnFunctions,
    ordinal: c_int,
) -> Result<Box<dyn Device>> {
    // SAFETY: each call writes to a local.
    unsafe {
        let device = query!(common.device, ordinal)?;
        let attribute = |attribute| {
            query!(common.attribute, attribute, device).map(|value: c_int| value as u32)
        };
        let multiprocessors = attribute(MULTIPROCESSOR_COUNT)?;
        let chip = 10 * attribute(COMPUTE_CAPABILITY_MAJOR)? + attribute(COMPUTE_CAPABILITY_MINOR)?;
        let f32_rate =
            f64::from(multiprocessors) * lanes(chip) * f64::from(attribute(CLOCK_RATE)?) * 1e3;
        let properties = Properties {
            api: Api::Cuda,
            name: common.name_of(device)?,
            is_host: false,
            memory_bytes: query!(common.total_memory, device)?,
            multiprocessors: multiprocessors.into(),
            overlaps_uploads: true,
            most_threads_x: u64::MAX,
            most_groups: [i32::MAX as u64, 65_535, 65_535],
            f32_rate,
            f64_rate: f32_rate
                / f64::from(attribute(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)?.max(1)),
        };
        let shared_bytes = attribute(MAX_SHARED_MEMORY_PER_BLOCK)?.into();
        let context = query!(functions.retain_context, device)?;
        // Chips with few units for `double` are no faster through their tensor cores.
        let uses_matrix_tiles = chip >= 80 && properties.f64_rate * 4.0 >= f32_rate;
        StreamDevice::open(
            Cuda {
                functions,
                context,
                chip,
                uses_matrix_tiles,
            },
            library,
            common,
            properties,
            shared_bytes,
        )
    }
}

impl Vendor for Cuda {
    const COLUMN: usize = 0;
    const LAUNCH_PARAM_END: usize = 0;

    fn enter(&mut self) -> Result<()> {
        // SAFETY: the context is retained for good.
        unsafe { call!(self.functions.push_context, self.context) }
    }

    fn leave(&mut self) {
        // SAFETY: writes to a local.
        unsafe { (self.functions.pop_context.call)(&mut 0) };
    }

    fn chip(&self) -> String {
        format!("sm_{}", self.chip)
    }

    /// The newest PTX that the card runs comes first. An older one serves a driver that predates it.
    fn images(&self, call: &Call) -> Vec<Image<'static>> {
        let oldest_chip = |image: &Image| image.chip.strip_prefix("sm_")?.parse::<u32>().ok();
        let mut images = call.images(ImageKind::Ptx);
        images.extend(
            call.images(ImageKind::PtxWithMatrixTiles)
                .into_iter()
                .filter(|_| self.uses_matrix_tiles),
        );
        images.retain(|image| oldest_chip(image).is_some_and(|oldest| oldest <= self.chip));
        images.sort_by_key(|image| Reverse(oldest_chip(image)));
        images
    }

    fn uses_matrix_tiles(&self) -> bool {
        self.uses_matrix_tiles
    }

    fn avoid_matrix_tiles(&mut self) {
        self.uses_matrix_tiles = false;
    }

    unsafe fn upload_strip(
        &self,
        to: Handle,
        from: *const u8,
        strip: Strip,
        stream: Handle,
    ) -> Result<()> {
        let copy = Copy2d {
            from: Side {
                memory_type: MEMORY_TYPE_HOST,
                host: from as usize,
                pitch: strip.pitch,
                ..Side::default()
            },
            to: Side {
                memory_type: MEMORY_TYPE_DEVICE,
                device: to,
                pitch: strip.pitch,
                ..Side::default()
            },
            width: strip.width,
            height: strip.count,
        };
        // SAFETY: the caller's promise.
        unsafe { call!(self.functions.copy_2d, &copy, stream) }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_lanes_of_a_chip_add_up_to_its_published_cores() {
        // A V100, an A100, an RTX 4090 and an H100.
        let cards = [(70, 80.0), (80, 108.0), (89, 128.0), (90, 132.0)];
        let cores = cards.map(|(chip, multiprocessors)| super::lanes(chip) * multiprocessors);
        assert_eq!(cores, [5120.0, 6912.0, 16384.0, 16896.0]);
    }
}
