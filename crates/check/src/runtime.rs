//! The runtime's services, as far as a nest's steps use them.

use std::mem::offset_of;

use gridlift_abi::{Claim, Launch, Partition, Run, Services, Sweep, TaskSet};
use gridlift_ir::{Role, Routine, Type};

use crate::interpreter::code::{Code, address_of};
use crate::interpreter::memory::Owner;
use crate::interpreter::{Allowance, Frame, Isolated, Machine, Surroundings};
use crate::{Outcome, Stop};

/// A task or a kernel.
pub struct Callable {
    address: u64,
    pub code: Code,
    /// The numbers of a kernel's arrays.
    arrays: Vec<u32>,
}

impl Callable {
    pub fn of(routine: &Routine) -> Self {
        let (threads, arrays) = match &routine.role {
            Role::Kernel {
                group_size, arrays, ..
            } => (*group_size as usize, arrays.clone()),
            _ => (1, Vec::new()),
        };
        let code = Code::in_lock_step(threads, &routine.parameters, &[], &routine.body);
        Self {
            address: address_of(&routine.name),
            code,
            arrays,
        }
    }
}

/// One of the ways in which a plan may run.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// The kernels by their numbers, or the tasks.
    pub callables: &'a [Callable],
    pub variant: u64,
    pub threads: u64,
    pub vector_bytes: u64,
}

pub struct Runtime<'a> {
    setting: Setting<'a>,
    frames: Vec<Option<Frame<'a>>>,
    /// If set, only the first launch of each routine runs, and only its first and last group, each on this budget.
    pub glimpse: Option<i64>,
    /// The most variants that the plan has offered.
    pub variants: u64,
    /// What has run, by its position among the callables.
    called: Vec<usize>,
    pub has_launched: bool,
}

fn field(machine: &mut Machine, record: u64, offset: usize) -> Outcome<u64> {
    machine.memory.load(record + offset as u64, Type::I64, None)
}

impl<'a> Runtime<'a> {
    pub fn new(setting: Setting<'a>) -> Self {
        let frames = setting.callables.iter().map(|_| None).collect();
        Self {
            setting,
            frames,
            glimpse: None,
            variants: 1,
            called: Vec::new(),
            has_launched: false,
        }
    }

    /// Lays out a [`Run`]. The address of each service is its offset in the table.
    pub fn start(&self, machine: &mut Machine) -> Outcome<u64> {
        let memory = &mut machine.memory;
        let [run, table] = [size_of::<Run>(), size_of::<Services>()]
            .map(|bytes| memory.reserve(Owner::Thread, bytes as u64));
        for offset in (0..size_of::<Services>() as u64).step_by(8) {
            memory.store(table + offset, Type::I64, offset, None)?;
        }
        let Setting {
            threads,
            vector_bytes,
            ..
        } = self.setting;
        for (offset, word) in [
            (offset_of!(Run, services), table),
            (offset_of!(Run, threads), threads),
            (offset_of!(Run, vector_bytes), vector_bytes),
        ] {
            memory.store(run + offset as u64, Type::I64, word, None)?;
        }
        Ok(run)
    }

    /// Runs the groups of one launch. `prepare` tells the frame which one is next.
    fn run_groups(
        &mut self,
        machine: &mut Machine,
        number: usize,
        groups: u64,
        mut prepare: impl FnMut(&mut Frame, &mut Machine, u64),
    ) -> Outcome<()> {
        let is_first = !self.called.contains(&number);
        if groups == 0 || self.glimpse.is_some() && !is_first {
            return Ok(());
        }
        self.called.extend(is_first.then_some(number));
        let code = &self.setting.callables[number].code;
        let frame = self.frames[number].get_or_insert_with(|| Frame::new(code, machine));
        machine.memory.clock.join();
        let step = if self.glimpse.is_some() {
            (groups - 1).max(1)
        } else {
            1
        };
        for group in (0..groups).step_by(step as usize) {
            machine.memory.clock.start_group();
            prepare(frame, machine, group);
            let withheld = self
                .glimpse
                .map_or(0, |share| (machine.fuel - share).max(0));
            machine.fuel -= withheld;
            let outcome = frame.run(machine, code.threads, &mut Isolated);
            machine.fuel += withheld;
            if withheld == 0 || outcome != Err(Stop::Exhausted) {
                outcome?;
            }
        }
        machine.memory.clock.join();
        Ok(())
    }

