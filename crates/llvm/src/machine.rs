//! LLVM's optimiser and code generators.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::{Mutex, Once, PoisonError};

use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use llvm_sys::support::LLVMParseCommandLineOptions;
use llvm_sys::target::*;
pub use llvm_sys::target_machine::LLVMCodeGenFileType as FileType;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::{
    LLVMCreatePassBuilderOptions, LLVMDisposePassBuilderOptions, LLVMRunPasses,
};

use crate::Module;
use crate::ffi::{c_string, take_buffer, take_message};

/// Makes an error that LLVM cannot recover from end the process with a message and status 1, rather than abort it.
pub fn exit_on_fatal_errors() {
    extern "C" fn report(reason: *const c_char) {
        // SAFETY: LLVM passes a C string.
        let reason = unsafe { CStr::from_ptr(reason) };
        eprintln!("gridlift: error: {}", reason.to_string_lossy());
        std::process::exit(1);
    }
    // SAFETY: the handler does not return.
    unsafe { LLVMInstallFatalErrorHandler(Some(report)) }
}

/// Whether the code generator turns a loop's subscripts into pointers that step along.
#[derive(Clone, Copy)]
pub enum StrengthReduction {
    /// It does.
    On,
    /// It does not.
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
        // SAFETY: the words are static, and the lock keeps other threads from the switch.
        unsafe { LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()) };
        work()
    }
}

/// A code generator for one NVIDIA or AMD chip. It fuses no multiply-add of its own accord.
pub struct Machine(LLVMTargetMachineRef);

impl Machine {
    /// Fails if LLVM lacks the target.
    pub fn new(triple: &str, chip: &str, features: &str) -> Result<Self, String> {
        static REGISTER: Once = Once::new();
        // SAFETY: the calls have no preconditions, and are made once.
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
        // SAFETY: the strings outlive the calls, and the message is the caller's to free.
        Ok(Self(unsafe {
            if LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message) != 0 {
                return Err(take_message(message));
            }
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

    /// The chip's sizes and offsets, as LLVM writes them.
    pub fn layout(&self) -> String {
        // SAFETY: this owns the machine, and frees what the calls return.
        unsafe {
            let layout = LLVMCreateTargetDataLayout(self.0);
            let text = take_message(LLVMCopyStringRepOfTargetData(layout));
            LLVMDisposeTargetData(layout);
            text
        }
    }

    /// Compiles a module.
    pub fn emit(
        &self,
        module: Module,
        file_type: FileType,
        strength_reduction: StrengthReduction,
    ) -> Result<Vec<u8>, String> {
        let mut buffer = null_mut();
        let mut message = null_mut();
        // SAFETY: both handles are live, and the message and the buffer are the caller's to free.
        strength_reduction.during(|| unsafe {
            if LLVMTargetMachineEmitToMemoryBuffer(
                self.0,
                module.0,
                file_type,
                &mut message,
                &mut buffer,
            ) != 0
            {
                return Err(take_message(message));
            }
            Ok(take_buffer(buffer))
        })
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: this owns the machine.
        unsafe { LLVMDisposeTargetMachine(self.0) }
    }
}

impl Module {
    /// Runs a pipeline of LLVM's passes. Handles to the module's instructions and functions do not survive it.
    pub fn optimise(self, pipeline: &str, machine: Option<&Machine>) -> Result<(), String> {
        // SAFETY: the handles are live, and the options and the message are freed once.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPasses(
                self.0,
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
            Err(text)
        }
    }
}
