//! An interpreter of the IR. All threads of a group run in lock step, as columns of words.

pub mod arithmetic;
pub mod code;
pub mod memory;
mod races;

use std::ops::Range;

use gridlift_ir::{Callee, Type};

use crate::{Outcome, Stop, mix};
use code::{Access, Code, Instruction, Repeat, Slot, Verb};
use memory::{Memory, Owner};

/// The costs, in units of about a nanosecond, of an instruction, and of one thread's access.
const INSTRUCTION_COST: i64 = 7;
const ACCESS_COST: i64 = 7;

/// What code can call besides the maths library.
pub trait Surroundings {
    /// Calls the function that the first argument points to.
    fn call(&mut self, machine: &mut Machine, arguments: &[u64]) -> Outcome<u64>;
}

/// The surroundings of code that calls nothing.
pub struct Isolated;

impl Surroundings for Isolated {
    fn call(&mut self, _: &mut Machine, _: &[u64]) -> Outcome<u64> {
        Err(Stop::Void("a step calls through a pointer"))
    }
}

/// A contribution to a fold.
pub struct Contribution {
    pub thread: u32,
    pub fold: usize,
    pub operands: Vec<u64>,
}

/// The state of one run.
pub struct Machine {
    pub memory: Memory,
    /// What is left of the budget.
    pub fuel: i64,
    pub contributions: Vec<Contribution>,
    /// It runs a schedule, in which every update is atomic, and whose private arrays a sample may overrun.
    pub is_schedule: bool,
    /// While a group of a launch runs, all that the plan has said it may touch of its arrays.
    pub allowances: Option<Vec<Allowance>>,
    errno: u64,
}

/// Bytes of an array that a group may touch.
pub struct Allowance {
    pub array: u32,
    pub bytes: Range<u64>,
    pub may_write: bool,
}

/// Code, with the words of its values.
pub struct Frame<'a> {
    pub code: &'a Code,
    words: Vec<u64>,
    threads: Vec<u32>,
}

impl<'a> Frame<'a> {
    pub fn new(code: &'a Code, machine: &mut Machine) -> Self {
        let mut words = vec![0; code.words];
        machine.fuel -= 2 * code.words as i64;
        code.constants
            .iter()
            .for_each(|&(slot, bits)| words[slot.range()].fill(bits));
        for &(slot, bytes, memory) in &code.reserved {
            let owner = if memory == gridlift_ir::Memory::Shared {
                Owner::Group
            } else {
                Owner::Thread
            };
            if machine.is_schedule {
                words[slot.range()].fill_with(|| machine.memory.reserve(owner, bytes));
                continue;
            }
            let stride = bytes.next_multiple_of(8);
            let start = machine.memory.reserve(owner, stride * slot.width as u64);
            (0..)
                .zip(&mut words[slot.range()])
                .for_each(|(thread, word)| *word = start + thread * stride);
        }
        Self {
            code,
            words,
            threads: (0..code.threads as u32).collect(),
        }
    }

    /// The words of one input.
    pub fn input(&mut self, position: usize) -> &mut [u64] {
        &mut self.words[self.code.inputs[position].range()]
    }

    /// Sets the first inputs.
    pub fn pass(&mut self, inputs: impl IntoIterator<Item = u64>) {
        self.code
            .inputs
            .iter()
            .zip(inputs)
            .for_each(|(slot, bits)| self.words[slot.at] = bits);
    }

    pub fn place_in_grid(&mut self, place: [u64; 3]) {
        self.code
            .group
            .iter()
            .zip(place)
            .for_each(|(slot, index)| self.words[slot.at] = index);
    }

    pub fn outputs(&self) -> Vec<u64> {
        self.code
            .outputs
            .iter()
            .map(|slot| self.words[slot.at])
            .collect()
    }

    /// Runs the code on its first threads.
    pub fn run(
        &mut self,
        machine: &mut Machine,
        threads: usize,
        surroundings: &mut dyn Surroundings,
    ) -> Outcome<()> {
        let words = &mut self.words[..];
        let spare = Vec::new();
        Activation {
            machine,
            words,
            threads: self.code.threads,
            spare,
            surroundings,
        }
        .block(&self.code.body, &self.threads[..threads])
    }
}

impl Machine {
    pub fn new(mut memory: Memory, fuel: i64) -> Self {
        let errno = memory.reserve(Owner::Thread, 4);
        Self {
            memory,
            fuel,
            contributions: Vec::new(),
            is_schedule: false,
            allowances: None,
            errno,
        }
    }

    pub fn spend(&mut self, cost: i64) -> Outcome<()> {
        self.fuel -= cost + std::mem::take(&mut self.memory.debt);
        if self.fuel < 0 || self.memory.clock.is_late() {
            Err(Stop::Exhausted)
        } else {
            Ok(())
        }
    }

    /// Runs code for one thread, and returns its outputs.
    pub fn evaluate(
        &mut self,
        code: &Code,
        inputs: &[u64],
        surroundings: &mut dyn Surroundings,
    ) -> Outcome<Vec<u64>> {
        let mut frame = Frame::new(code, self);
        frame.pass(inputs.iter().copied());
        frame.run(self, 1, surroundings).map(|()| frame.outputs())
    }
}

