//! A safe view of what a lifted object hands to the runtime.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{ptr, slice};

use gridlift_abi::{
    AfterOriginal, Estimate, ExtendedRegionState, FullRegionState, ImageKind, Launch, OuterLoop,
    Parameter, Partition, Plan, Region, RegionState, Run,
};

/// One call of a region.
pub struct Call<'a> {
    /// Its static description.
    pub region: &'static Region,
    /// Its size.
    pub estimate: &'a Estimate,
    frame: *mut u8,
}

/// A region's device code in one format.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    /// The chip that it is for.
    pub chip: &'a str,
    /// The code. PTX has a NUL after it.
    pub bytes: &'a [u8],
}

/// A kernel's signature.
#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    /// Its symbol.
    pub name: &'a CStr,
    /// Threads in a group.
    pub group_size: u32,
    /// Its shared memory.
    pub shared_bytes: u32,
    /// How each word of a launch's arguments reaches it.
    pub parameters: &'a [Parameter],
    /// Whether a partition follows those words. Objects of the first release have none.
    pub has_partition: bool,
}

impl Kernel<'_> {
    /// What the plan says about the memory of a launch.
    ///
    /// # Safety
    /// The launch comes from a plan, and is for this kernel.
    pub unsafe fn partition<'a>(&self, launch: &'a Launch) -> Option<&'a Partition> {
        // SAFETY: the caller's promise, and the region's flag.
        self.has_partition.then(|| unsafe {
            &**launch
                .arguments
                .add(self.parameters.len())
                .cast::<*const Partition>()
        })
    }
}

impl<'a> Call<'a> {
    /// # Safety
    /// `region` and `frame` must be as the compiler made them.
    pub unsafe fn new(region: &'static Region, frame: *mut u8, estimate: &'a Estimate) -> Self {
        Self {
            region,
            estimate,
            frame,
        }
    }

    /// Runs one of the region's plans.
    ///
    /// # Safety
    /// `plan` is this region's, and `run` leads to services that keep their contract.
    pub unsafe fn run_plan(&self, plan: Plan, run: *mut Run) -> bool {
        // SAFETY: the frame is the one that the plan was compiled for.
        unsafe { plan(run, self.frame) }
    }

    /// The outer loop that the region is, if it is one.
    pub fn outer_loop(&self) -> Option<&'static OuterLoop> {
        // SAFETY: a region with this flag is the start of one.
        self.has(Region::IS_OUTER_LOOP)
            .then(|| unsafe { &*ptr::from_ref(self.region).cast() })
    }

    /// The block that holds its inputs and receives its outputs.
    pub fn frame(&self) -> *mut u8 {
        self.frame
    }

    /// Whether the region has one of [`Region`]'s flags.
    pub fn has(&self, flag: u32) -> bool {
        self.region.flags & flag != 0
    }

    /// Whether the original loops and the cores give the same bits, so that the clock may choose between them.
    pub fn is_exact_on_cores(&self) -> bool {
        self.has(Region::IS_EXACT_ON_CORES) || !self.has(Region::BITS_DEPEND_ON_PLACE)
    }

    /// The symbol that holds the region.
    pub fn function(&self) -> Cow<'static, str> {
        // SAFETY: a region's strings are static.
        unsafe { text(self.region.function) }
    }

    /// Its source file.
    pub fn file(&self) -> Cow<'static, str> {
        // SAFETY: a region's strings are static.
        unsafe { text(self.region.file) }
    }

    /// Its images of one kind.
    pub fn images(&self, kind: ImageKind) -> Vec<Image<'static>> {
        // SAFETY: a region's tables are static, with the lengths that it states.
        unsafe {
            let images = array(self.region.images, self.region.image_count).iter();
            let view = |image: &gridlift_abi::Image| Image {
                chip: c_text(image.chip).to_str().unwrap_or_default(),
                bytes: array(image.bytes, image.length),
            };
            images
                .filter(|image| image.kind == kind as u32)
                .map(view)
                .collect()
        }
    }

    /// The bytes of each of its images.
    pub fn device_code(&self) -> impl Iterator<Item = &'static [u8]> {
        // SAFETY: a region's tables are static, with the lengths that it states.
        unsafe {
            array(self.region.images, self.region.image_count)
                .iter()
                .map(|image| array(image.bytes, image.length))
        }
    }

    /// Its kernels.
    pub fn kernels(&self) -> Vec<Kernel<'static>> {
        // SAFETY: a region's tables are static, with the lengths that it states.
        unsafe {
            let view = |kernel: &gridlift_abi::Kernel| Kernel {
                name: c_text(kernel.name),
                group_size: kernel.group_size,
                shared_bytes: kernel.shared_bytes,
                parameters: array(kernel.parameters, kernel.parameter_count),
                has_partition: self.has(Region::HAS_PARTITIONS),
            };
            array(self.region.kernels, self.region.kernel_count)
                .iter()
                .map(view)
                .collect()
        }
    }

    /// Whether the object would have skipped the runtime for this call.
    pub fn is_skipped(&self) -> bool {
        self.estimate.parallel_work
            < f64::from_bits(self.state().least_work.load(Ordering::Relaxed))
    }

    /// Makes later calls with less parallel work skip the runtime.
    pub fn skip_below(&self, work: f64) {
        skip_below(self.region, work);
    }

    /// Makes the object call this each time its original loops end.
    pub fn set_after_original(&self, hook: AfterOriginal) {
        self.state()
            .after_original
            .store(hook as *mut (), Ordering::Relaxed);
    }

    /// Has the region's CPU plan lift even its smallest nests from now on.
    pub fn force_small_nests(&self) {
        if self.has(Region::HAS_EXTENDED_STATE) {
            // SAFETY: a region's state is static, and the flag says that it is of this type.
            let state = unsafe { &*self.region.state.cast::<ExtendedRegionState>() };
            state.is_forced.store(1, Ordering::Relaxed);
        }
    }

    /// The region's writable part.
    pub fn state(&self) -> &'static RegionState {
        // SAFETY: a region's state is static.
        unsafe { &*self.region.state }
    }
}

