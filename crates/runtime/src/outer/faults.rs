//! Survives the faults of code that runs ahead of the program.
//!
//! A speculative iteration may use values that the source would have changed first, and an inspection may read what the
//! loop never would. While a [`Shield`] exists, a fault inside [`Shield::attempt`] ends only that attempt. Any other
//! goes to the program's own handler.

use std::arch::naked_asm;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::{self, MaybeUninit};
use std::ptr;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::guest::escape::{self, OnEscape};
use crate::guest::signals;

const SIGNALS: [c_int; 3] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE];

/// The program's own actions, for as long as any shield exists.
struct Installation {
    shields: usize,
    actions: [MaybeUninit<libc::sigaction>; SIGNALS.len()],
}

/// What a handler needs of one of those, as it cannot take a lock.
struct Forward {
    handler: AtomicUsize,
    flags: AtomicI32,
}

static INSTALLATION: Mutex<Installation> = Mutex::new(Installation {
    shields: 0,
    actions: [MaybeUninit::uninit(); 3],
});
static FORWARDS: [Forward; SIGNALS.len()] = [const {
    Forward {
        handler: AtomicUsize::new(libc::SIG_DFL),
        flags: AtomicI32::new(0),
    }
}; 3];

thread_local! {
    /// The stack pointer with which this thread's attempt ends, or 0.
    static LANDING: Cell<usize> = const { Cell::new(0) };
}

/// Proof that the handlers are in place. It stays on the thread that made it, and any thread may use it.
pub struct Shield {
    _raised: OnEscape<Raised>,
}

// SAFETY: another thread can only attempt work, which touches nothing in the shield.
unsafe impl Sync for Shield {}

/// One thread's share of the installation, with the signals that it had blocked before.
struct Raised {
    mask: libc::sigset_t,
}

/// Forgets the attempt from which the thread has escaped.
pub fn recover_from_escape() {
    LANDING.set(0);
}

/// Ends this thread's attempt as a fault would.
///
/// # Safety
/// The thread is within [`Shield::attempt`].
pub unsafe fn abandon() -> ! {
    // SAFETY: the caller's promise means that the landing is set, and that no frame above it needs dropping.
    unsafe { land_at(LANDING.get()) }
}

impl Shield {
    pub fn raise() -> Self {
        let _hold = signals::hold();
        let mut installation = INSTALLATION.lock().unwrap_or_else(PoisonError::into_inner);
        installation.shields += 1;
        // SAFETY: each structure is filled before it is read.
        unsafe {
            let mut faults = mem::zeroed();
            let mut mask = mem::zeroed();
            let mut ours: libc::sigaction = mem::zeroed();
            ours.sa_sigaction = handle as *const () as usize;
            ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            for (position, signal) in SIGNALS.into_iter().enumerate() {
                libc::sigaddset(&mut faults, signal);
                if installation.shields == 1 {
                    let theirs = installation.actions[position].as_mut_ptr();
                    libc::sigaction(signal, &ours, theirs);
                    FORWARDS[position]
                        .flags
                        .store((*theirs).sa_flags, Ordering::Relaxed);
                    FORWARDS[position]
                        .handler
                        .store((*theirs).sa_sigaction, Ordering::Release);
                }
            }
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &faults, &mut mask);
            Self {
                _raised: escape::dropped(Raised { mask }),
            }
        }
    }

    /// Runs `work`, unless it faults. It must own nothing that needs dropping, and hold no lock.
    pub fn attempt<T, F: FnOnce() -> T>(&self, work: F) -> Option<T> {
        struct Attempt<T, F> {
            work: Option<F>,
            result: Option<T>,
        }
        extern "C" fn run<T, F: FnOnce() -> T>(attempt: *mut c_void) {
            // SAFETY: the caller below passes its own `Attempt`.
            let attempt = unsafe { &mut *attempt.cast::<Attempt<T, F>>() };
            attempt.result = attempt.work.take().map(|work| work());
        }
        let mut attempt = Attempt {
            work: Some(work),
            result: None,
        };
        LANDING.with(|landing| {
            let outer = landing.get();
            // SAFETY: the function gets the argument that it expects, and the landing is this thread's.
            unsafe {
                call_with_landing(
                    run::<T, F>,
                    ptr::from_mut(&mut attempt).cast(),
                    landing.as_ptr(),
                )
            };
            landing.set(outer);
        });
        attempt.result
    }
}