struct Activation<'a> {
    machine: &'a mut Machine,
    words: &'a mut [u64],
    threads: usize,
    /// Holds carried values while they change places.
    spare: Vec<u64>,
    surroundings: &'a mut dyn Surroundings,
}

impl Activation<'_> {
    fn block(&mut self, block: &[Instruction], active: &[u32]) -> Outcome<()> {
        self.machine
            .spend(INSTRUCTION_COST * (block.len() as i64 + 1))?;
        for instruction in block {
            match instruction {
                Instruction::Compute {
                    operation,
                    to,
                    operands,
                } => {
                    let (earlier, own) = self.words.split_at_mut(to.at);
                    let [a, b, c] = operands;
                    operation.apply(
                        &mut own[..to.width],
                        [
                            &earlier[a.range()],
                            &earlier[b.range()],
                            &earlier[c.range()],
                        ],
                    );
                    self.machine.fuel -= to.width as i64;
                }
                Instruction::Access(access) => self.access(access, active)?,
                Instruction::Accumulate { fold, operands } => {
                    self.machine.spend(4 * ACCESS_COST * active.len() as i64)?;
                    for &thread in active {
                        let operands = self.of_thread(operands, thread);
                        self.machine.contributions.push(Contribution {
                            thread,
                            fold: *fold,
                            operands,
                        });
                    }
                }
                Instruction::Call {
                    callee,
                    arguments,
                    results,
                } => self.call(callee, arguments, results, active)?,
                Instruction::When {
                    guard,
                    body,
                    defined,
                } => self.when(*guard, body, defined, active)?,
                Instruction::Repeat(repeat) => self.repeat(repeat, active)?,
                Instruction::Barrier if active.len() < self.threads => {
                    return Err(Stop::Fault("only some threads of a group reach a barrier"));
                }
                Instruction::Barrier => self.machine.memory.clock.pass_barrier(),
                Instruction::Unknown(why) => return Err(Stop::Void(why)),
            }
        }
        Ok(())
    }

    fn of_thread(&self, slots: &[Slot], thread: u32) -> Vec<u64> {
        slots
            .iter()
            .map(|slot| self.words[slot.of(thread as usize)])
            .collect()
    }

    fn when(
        &mut self,
        guard: Slot,
        body: &[Instruction],
        defined: &[Slot],
        active: &[u32],
    ) -> Outcome<()> {
        let some: Vec<_>;
        let active = if guard.width == 1 {
            if self.words[guard.at] == 0 {
                &[]
            } else {
                active
            }
        } else {
            self.machine.fuel -= 2 * active.len() as i64;
            some = active
                .iter()
                .copied()
                .filter(|&thread| self.words[guard.at + thread as usize] != 0)
                .collect();
            &some
        };
        if active.len() < self.threads {
            for slot in defined.iter() {
                self.words[slot.range()].fill(0);
            }
            self.machine.fuel -= (defined.len() * (2 + self.threads / 4)) as i64;
        }
        if active.is_empty() {
            Ok(())
        } else {
            self.block(body, active)
        }
    }

    fn repeat(&mut self, repeat: &Repeat, active: &[u32]) -> Outcome<()> {
        for carried in &repeat.carried {
            (0..carried.current.width).for_each(|lane| {
                self.words[carried.current.at + lane] = self.words[carried.initial.of(lane)]
            });
        }
        let mut active = std::borrow::Cow::Borrowed(active);
        let mut goes_on = Some(repeat.guard);
        for counter in 0.. {
            let runs = |&thread: &u32| {
                goes_on.is_none_or(|slot| self.words[slot.of(thread as usize)] != 0)
                    && repeat
                        .limit
                        .is_none_or(|limit| counter < self.words[limit.of(thread as usize)] as i64)
            };
            let is_uniform = goes_on
                .into_iter()
                .chain(repeat.limit)
                .all(|slot| slot.width == 1);
            if !is_uniform && !active.iter().all(runs) {
                active.to_mut().retain(runs);
            }
            if !active.first().is_some_and(runs) {
                break;
            }
            self.machine.fuel -= if is_uniform {
                INSTRUCTION_COST
            } else {
                2 * active.len() as i64
            };
            self.words[repeat.counter.at] = counter as u64;
            self.block(&repeat.body, &active)?;
            goes_on = repeat.again;
            self.carry(repeat, &active);
        }
        Ok(())
    }

    fn carry(&mut self, repeat: &Repeat, active: &[u32]) {
        self.spare.clear();
        repeat.carried.iter().for_each(|carried| {
            self.spare
                .extend_from_slice(&self.words[carried.next.range()])
        });
        self.machine.fuel -=
            INSTRUCTION_COST * repeat.carried.len() as i64 + self.spare.len() as i64 / 2;
        let mut rest = &self.spare[..];
        for carried in &repeat.carried {
            let current = &mut self.words[carried.current.range()];
            let next = &rest[..carried.current.width];
            rest = &rest[carried.current.width..];
            if active.len() == self.threads {
                current.copy_from_slice(next);
            } else {
                for &thread in active.iter() {
                    current[thread as usize] = next[thread as usize];
                }
            }
        }
    }

    fn access(&mut self, access: &Access, active: &[u32]) -> Outcome<()> {
        self.keep_to_allowances(access, active)?;
        // With the type known, most tests in an access fall away.
        match access.ty.with_lanes(1) {
            Type::F64 => self.access_as(Type::F64, access, active),
            Type::F32 => self.access_as(Type::F32, access, active),
            Type::I32 => self.access_as(Type::I32, access, active),
            other => self.access_as(other, access, active),
        }
    }

    fn keep_to_allowances(&self, access: &Access, active: &[u32]) -> Outcome<()> {
        let (Some(all), gridlift_ir::Memory::Array(array)) =
            (&self.machine.allowances, access.memory)
        else {
            return Ok(());
        };
        let writes = !matches!(access.verb, Verb::Load);
        // Neighbouring threads mostly use the same one.
        let mut latest = 0..0;
        for &thread in active {
            let first = self.words[access.address.of(thread as usize)];
            let holds = |bytes: &Range<u64>| {
                bytes.start <= first && first.saturating_add(access.ty.bytes() as u64) <= bytes.end
            };
            if !holds(&latest) {
                let found = all.iter().find(|own| {
                    own.array == array && (own.may_write || !writes) && holds(&own.bytes)
                });
                latest = found
                    .ok_or(Stop::Fault(
                        "a group touches memory that its launch does not claim for it",
                    ))?
                    .bytes
                    .clone();
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn access_as(&mut self, ty: Type, access: &Access, active: &[u32]) -> Outcome<()> {
        let &Access {
            verb,
            value,
            address,
            mask,
            ..
        } = access;
        let stride = self.words[access.stride.at];
        let is_vector = access.ty.is_vector();
        let count = if is_vector {
            access.ty.lanes.into()
        } else {
            active.len()
        };
        let Machine {
            memory,
            fuel,
            is_schedule,
            ..
        } = &mut *self.machine;
        *fuel -= ACCESS_COST * count as i64;
        let place = |index: usize| {
            if is_vector {
                (index, 0)
            } else {
                (active[index] as usize, active[index])
            }
        };
        for (lane, thread) in (0..count).map(place) {
            let at = self.words[address.of(lane)].wrapping_add(stride.wrapping_mul(lane as u64));
            let is_masked = mask.is_some_and(|mask| self.words[mask.of(lane)] == 0);
            let own = &mut self.words[value.of(lane)];
            match verb {
                Verb::Load if is_masked => *own = 0,
                _ if is_masked => {}
                Verb::Load => *own = memory.load(at, ty, Some(thread))?,
                Verb::Store => memory.store(at, ty, *own, Some(thread))?,
                Verb::Exchange { result } => {
                    let previous = memory.load(at, ty, None)?;
                    memory.store(at, ty, *own, None)?;
                    self.words[result.of(lane)] = previous;
                }
                Verb::Update {
                    operation,
                    is_atomic,
                } => {
                    update(
                        memory,
                        at,
                        operation,
                        *own,
                        (!is_atomic && !*is_schedule).then_some(thread),
                    )?;
                }
            }
        }
        Ok(())
    }

    fn call(
        &mut self,
        callee: &Callee,
        arguments: &[Slot],
        results: &[(Slot, Type)],
        active: &[u32],
    ) -> Outcome<()> {
        self.machine.spend(4 * ACCESS_COST * active.len() as i64)?;
        for &thread in active {
            let arguments = self.of_thread(arguments, thread);
            let result = match callee {
                // Any function does, and this one never fails.
                Callee::Maths(_) | Callee::MathsWithErrno(_) => {
                    let hash = arguments
                        .iter()
                        .fold(1, |hash, argument| mix(hash ^ argument));
                    results
                        .first()
                        .map_or(0, |result| arithmetic::ordinary(result.1, hash))
                }
                Callee::Named(name) if &**name == "__errno_location" => self.machine.errno,
                Callee::Named(name) if name.starts_with("llvm.prefetch") => 0,
                Callee::FreeRegisters => 0,
                Callee::Pointer => self.surroundings.call(self.machine, &arguments)?,
                _ => {
                    return Err(Stop::Void(
                        "it calls a function that the check does not know",
                    ));
                }
            };
            for (position, &(slot, ty)) in results.iter().enumerate() {
                self.words[slot.of(thread as usize)] = if position == 0 {
                    result & arithmetic::all_ones(ty)
                } else {
                    0
                };
            }
        }
        Ok(())
    }
}

#[inline(never)]
fn update(
    memory: &mut Memory,
    at: u64,
    operation: arithmetic::Operation,
    value: u64,
    thread: Option<u32>,
) -> Outcome<()> {
    let ty = operation.to.with_lanes(1);
    let old = memory.load(at, ty, thread)?;
    memory.debt += 2 * ACCESS_COST;
    memory.store(at, ty, operation.of_words(old, value), thread)
}