    fn launch(&mut self, machine: &mut Machine, launch: u64) -> Outcome<()> {
        self.has_launched = true;
        let number = field(machine, launch, offset_of!(Launch, kernel))? as usize;
        let kernel = self
            .setting
            .callables
            .get(number)
            .ok_or(Stop::Fault("the plan launches no known kernel"))?;
        let [x, y, z] =
            [0, 8, 16].map(|axis| field(machine, launch, offset_of!(Launch, groups) + axis));
        let [x, y, z] = [x?, y?, z?];
        let words = field(machine, launch, offset_of!(Launch, arguments))?;
        // The first three parameters place the launch in a larger grid.
        let own = (0..kernel.code.inputs.len() - 3).map(|word| field(machine, words, 8 * word));
        let arguments = [vec![0; 3], own.collect::<Outcome<_>>()?].concat();
        let partition = field(
            machine,
            words,
            8 * (arguments.len() - 3 + kernel.arrays.len()),
        )?;
        let (partition, claims) = read_partition(machine, partition)?;
        let outcome = self.run_groups(
            machine,
            number,
            x.saturating_mul(y).saturating_mul(z),
            |frame, machine, group| {
                let place = [group % x, group / x % y, group / x / y];
                let axis = partition.axis as usize;
                let groups = place[axis]..place[axis] + 1;
                let points = partition.points_of(&groups, [x, y, z][axis]);
                let allowance = |claim: &Claim| Allowance {
                    array: kernel.arrays[claim.array as usize],
                    bytes: claim.bytes(&groups, &points),
                    may_write: claim.has(Claim::WRITES | Claim::RAISES),
                };
                machine.allowances = Some(claims.iter().map(allowance).collect());
                frame.pass(arguments.iter().copied());
                frame.place_in_grid(place);
            },
        );
        machine.allowances = None;
        outcome
    }

    /// The position of a set's task among the callables.
    fn task_of(&self, machine: &mut Machine, set: u64) -> Outcome<usize> {
        let task = field(machine, set, offset_of!(TaskSet, task))?;
        let number = self
            .setting
            .callables
            .iter()
            .position(|callable| callable.address == task);
        number.ok_or(Stop::Fault("the plan runs no known task"))
    }

    /// The tiles of each anti-diagonal count as simultaneous.
    fn wavefront(&mut self, machine: &mut Machine, set: u64, steps: u64) -> Outcome<()> {
        let number = self.task_of(machine, set)?;
        let words = field(machine, set, offset_of!(TaskSet, arguments))?;
        let items = field(machine, set, offset_of!(TaskSet, items))?;
        let strips = (items.checked_div(steps)).ok_or(Stop::Fault("a wavefront has no steps"))?;
        for diagonal in 0..(strips + steps).saturating_sub(1) {
            machine.spend(1)?;
            let first_strip = (diagonal + 1).saturating_sub(steps);
            let tiles = (diagonal + 1).min(strips) - first_strip;
            self.run_groups(machine, number, tiles, |frame, _, tile| {
                let strip = first_strip + tile;
                let item = strip * steps + diagonal - strip;
                frame.pass([words, item, item + 1, 0, 0])
            })?;
        }
        Ok(())
    }

    /// Independent items run alone and in pairs by turns, so that a task also steps from one to the next.
    fn parallel(&mut self, machine: &mut Machine, set: u64, is_ordered: bool) -> Outcome<()> {
        let number = self.task_of(machine, set)?;
        let words = field(machine, set, offset_of!(TaskSet, arguments))?;
        let items = field(machine, set, offset_of!(TaskSet, items))?;
        let scratch_bytes = field(machine, set, offset_of!(TaskSet, scratch_bytes))?;
        let scratch = if scratch_bytes == 0 {
            0
        } else {
            machine.memory.reserve(Owner::Thread, scratch_bytes)
        };
        let first = |chunk: u64| {
            if is_ordered {
                chunk * items
            } else {
                (chunk + chunk / 2).min(items)
            }
        };
        let chunks = if is_ordered {
            items.min(1)
        } else {
            items - items / 3
        };
        self.run_groups(machine, number, chunks, |frame, _, chunk| {
            frame.pass([words, first(chunk), first(chunk + 1), 0, scratch])
        })
    }
}

