//! Values for a nest's inputs, under which its checks hold and its kernels have points.
//!
//! Nothing says which integer is a size, an offset or a stride. A search gives each input a role, and a role gives a
//! value at every size.

use std::collections::BTreeSet;

use gridlift_ir::{Scalar, Value};
use gridlift_poly::{Analysis, Dimension, Step};

use crate::expectation::results_of_inspector;
use crate::interpreter::arithmetic::{all_ones, real_bits};
use crate::interpreter::code::Code;
use crate::interpreter::memory::object;
use crate::interpreter::{Frame, Isolated, Machine};
use crate::{Outcome, Stop};

/// The sizes at which roles are tried. The second is for nests whose arrays are small.
const TRIAL_SIZES: [u64; 2] = [37, 5];
const PASSES: usize = 2;
/// An end pointer is this many bytes past its start for each unit of size, which most elements divide.
const END_BYTES: u64 = 24;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The size, plus a little, so that no two sides are equal.
    Size(u64),
    Constant(u64),
    /// A number of time steps.
    Rounds,
    RowLength,
    PlaneSize,
    /// The start of the object with this number.
    Start(u64),
    End(u64),
}

impl Role {
    fn at(self, size: u64) -> u64 {
        match self {
            Self::Size(extra) => size + extra,
            Self::Constant(bits) => bits,
            Self::Rounds => (3 + size / 24).min(17),
            Self::RowLength => 2 * size + 7,
            Self::PlaneSize => (2 * size + 7) * (size + 5),
            Self::Start(number) => object(number),
            Self::End(number) => object(number) + END_BYTES * size,
        }
    }
}

/// A role for each input.
pub struct Cast<'a> {
    inputs: &'a [Value],
    roles: Vec<Role>,
}

/// What the search looks at.
#[derive(Default)]
struct Goals {
    checks: Vec<Value>,
    sides: Vec<Value>,
    rounds: Vec<Dimension>,
    runs: Vec<Value>,
}

impl Goals {
    fn add(&mut self, analysis: &Analysis) {
        self.checks
            .extend(analysis.checks.iter().map(|check| check.condition));
        self.add_steps(&analysis.steps);
        // A side that an inspector finds depends on the data, and not on the inputs that are chosen here.
        let inspected = results_of_inspector(analysis);
        self.sides
            .retain(|side| !side.uses_any(|used| inspected.contains(used)));
        match &analysis.inspector {
            Some(inspector) => self.add(inspector),
            None => self
                .runs
                .extend(analysis.footprints.iter().map(|footprint| footprint.run)),
        }
    }

    fn add_steps(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Serial(_) => {}
                Step::Parallel(kernel) | Step::Wavefront(kernel) => self
                    .sides
                    .extend(kernel.dimensions.iter().map(|own| own.count)),
                Step::Repeat(rounds, inner) => {
                    self.rounds.push(*rounds);
                    self.add_steps(inner);
                }
            }
        }
    }

    fn values(&self) -> Vec<Value> {
        let rounds: Vec<_> = self.rounds.iter().map(|rounds| rounds.count).collect();
        [&self.checks[..], &self.sides, &rounds, &self.runs].concat()
    }

    /// The checks that fail, and how far the nest is from having a fair amount of work.
    fn shortfall(&self, words: &[u64], size: u64) -> (usize, usize) {
        let (checks, rest) = words.split_at(self.checks.len());
        let (counts, runs) = rest.split_at(self.sides.len() + self.rounds.len());
        let of_count = |&count: &u64| match count {
            0 => 2,
            1 => 1,
            _ => 3 * usize::from(count >> 16 > size),
        };
        let of_run = |&run: &u64| usize::from(run == 0 || run >> 32 > 0);
        (
            checks.iter().filter(|&&holds| holds == 0).count(),
            counts
                .iter()
                .map(of_count)
                .chain(runs.iter().map(of_run))
                .sum(),
        )
    }
}

impl<'a> Cast<'a> {
    pub fn search(
        analysis: &Analysis,
        inputs: &'a [Value],
        machine: &mut Machine,
    ) -> Outcome<Self> {
        let mut goals = Goals::default();
        goals.add(analysis);
        let values = goals.values();
        let relevant: BTreeSet<_> = values
            .iter()
            .flat_map(|value| value.variables().to_vec())
            .collect();
        // The indices of repetitions stay at 0.
        let indices: Vec<_> = goals.rounds.iter().map(|rounds| rounds.index).collect();
        let code = Code::serial(&[inputs, &indices].concat(), &[], &values);
        let mut frame = Frame::new(&code, machine);
        for size in TRIAL_SIZES {
            let mut shortfall = |cast: &Self| {
                frame.pass(cast.at(size));
                frame
                    .run(machine, 1, &mut Isolated)
                    .map(|()| goals.shortfall(&frame.outputs(), size))
            };
            let mut cast = Self::first_guess(inputs, &goals);
            let mut least = shortfall(&cast)?;
            for position in (0..PASSES)
                .flat_map(|_| 0..inputs.len())
                .filter(|&position| relevant.contains(&inputs[position]))
            {
                for role in if least == (0, 0) {
                    Vec::new()
                } else {
                    cast.alternatives(position)
                } {
                    let before = std::mem::replace(&mut cast.roles[position], role);
                    match shortfall(&cast)? {
                        found if found < least => least = found,
                        _ => cast.roles[position] = before,
                    }
                }
            }
            if least.0 == 0 {
                return Ok(cast);
            }
        }
        Err(Stop::Void("no sample passes the guard"))
    }

    fn first_guess(inputs: &'a [Value], goals: &Goals) -> Self {
        let guess = |(position, &input): (u64, &Value)| {
            let is_side = goals.sides.iter().any(|count| count.uses(input));
            match input.ty().scalar {
                Scalar::Ptr => Role::Start(position),
                Scalar::Bool => Role::Constant(1),
                Scalar::F32 | Scalar::F64 => {
                    Role::Constant(real_bits(input.ty(), 0.7 + position as f64 / 41.0))
                }
                _ if is_side => Role::Size(position % 3),
                _ if goals.rounds.iter().any(|rounds| rounds.count.uses(input)) => Role::Rounds,
                _ => Role::Size(3),
            }
        };
        Self {
            inputs,
            roles: (0..).zip(inputs).map(guess).collect(),
        }
    }

    fn alternatives(&self, position: usize) -> Vec<Role> {
        let others = self
            .roles
            .iter()
            .filter(|&&role| role != self.roles[position]);
        match self.inputs[position].ty() {
            ty if ty.scalar == Scalar::Ptr => others
                .filter_map(|&role| {
                    if let Role::Start(number) = role {
                        Some(Role::End(number))
                    } else {
                        None
                    }
                })
                .collect(),
            ty if ty.is_integer() => {
                let small = [1, 0, 2].map(Role::Constant);
                [
                    &[Role::Size(0), Role::Size(3), Role::RowLength][..],
                    &small,
                    &[Role::PlaneSize],
                ]
                .concat()
            }
            ty if ty.is_float() => Vec::new(),
            _ => vec![Role::Constant(0)],
        }
    }

    /// The bits of each input.
    pub fn at(&self, size: u64) -> Vec<u64> {
        self.inputs
            .iter()
            .zip(&self.roles)
            .map(|(input, role)| role.at(size) & all_ones(input.ty()))
            .collect()
    }
}
