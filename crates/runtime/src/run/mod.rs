//! One run of a plan: the part of the services that is the same in every place.

mod inspections;
mod services;
mod written;

use std::ffi::c_void;
use std::ops::Range;
use std::time::{Duration, Instant};

use gridlift_abi::{Candidate, Launch, Plan, Reach, Run, TaskSet, Use};

pub use self::inspections::Inspections;
pub use self::written::Written;
use crate::memory::{Access, Row, Rows, find_overlap, needs_each_row};
use crate::outcome::{Reason, Refusal, Result};
use crate::processor;
use crate::region::Call;

/// What a row pointer costs the guard, in operations: to read it, to compare its row with the others, and to sort it.
const ROW_READING: u64 = 30;
const ROW_COMPARING: u64 = 100;
const ROW_SORTING: u64 = 500;

/// Frees a block of the program's.
pub type Free = unsafe extern "C" fn(*mut c_void);

/// A place's side of the [`Services`](gridlift_abi::Services), which document each method.
pub trait Executor {
    /// The value of [`Run::threads`].
    fn threads(&self) -> usize {
        1
    }

    /// What inspectors have found. It lasts for as long as the place hears of every write.
    fn inspections(&mut self) -> &mut Inspections;

    /// Whether a failed guard now comes from what a kernel found.
    fn has_launched(&self) -> bool {
        false
    }

    /// Refuses a part of a guard that would take too many operations or bytes.
    fn afford(&mut self, _operations: u64, _bytes: u64) -> Result<()> {
        Ok(())
    }

    /// Makes memory available that is known not to overlap.
    fn declare(&mut self, accesses: &[Access]) -> Result<()>;

    /// # Safety
    /// The set comes from a plan.
    unsafe fn parallel(&mut self, _: &TaskSet) -> Result<()> {
        Err(Reason::Error.because("a GPU plan asked for CPU threads"))
    }

    /// # Safety
    /// The set comes from a CPU plan.
    unsafe fn wavefront(&mut self, _: &TaskSet, _steps: u64, _is_reversed: bool) {}

    /// # Safety
    /// The sweep comes from a CPU plan.
    unsafe fn defer(&mut self, _: &gridlift_abi::Sweep) {}

    /// Runs what is deferred, if it may touch these bytes.
    fn settle(&mut self, _: Range<u64>) {}

    /// Notes the rows of the nest that is declared next.
    fn cut(&mut self, _rows: u64, _: &[Reach], _is_awaited: bool) {}

    /// Makes the memory of some of them available.
    fn next_slice(&mut self, _rows_left: u64) -> Result<u64> {
        Err(Reason::Error.because("a CPU plan asked for a slice"))
    }

    /// The position of the kernel to launch next.
    fn choose(&mut self, _: &[Candidate]) -> usize {
        0
    }

    /// # Safety
    /// The launch comes from a plan.
    unsafe fn launch(&mut self, _: &Launch) -> Result<()> {
        Err(Reason::Error.because("a CPU plan asked for a kernel"))
    }

    /// # Safety
    /// The program reads these bytes.
    unsafe fn read(&mut self, address: u64, to: &mut [u8]) -> Result<()>;

    /// Like `read`, with zeros where nothing is mapped.
    fn read_where_mapped(&mut self, address: u64, to: &mut [u8]) -> Result<()>;

    /// # Safety
    /// The program writes these bytes.
    unsafe fn write(&mut self, address: u64, from: &[u8]) -> Result<()>;

    /// Makes an array for the compiler's own values.
    fn temporary(&mut self, bytes: u64) -> Result<u64>;

    /// Ends a temporary.
    fn release(&mut self, address: u64);

    /// Whether the bytes are a temporary's.
    fn is_temporary(&self, range: &Range<u64>) -> bool;

    /// Notes a block that the program has allocated.
    fn allocated(&mut self, _: Range<u64>, _: Free) {}

    /// Notes a block that nothing reads after the run.
    fn transient(&mut self, _: Range<u64>, _is_blank: bool) {}

    /// # Safety
    /// The program frees this block.
    unsafe fn freed(&mut self, address: u64, free: Free) {
        // SAFETY: the caller's promise.
        unsafe { free(address as *mut c_void) }
    }
}

