//! AMD's HIP library. Constants and signatures are those of `hip/hip_runtime_api.h`, from ROCm 5 on.

use std::ffi::c_int;

use gridlift_abi::ImageKind;

use super::choose_card;
use super::library::{Library, function_table};
use super::stream::{Functions, Handle, Status, StreamDevice, Vendor, call, query};
use crate::gpu::device::{Device, Properties, Strip};
use crate::outcome::{Api, Result};
use crate::region::{Call, Image};
use crate::settings::Card;

function_table! {
    struct OwnFunctions {
        current_device = ["hipGetDevice"]: fn(*mut c_int) -> Status;
        set_device = ["hipSetDevice"]: fn(c_int) -> Status;
        copy_2d = ["hipMemcpy2DAsync"]: fn(Handle, u64, *const u8, u64, u64, u64, c_int, Handle) -> Status;
    }
}

const LIBRARIES: [&str; 5] =
    ["libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "/opt/rocm/lib/libamdhip64.so"];
const CLOCK_RATE: c_int = 5;
const MULTIPROCESSOR_COUNT: c_int = 63;
const MAX_SHARED_MEMORY_PER_BLOCK: c_int = 74;
const WARP_SIZE: c_int = 87;
const HOST_TO_DEVICE: c_int = 1;
/// The `float` lanes in a compute unit.
const LANES: f64 = 64.0;

struct Hip {
    functions: OwnFunctions,
    ordinal: c_int,
    /// The device that the program had chosen.
    theirs: c_int,
}

/// Opens a card.
pub fn open(card: Card) -> Result<Box<dyn Device>> {
    let library = Library::open(&LIBRARIES)?;
    let (common, functions) = (Functions::load(&library, Hip::COLUMN)?, OwnFunctions::load(&library, 0)?);
    // SAFETY: each call writes to a local.
    unsafe {
        call!(common.init, 0)?;
        let count: c_int = query!(common.device_count)?;
        let ordinal = choose_card(card, count as usize)? as c_int;
        let attribute = |attribute| query!(common.attribute, attribute, ordinal).map(|value: c_int| value as u32);
        let multiprocessors = attribute(MULTIPROCESSOR_COUNT)?;
        let f32_rate = f64::from(multiprocessors) * LANES * f64::from(attribute(CLOCK_RATE)?) * 1e3;
        let device = query!(common.device, ordinal)?;
        let properties = Properties {
            api: Api::Hip,
            name: common.name_of(device)?,
            is_host: false,
            memory_bytes: query!(common.total_memory, device)?,
            multiprocessors: multiprocessors.into(),
            overlaps_uploads: true,
            // A dispatch packet counts threads, in 32 bits.
            most_threads_x: u32::MAX.into(),
            most_groups: [i32::MAX as u64, 65_535, 65_535],
            f32_rate,
            // The chips with wavefronts of 64 are those made for computing.
            f64_rate: f32_rate / if attribute(WARP_SIZE)? == 64 { 2.0 } else { 32.0 },
        };
        let shared_bytes = attribute(MAX_SHARED_MEMORY_PER_BLOCK)?.into();
        StreamDevice::open(Hip { functions, ordinal, theirs: 0 }, &library, common, properties, shared_bytes)
    }
}

impl Vendor for Hip {
    const COLUMN: usize = 1;
    const LAUNCH_PARAM_END: usize = 3;

    fn enter(&mut self) -> Result<()> {
        // SAFETY: writes to a local.
        unsafe {
            self.theirs = query!(self.functions.current_device)?;
            call!(self.functions.set_device, self.ordinal)
        }
    }

    fn leave(&mut self) {
        // SAFETY: passes no memory.
        unsafe { (self.functions.set_device.call)(self.theirs) };
    }

    /// The library refuses those for other chips. Asking it for the chip's name would need a structure whose layout
    /// changes between releases.
    fn images(&self, call: &Call) -> Vec<Image<'static>> {
        call.images(ImageKind::Hsaco)
    }

    unsafe fn upload_strip(&self, to: Handle, from: *const u8, strip: Strip, stream: Handle) -> Result<()> {
        let Strip { width, pitch, count } = strip;
        // SAFETY: the caller's promise.
        unsafe { call!(self.functions.copy_2d, to, pitch, from, pitch, width, count, HOST_TO_DEVICE, stream) }
    }
}
