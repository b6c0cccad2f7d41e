//! Has the driver compile a region's kernels, or takes them from the cache.

use std::ffi::CStr;
use std::ptr::null_mut;

use gridlift_abi::{ImageKind, Region};

use super::api::*;
use crate::gpu::drivers::cache::Slot;
use crate::outcome::{Reason, Result};
use crate::region::Call;
use crate::settings;

/// What it takes to compile for a device. Any thread may use a copy.
#[derive(Clone, Copy)]
pub struct Compiler {
    pub functions: &'static Functions,
    pub device: Handle,
    pub context: Handle,
}

impl Compiler {
    pub fn build(&self, call: &Call) -> Result<Handle> {
        let image = call.images(ImageKind::Spirv).pop();
        let image =
            image.ok_or(Reason::Unavailable.because("the region is not compiled for opencl"))?;
        let options = if call.has(Region::USES_F32_DIVIDE) {
            c"-cl-fp32-correctly-rounded-divide-sqrt"
        } else {
            c""
        };
        let [name, driver] = [DEVICE_NAME, DRIVER_VERSION]
            .map(|what| text(self.functions.device_info, self.device, what));
        let inputs = [
            name.trim().as_bytes(),
            driver.as_bytes(),
            options.to_bytes(),
            image.bytes,
        ];
        let slot = settings::current()
            .cache
            .as_ref()
            .map(|folder| Slot::new(folder, &inputs));
        if let Some(Ok(program)) = slot
            .as_ref()
            .and_then(Slot::load)
            .map(|binary| self.restore(&binary, options))
        {
            return Ok(program);
        }
        // SAFETY: the image has the stated size.
        let program = unsafe {
            create!(
                self.functions.create_program,
                self.context,
                image.bytes.as_ptr(),
                image.bytes.len()
            )
        }?;
        self.compile(program, options)?;
        if let Some((slot, binary)) = slot.and_then(|slot| Some((slot, self.binary_of(program)?))) {
            slot.store(&binary);
        }
        Ok(program)
    }

    fn compile(&self, program: Handle, options: &CStr) -> Result<()> {
        // SAFETY: the handles are the driver's, and `string` passes as much room as it says.
        unsafe {
            match (self.functions.build.call)(program, 1, &self.device, options.as_ptr(), 0, 0) {
                0 => Ok(()),
                INVALID_BUILD_OPTIONS => {
                    Err(Reason::Unavailable.because("the device lacks correctly rounded division"))
                }
                status => {
                    let info = self.functions.build_info.call;
                    let log = string(|room, to, size| {
                        info(program, self.device, PROGRAM_BUILD_LOG, room, to, size)
                    });
                    Err(Reason::Error.because(format!(
                        "clBuildProgram failed with status {status}: {}",
                        log.trim()
                    )))
                }
            }
        }
    }

    /// The driver's own form of a compiled program.
    fn binary_of(&self, program: Handle) -> Option<Vec<u8>> {
        let info = self.functions.program_info;
        let mut binary = vec![0; number(info, program, PROGRAM_BINARY_SIZES) as usize];
        let mut list = [binary.as_mut_ptr()];
        // SAFETY: the context has one device, and the list has room for its binary.
        let fetch = || unsafe {
            (info.call)(
                program,
                PROGRAM_BINARIES,
                8,
                list.as_mut_ptr().cast(),
                null_mut(),
            )
        };
        ((!binary.is_empty()).then(fetch) == Some(0)).then_some(binary)
    }

    fn restore(&self, binary: &[u8], options: &CStr) -> Result<Handle> {
        let restore = self.functions.restore_program;
        // SAFETY: each list has one entry, for the one device.
        let program = unsafe {
            create!(
                restore,
                self.context,
                1,
                &self.device,
                &binary.len(),
                &binary.as_ptr(),
                null_mut()
            )
        }?;
        self.compile(program, options).map(|()| program)
    }
}