/// How a plan ended.
pub struct Ending {
    /// Whether it ran to its end.
    pub finished: bool,
    /// The first guard or service that failed.
    pub refusal: Option<Refusal>,
    /// Its time outside the services, if it was timed.
    pub own_time: Duration,
}

/// What a plan's `run` points to.
#[repr(C)]
struct Context<'a> {
    head: Run,
    executor: &'a mut dyn Executor,
    /// The ID of the region, whose inspectors are numbered from 1 like those of any other.
    region: u64,
    /// Kept for its capacity.
    accesses: Vec<Access>,
    refusal: Option<Refusal>,
    service_time: Option<Duration>,
    /// Kept for `GRIDLIFT_VERIFY`.
    written: Option<&'a mut Written>,
}

/// Runs one of the call's plans.
pub fn run_plan<'a>(
    call: &Call,
    plan: Plan,
    executor: &'a mut dyn Executor,
    timed: bool,
    written: Option<&'a mut Written>,
) -> Ending {
    let mut context = Context {
        head: Run {
            services: &services::TABLE,
            threads: executor.threads() as u64,
            vector_bytes: processor::vector_bytes(),
        },
        executor,
        region: call.record().id,
        accesses: Vec::new(),
        refusal: None,
        service_time: timed.then_some(Duration::ZERO),
        written,
    };
    let start = Instant::now();
    // SAFETY: the services take `run` for a context, which it is.
    let finished = unsafe { call.run_plan(plan, (&raw mut context).cast()) };
    let own_time = context
        .service_time
        .map(|services| start.elapsed().saturating_sub(services))
        .unwrap_or_default();
    let unexplained =
        || (!finished).then(|| Reason::Flag.because("the loop may leave early or fail"));
    Ending {
        finished,
        refusal: context.refusal.or_else(unexplained),
        own_time,
    }
}

/// An array's name as it stands in a message. One with a space is a description, for an array without a name.
pub fn quoted(name: &str) -> String {
    if name.contains(' ') {
        name.to_owned()
    } else {
        format!("`{name}`")
    }
}

impl Context<'_> {
    fn declare(&mut self, uses: &[Use], name: impl Fn(u32) -> String) -> Result<()> {
        self.accesses.clear();
        for declared in uses
            .iter()
            .filter(|declared| declared.flags & Use::ROWS != 0)
        {
            let rows = Rows::cells_of(declared).map_or(0, |cells| Rows::count_in(&cells));
            self.executor.afford(rows.saturating_mul(ROW_READING), 0)?;
        }
        for declared in uses {
            let access = Access::resolve(declared, |address, to| {
                self.executor.read_where_mapped(address, to)
            })?;
            if let (Some(written), Some(access)) = (&mut self.written, &access)
                && access.writes()
                && !self.executor.is_temporary(&access.hull())
            {
                written.add(declared, access, name(declared.array));
            }
            self.accesses.extend(access);
        }
        self.afford_comparing_rows()?;
        match find_overlap(&self.accesses) {
            Some((written, other)) if written == other => {
                Err(Reason::Guard
                    .because(format!("two rows of {} overlap", quoted(&name(written)))))
            }
            Some((written, other)) => Err(Reason::Guard.because(format!(
                "{}, which the loop writes, overlaps {}",
                quoted(&name(written)),
                quoted(&name(other))
            ))),
            None => {
                self.executor.inspections().declared(&self.accesses);
                self.executor.declare(&self.accesses)
            }
        }
    }

    fn afford_comparing_rows(&mut self) -> Result<()> {
        let mut sorted_bytes = 0;
        for access in &self.accesses {
            let Some(rows) = access
                .rows
                .as_ref()
                .filter(|_| needs_each_row(access, &self.accesses))
            else {
                continue;
            };
            let sorted = if rows.is_ascending() { 0 } else { rows.count() };
            sorted_bytes += sorted * size_of::<Row>() as u64;
            self.executor.afford(
                rows.count() * ROW_COMPARING + sorted * ROW_SORTING,
                sorted_bytes,
            )?;
        }
        Ok(())
    }

    /// The plan may now run a nest whose writes it does not declare, so no inspection holds any longer.
    fn refuse(&mut self, refusal: Refusal) {
        *self.executor.inspections() = Inspections::default();
        self.refusal.get_or_insert(refusal);
    }
}
