//! LLVM's optimiser and code generators.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::{Mutex, Once, PoisonError};

use llvm_sys::core::{LLVMDisposeMemoryBuffer, LLVMGetBufferSize, LLVMGetBufferStart};
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use llvm_sys::support::LLVMParseCommandLineOptions;
use llvm_sys::target::*;
pub(crate) use llvm_sys::target_machine::LLVMCodeGenFileType as FileType;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::{
    LLVMCreatePassBuilderOptions, LLVMDisposePassBuilderOptions, LLVMRunPasses,
};

use super::{Module, c_string, take_message};
use crate::Error;

/// Makes an error that LLVM cannot recover from end the process with a message and status 1, rather than abort it.
pub fn exit_on_fatal_errors() {
    extern "C" fn report(reason: *const c_char) {
        eprintln!(
            "gridlift: error: {}",
            unsafe { CStr::from_ptr(reason) }.to_string_lossy()
        );
        std::process::exit(1);
    }
    unsafe { LLVMInstallFatalErrorHandler(Some(report)) }
}

/// Whether the code generator turns a loop's subscripts into pointers that step along.
#[derive(Clone, Copy)]
pub(crate) enum StrengthReduction {
    On,
    Off,
}

impl StrengthReduction {
    /// LLVM only has a switch for the whole process, so one piece of work has it at a time.
    fn during<T>(self, work: impl FnOnce() -> T) -> T {
        static SWITCH: Mutex<()> = Mutex::new(());
        let _held = SWITCH.lock().unwrap_or_else(PoisonError::into_inner);
        let option = match self {
            Self::On => c"-disable-lsr=false",
            Self::Off => c"-disable-lsr=true",
        };
        let words = [c"gridlift".as_ptr(), option.as_ptr()];
        unsafe { LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()) };
        work()
    }
}

/// A code generator for one NVIDIA or AMD chip. It fuses no multiply-add of its own accord.
pub(crate) struct Machine(LLVMTargetMachineRef);

impl Machine {
    pub fn new(triple: &str, chip: &str, features: &str) -> Result<Self, Error> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| unsafe {
            LLVMInitializeNVPTXTargetInfo();
            LLVMInitializeNVPTXTarget();
            LLVMInitializeNVPTXTargetMC();
            LLVMInitializeNVPTXAsmPrinter();
            LLVMInitializeAMDGPUTargetInfo();
            LLVMInitializeAMDGPUTarget();
            LLVMInitializeAMDGPUTargetMC();
            LLVMInitializeAMDGPUAsmPrinter();
            LLVMInitializeAMDGPUAsmParser();
        });
        let triple = c_string(triple);
        let mut target = null_mut();
        let mut message = null_mut();
        if unsafe { LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message) } != 0 {
            return Err(Error::Backend(unsafe { take_message(message) }));
        }
        Ok(Self(unsafe {
            LLVMCreateTargetMachine(
                target,
                triple.as_ptr(),
                c_string(chip).as_ptr(),
                c_string(features).as_ptr(),
                LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
                LLVMRelocMode::LLVMRelocPIC,
                LLVMCodeModel::LLVMCodeModelDefault,
            )
        }))
    }

    pub fn layout(&self) -> String {
        unsafe {
            let layout = LLVMCreateTargetDataLayout(self.0);
            let text = take_message(LLVMCopyStringRepOfTargetData(layout));
            LLVMDisposeTargetData(layout);
            text
        }
    }

    pub fn emit(
        &self,
        module: &Module<'_>,
        file_type: FileType,
        strength_reduction: StrengthReduction,
    ) -> Result<Vec<u8>, Error> {
        let mut buffer = null_mut();
        let mut message = null_mut();
        strength_reduction.during(|| unsafe {
            if LLVMTargetMachineEmitToMemoryBuffer(
                self.0,
                module.raw,
                file_type,
                &mut message,
                &mut buffer,
            ) != 0
            {
                return Err(Error::Backend(take_message(message)));
            }
            let bytes = std::slice::from_raw_parts(
                LLVMGetBufferStart(buffer).cast(),
                LLVMGetBufferSize(buffer),
            )
            .to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            Ok(bytes)
        })
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        unsafe { LLVMDisposeTargetMachine(self.0) }
    }
}

impl Module<'_> {
    /// Runs a pipeline of LLVM's passes. Handles to the module's instructions and functions do not survive it.
    pub(crate) fn optimise(&self, pipeline: &str, machine: Option<&Machine>) -> Result<(), Error> {
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPasses(
                self.raw,
                c_string(pipeline).as_ptr(),
                machine.map_or(null_mut(), |m| m.0),
                options,
            );
            LLVMDisposePassBuilderOptions(options);
            if error.is_null() {
                return Ok(());
            }
            let message = LLVMGetErrorMessage(error);
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            LLVMDisposeErrorMessage(message);
            Err(Error::Backend(text))
        }
    }
}