/// Makes a region's later calls with less parallel work skip the runtime.
pub fn skip_below(region: &Region, work: f64) {
    // SAFETY: a region's state is static.
    unsafe { &*region.state }
        .least_work
        .store(work.to_bits(), Ordering::Relaxed);
}

fn full_state(region: &Region) -> Option<&FullRegionState> {
    let is_full = region.flags & Region::HAS_FULL_STATE != 0;
    // SAFETY: a region's state is static, and the flag says that it is of this type.
    is_full.then(|| unsafe { &*region.state.cast() })
}

/// Tells the function around a region whether it may leave the runtime out of most calls.
pub fn set_brief(region: &Region, is_brief: bool) {
    // A store at every call would make threads wait for each other.
    let differs = |word: &&AtomicU32| word.load(Ordering::Relaxed) != u32::from(is_brief);
    let word = full_state(region).map(|state| &state.is_brief);
    if let Some(word) = word.filter(differs) {
        word.store(is_brief.into(), Ordering::Relaxed);
    }
}

/// Whether that function has left the runtime out since this was last asked.
pub fn take_rest_mark(region: &Region) -> bool {
    full_state(region).is_some_and(|state| state.has_rested.swap(0, Ordering::Relaxed) != 0)
}

/// Spares a region's later calls the hook after their original loops.
pub fn clear_after_original(region: &Region) {
    // SAFETY: a region's state is static.
    unsafe { &*region.state }
        .after_original
        .store(ptr::null_mut(), Ordering::Relaxed);
}

/// A C array, whose pointer may be null if it is empty.
///
/// # Safety
/// `start` leads to `count` values that outlive the result.
pub unsafe fn array<'a, T>(start: *const T, count: u64) -> &'a [T] {
    if count == 0 {
        &[]
    } else {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(start, count as usize) }
    }
}

/// A C string as text; null is empty.
///
/// # Safety
/// The string is static.
pub unsafe fn text(start: *const c_char) -> Cow<'static, str> {
    // SAFETY: the caller's promise.
    unsafe { c_text(start) }.to_string_lossy()
}

unsafe fn c_text(start: *const c_char) -> &'static CStr {
    if start.is_null() {
        c""
    } else {
        // SAFETY: the callers pass static strings.
        unsafe { CStr::from_ptr(start) }
    }
}
