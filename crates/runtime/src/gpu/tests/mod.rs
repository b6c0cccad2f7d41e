//! Transactions on a simulated device, against the same steps run in place.

mod device;
mod step;
mod streaming;

use std::ops::Range;

use fastrand::Rng;
use gridlift_abi::{Launch, Parameter, Use};

use self::device::Simulated;
use self::step::{Step, contiguous};
use super::device::Function;
use super::directory::Directory;
use super::mirror::Mirror;
use super::stock::Stock;
use super::transaction::Transaction;
use crate::host::{Copier, Pool};
use crate::memory::{Access, Reservation, length, program};
use crate::outcome::{Result, Tally};
use crate::region::Kernel;
use crate::run::Executor;

const KERNEL: Kernel = Kernel {
    name: c"step",
    group_size: 1,
    shared_bytes: 0,
    parameters: &[Parameter::Array, Parameter::Array, Parameter::Word],
    has_partition: false,
};

struct Bench {
    arena: Range<u64>,
    device: Simulated,
    stock: Stock,
    pool: Pool,
}

impl Bench {
    fn new(bytes: usize) -> Self {
        let start = Box::leak(Box::new(Reservation::near(0, bytes as u64).unwrap()))
            .range()
            .start;
        let bench = Self {
            arena: start..start + bytes as u64,
            device: Simulated::new(),
            stock: Stock::default(),
            pool: Pool::new(2),
        };
        Rng::with_seed(0).fill(memory(&bench.arena));
        bench
    }

    /// Runs the steps as a region would: on the device, and in place if that fails. `meanwhile` is another thread.
    fn check(&mut self, steps: Vec<Step>, meanwhile: &[u64]) -> Result<Tally> {
        self.check_plan(steps.clone(), meanwhile, |transaction| {
            (0..).zip(&steps).try_for_each(|(index, step)| {
                transaction.declare(&resolved(step))?;
                launch(transaction, step, index)
            })
        })
    }

    /// The same, with a plan that launches the steps.
    fn check_plan(
        &mut self,
        steps: Vec<Step>,
        meanwhile: &[u64],
        plan: impl FnOnce(&mut Transaction) -> Result<()>,
    ) -> Result<Tally> {
        let mut expected = memory(&self.arena).to_vec();
        for step in steps.iter() {
            step.run(&mut expected, self.arena.start);
        }
        for address in meanwhile.iter() {
            expected[(address - self.arena.start) as usize] ^= 0xff;
        }

        self.device.steps = steps.clone();
        let Directory {
            copies, changes, ..
        } = &mut Directory::default();
        let mirror = Mirror::new(
            &mut self.device,
            &mut self.stock,
            copies,
            Copier {
                pool: &self.pool,
                threads: 2,
            },
        );
        let mut variants = Default::default();
        let mut transaction = Transaction::new(
            mirror,
            changes,
            vec![(KERNEL, Function(0))],
            &mut variants,
            true,
        );
        let queued = plan(&mut transaction);
        for &address in meanwhile.iter() {
            memory(&(address..address + 1))[0] ^= 0xff;
        }
        let result = queued.and_then(|()| transaction.commit());
        drop(transaction);
        if result.is_err() {
            for step in steps.iter() {
                step.run(memory(&self.arena), self.arena.start);
            }
        }
        assert!(memory(&self.arena) == expected, "{steps:#?}");
        result
    }

    fn part(&self, offsets: Range<u64>) -> Range<u64> {
        self.arena.start + offsets.start..self.arena.start + offsets.end
    }
}

fn resolved(step: &Step) -> [Access; 2] {
    [&step.read, &step.written]
        .map(|declared| Access::resolve(declared, |_, _| Ok(())).unwrap().unwrap())
}

/// Launches one of the device's steps, on the arrays of `step`.
fn launch(transaction: &mut Transaction, step: &Step, index: u64) -> Result<()> {
    let arguments = [step.read.array.into(), step.written.array.into(), index];
    // SAFETY: one word for each parameter.
    unsafe {
        transaction.launch(&Launch {
            kernel: 0,
            groups: [1; 3],
            arguments: arguments.as_ptr(),
        })
    }
}

fn memory(range: &Range<u64>) -> &'static mut [u8] {
    // SAFETY: the range is in a test's own arena, which is never unmapped.
    unsafe { program::bytes_mut(range.clone()) }
}

fn copy_step(from: Range<u64>, to: Range<u64>) -> Step {
    Step {
        read: contiguous(from, Use::READ | Use::EXACT),
        written: contiguous(to, Use::WRITE | Use::EXACT),
    }
}

#[test]
fn random_regions_commit_exactly_their_writes_or_nothing_that_matters() {
    let mut bench = Bench::new(160 << 10);
    let mut random = Rng::with_seed(7);
    let mut failures = 0;
    for _ in 0..1500 {
        let steps: Vec<_> = (0..random.usize(1..7))
            .map(|_| Step::random(&mut random, &bench.arena))
            .collect();
        let mut others: Vec<_> = (0..random.usize(0..9))
            .map(|_| random.u64(bench.arena.clone()))
            .collect();
        others.retain(|&address| !steps.iter().any(|step| step.touches(address)));
        bench.device.calls_left = if random.u8(0..8) == 0 {
            random.u64(0..20)
        } else {
            u64::MAX
        };
        failures += usize::from(bench.check(steps, &others).is_err());
        memory(&bench.arena)[random.usize(0..length(&bench.arena) as usize)] ^= 1;
    }
    assert!((50..250).contains(&failures), "{failures}");
}

#[test]
fn a_failure_at_any_point_of_a_large_commit_spares_the_inputs() {
    const MEGABYTE: u64 = 1 << 20;
    let mut bench = Bench::new(6 << 20);
    let [a, b, c] = [0, 2, 4].map(|start| bench.part(start * MEGABYTE..(start + 1) * MEGABYTE + 9));
    let steps = vec![
        copy_step(a.clone(), b.clone()),
        copy_step(b, c.clone()),
        copy_step(c, a.clone()),
    ];
    let tally = (0..).find_map(|calls| {
        bench.device.calls_left = calls;
        bench.check(steps.clone(), &[]).ok()
    });
    assert_eq!(
        tally.map(|tally| (tally.bytes_in, tally.bytes_out)),
        Some((length(&a), 3 * length(&a)))
    );
}