impl Drop for Raised {
    fn drop(&mut self) {
        let _hold = signals::hold();
        let mut installation = INSTALLATION.lock().unwrap_or_else(PoisonError::into_inner);
        installation.shields -= 1;
        // SAFETY: the first shield has filled the actions.
        unsafe {
            for signal in SIGNALS
                .into_iter()
                .filter(|&signal| libc::sigismember(&self.mask, signal) == 1)
            {
                let mut fault = mem::zeroed();
                libc::sigaddset(&mut fault, signal);
                libc::pthread_sigmask(libc::SIG_BLOCK, &fault, ptr::null_mut());
            }
            for (position, signal) in SIGNALS
                .into_iter()
                .enumerate()
                .filter(|_| installation.shields == 0)
            {
                let mut latest: libc::sigaction = mem::zeroed();
                libc::sigaction(signal, installation.actions[position].as_ptr(), &mut latest);
                // Another thread has set a handler meanwhile.
                if latest.sa_sigaction != handle as *const () as usize {
                    libc::sigaction(signal, &latest, ptr::null_mut());
                }
            }
        }
    }
}

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let landing = LANDING.get();
    let forward = &FORWARDS[SIGNALS
        .iter()
        .position(|&known| known == signal)
        .unwrap_or_default()];
    // SAFETY: the kernel passes valid records, and a forwarded handler has the type that its flags say.
    unsafe {
        let is_fault = (*info).si_code > 0;
        if is_fault && landing != 0 {
            return redirect(&mut *context.cast(), landing);
        }
        match forward.handler.load(Ordering::Acquire) {
            libc::SIG_IGN if !is_fault => {}
            libc::SIG_DFL | libc::SIG_IGN => {
                // A fault happens again on return, and a signal that was sent is sent again.
                libc::signal(signal, libc::SIG_DFL);
                if !is_fault {
                    libc::raise(signal);
                }
            }
            handler if forward.flags.load(Ordering::Relaxed) & libc::SA_SIGINFO != 0 => {
                mem::transmute::<usize, extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void)>(
                    handler,
                )(signal, info, context)
            }
            handler => mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
        }
    }
}

/// Makes the interrupted thread go on in [`land`].
#[cfg(target_arch = "x86_64")]
fn redirect(context: &mut libc::ucontext_t, stack: usize) {
    context.uc_mcontext.gregs[libc::REG_RSP as usize] = stack as i64;
    context.uc_mcontext.gregs[libc::REG_RIP as usize] = land as *const () as i64;
}

/// Saves the registers that a callee must keep, stores the stack pointer in `landing`, and calls `work(argument)`.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn call_with_landing(
    work: extern "C" fn(*mut c_void),
    argument: *mut c_void,
    landing: *mut usize,
) {
    naked_asm!(
        "push rbp", "push rbx", "push r12", "push r13", "push r14", "push r15", "push rax",
        "mov [rdx], rsp", "mov rax, rdi", "mov rdi, rsi", "call rax", "jmp {land}",
        land = sym land,
    )
}

/// Returns from [`call_with_landing`], whose stack pointer is in place.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn land() {
    naked_asm!(
        "pop rax", "pop r15", "pop r14", "pop r13", "pop r12", "pop rbx", "pop rbp", "ret"
    )
}

/// The same from any deeper frame.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn land_at(stack: usize) -> ! {
    naked_asm!("mov rsp, rdi", "jmp {land}", land = sym land)
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn land_at(stack: usize) -> ! {
    naked_asm!("mov sp, x0", "b {land}", land = sym land)
}

#[cfg(target_arch = "aarch64")]
fn redirect(context: &mut libc::ucontext_t, stack: usize) {
    context.uc_mcontext.sp = stack as u64;
    context.uc_mcontext.pc = land as *const () as u64;
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn call_with_landing(
    work: extern "C" fn(*mut c_void),
    argument: *mut c_void,
    landing: *mut usize,
) {
    naked_asm!(
        "stp x29, x30, [sp, #-160]!", "stp x19, x20, [sp, #16]", "stp x21, x22, [sp, #32]", "stp x23, x24, [sp, #48]",
        "stp x25, x26, [sp, #64]", "stp x27, x28, [sp, #80]", "stp d8, d9, [sp, #96]", "stp d10, d11, [sp, #112]",
        "stp d12, d13, [sp, #128]", "stp d14, d15, [sp, #144]",
        "mov x9, sp", "str x9, [x2]", "mov x9, x0", "mov x0, x1", "blr x9", "b {land}",
        land = sym land,
    )
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn land() {
    naked_asm!(
        "ldp x19, x20, [sp, #16]",
        "ldp x21, x22, [sp, #32]",
        "ldp x23, x24, [sp, #48]",
        "ldp x25, x26, [sp, #64]",
        "ldp x27, x28, [sp, #80]",
        "ldp d8, d9, [sp, #96]",
        "ldp d10, d11, [sp, #112]",
        "ldp d12, d13, [sp, #128]",
        "ldp d14, d15, [sp, #144]",
        "ldp x29, x30, [sp], #160",
        "ret",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_ends_only_its_attempt() {
        let shield = Shield::raise();
        let number = 7_u64;
        let read = |address: usize| {
            // SAFETY: the shield catches the read of the first page, which is never mapped.
            shield.attempt(|| unsafe { ptr::read_volatile(address as *const u64) })
        };
        assert_eq!(
            [read(8), read(&raw const number as usize), read(16)],
            [None, Some(7), None]
        );
    }
}