fn read_partition(machine: &mut Machine, record: u64) -> Outcome<(Partition, Vec<Claim>)> {
    let partition = Partition {
        axis: field(machine, record, offset_of!(Partition, axis))?,
        tiles: field(machine, record, offset_of!(Partition, tiles))?,
        row_tiles: field(machine, record, offset_of!(Partition, row_tiles))?,
        row_points: field(machine, record, offset_of!(Partition, row_points))?,
        points: field(machine, record, offset_of!(Partition, points))?,
        claims: std::ptr::null(),
        claim_count: field(machine, record, offset_of!(Partition, claim_count))?,
        is_serial: field(machine, record, offset_of!(Partition, is_serial))?,
    };
    let first = field(machine, record, offset_of!(Partition, claims))?;
    let read_claim = |number: u64| {
        let claim = first + number * size_of::<Claim>() as u64;
        let head = field(machine, claim, offset_of!(Claim, array))?;
        Ok(Claim {
            array: head as u32,
            flags: (head >> u32::BITS) as u32,
            start: field(machine, claim, offset_of!(Claim, start))?,
            stride: field(machine, claim, offset_of!(Claim, stride))? as i64,
            length: field(machine, claim, offset_of!(Claim, length))?,
        })
    };
    Ok((
        partition,
        (0..partition.claim_count)
            .map(read_claim)
            .collect::<Outcome<_>>()?,
    ))
}

fn copy(machine: &mut Machine, from: u64, bytes: u64, to: u64) -> Outcome<()> {
    let ty = if (from | to | bytes).is_multiple_of(8) {
        Type::I64
    } else {
        Type::I8
    };
    for offset in (0..bytes).step_by(ty.bytes() as usize) {
        machine.spend(20)?;
        let bits = machine.memory.load(from + offset, ty, None)?;
        machine.memory.store(to + offset, ty, bits, None)?;
    }
    Ok(())
}

impl Surroundings for Runtime<'_> {
    fn call(&mut self, machine: &mut Machine, arguments: &[u64]) -> Outcome<u64> {
        let is = |service: usize| arguments[0] == service as u64;
        match arguments[2..] {
            [bytes] if is(offset_of!(Services, temporary)) => {
                return Ok(machine.memory.reserve(Owner::Run, bytes));
            }
            [_, 0] if is(offset_of!(Services, choose)) => {}
            [_, count] if is(offset_of!(Services, choose)) => {
                self.variants = self.variants.max(count);
                return Ok(self.setting.variant % count.max(1));
            }
            // The last row is a slice of its own, so that one starts elsewhere than at 0.
            [rows_left] if is(offset_of!(Services, next_slice)) => {
                return Ok(rows_left.saturating_sub(1).max(1));
            }
            [launch] if is(offset_of!(Services, launch)) => self.launch(machine, launch)?,
            [set] if is(offset_of!(Services, parallel)) => self.parallel(machine, set, false)?,
            [set, steps, _] if is(offset_of!(Services, wavefront)) => {
                self.wavefront(machine, set, steps)?
            }
            [sweep] if is(offset_of!(Services, defer)) => {
                let is_ordered = field(machine, sweep, offset_of!(Sweep, is_ordered))? != 0;
                self.parallel(machine, sweep + offset_of!(Sweep, tasks) as u64, is_ordered)?;
            }
            [address, bytes, to] if is(offset_of!(Services, read)) => {
                copy(machine, address, bytes, to)?
            }
            [address, bytes, from] if is(offset_of!(Services, write)) => {
                copy(machine, from, bytes, address)?
            }
            _ if is(offset_of!(Services, settle)) || is(offset_of!(Services, release)) => {}
            _ if is(offset_of!(Services, guard_failed)) => {
                return Err(Stop::Void("the plan refuses the sample"));
            }
            _ => {
                return Err(Stop::Void(
                    "the plan asks for a service that the check does not know",
                ));
            }
        }
        Ok(1)
    }
}
