//! What a nest must do on one sample, and the comparison of a run with that.

use std::collections::BTreeSet;
use std::ops::Range;

use gridlift_ir::{FloatOrder, Kind, Law, Op, Scalar, Type, Value, free_variables, walk};
use gridlift_poly::{Analysis, Step};

use crate::footprints::{self, Areas};
use crate::interpreter::arithmetic::real;
use crate::interpreter::code::Code;
use crate::interpreter::memory::{Contents, Memory, Owner, Word, bits_of, is_same_object};
use crate::interpreter::{Isolated, Machine};
use crate::reference::Reference;
use crate::{Outcome, Stop};

/// The relative difference that another order of a sum explains.
const TOLERANCE: f64 = 1e-3;
/// The cost of looking up one word in the footprints, or in another run.
const WORD_COST: i64 = 20;

/// A nest, ready to run as its steps say.
pub struct Specification<'a> {
    analysis: &'a Analysis,
    inputs: Vec<Value>,
    inspector: Option<Box<Specification<'a>>>,
    checks: Code,
    /// From here on, the code also takes the inspector's results.
    inspected_checks: Code,
    footprints: Code,
    scratch_bytes: Code,
    reference: Reference<'a>,
}

/// Inputs that pass the guard.
pub struct Sample {
    /// With the inspector's results.
    pub inputs: Vec<u64>,
    pub contents: Contents,
    areas: Areas,
    /// What may be read whether or not the nest does.
    readable: Vec<Range<u64>>,
    /// What the steps leave, unless they are too long to run.
    pub expected: Option<Effects>,
}

pub struct Effects {
    pub memory: Memory,
    pub folded: Vec<u64>,
}

pub fn results_of_inspector(analysis: &Analysis) -> Vec<Value> {
    analysis
        .inspector
        .iter()
        .flat_map(|inspector| &inspector.nest.folds)
        .flat_map(|fold| fold.results.clone())
        .collect()
}

/// The variables that a nest or its inspectors take from outside. The results of preloads are among them.
pub fn inputs_of(analysis: &Analysis) -> BTreeSet<Value> {
    fn of_step(step: &Step) -> BTreeSet<Value> {
        let (mut found, dimensions) = match step {
            Step::Serial(body) => (free_variables(body), &[][..]),
            Step::Parallel(kernel) | Step::Wavefront(kernel) => {
                (free_variables(&kernel.body), &kernel.dimensions[..])
            }
            Step::Repeat(rounds, steps) => (
                steps.iter().flat_map(of_step).collect(),
                std::slice::from_ref(rounds),
            ),
        };
        for dimension in dimensions.iter() {
            found.extend(dimension.count.variables().iter());
        }
        for dimension in dimensions.iter() {
            found.remove(&dimension.index);
        }
        found
    }
    let mut values = footprints::values(&analysis.footprints);
    values.extend(
        analysis
            .checks
            .iter()
            .chain(&analysis.inspected_checks)
            .map(|check| check.condition),
    );
    values.extend(
        analysis
            .nest
            .scratch
            .iter()
            .flat_map(|&(address, bytes)| [address, bytes]),
    );
    values.extend(analysis.nest.folds.iter().flat_map(|fold| &fold.initial));
    let mut found: BTreeSet<_> = values
        .iter()
        .flat_map(|value| value.variables().to_vec())
        .collect();
    found.extend(
        analysis
            .steps
            .iter()
            .flat_map(of_step)
            .chain(analysis.inspector.iter().flat_map(|own| inputs_of(own))),
    );
    for result in results_of_inspector(analysis).iter() {
        found.remove(result);
    }
    found
}

/// Whether the user lets the nest's floating-point operations be regrouped.
fn may_round_differently(analysis: &Analysis) -> bool {
    let is_rounded = |op: Op| matches!(op, Op::FAdd(_) | Op::FMul(_));
    let mut may = analysis
        .nest
        .folds
        .iter()
        .any(|fold| matches!(fold.law, Law::Operation(op) if is_rounded(op)));
    let mut pending = Vec::new();
    let mut seen = BTreeSet::new();
    Step::for_each_block(&analysis.steps, &mut |block| {
        walk(block, &mut |stmt| {
            may |= matches!(stmt.kind, Kind::Update { op, .. } if is_rounded(op));
            pending.extend(stmt.operands().into_iter().chain(stmt.trailing_operands()));
        });
    });
    while let Some(value) = pending.pop() {
        let Some((op, operands)) = value.operation().filter(|_| seen.insert(value)) else {
            continue;
        };
        may |= matches!(op, Op::FAdd(order) | Op::FSub(order) | Op::FMul(order) | Op::Fma(order) if order == FloatOrder::Free);
        pending.extend(operands.iter());
    }
    may
}

impl<'a> Specification<'a> {
    pub fn of(analysis: &'a Analysis, outer: &[Value]) -> Self {
        let inputs = [outer, &results_of_inspector(analysis)].concat();
        // Random tables always leave gaps, and all of a sample's memory can be read.
        let conditions = |checks: &[gridlift_poly::Check]| {
            checks
                .iter()
                .filter(|check| check.otherwise != gridlift_poly::GAP_BETWEEN_ROWS)
                .map(|check| check.condition)
                .collect::<Vec<_>>()
        };
        let scratch_bytes: Vec<_> = analysis
            .nest
            .scratch
            .iter()
            .map(|scratch| scratch.1)
            .collect();
        Self {
            analysis,
            inspector: analysis
                .inspector
                .as_ref()
                .map(|inspector| Box::new(Self::of(inspector, outer))),
            checks: Code::serial(outer, &[], &conditions(&analysis.checks)),
            inspected_checks: Code::serial(&inputs, &[], &conditions(&analysis.inspected_checks)),
            footprints: Code::serial(&inputs, &[], &footprints::values(&analysis.footprints)),
            scratch_bytes: Code::serial(&inputs, &[], &scratch_bytes),
            reference: Reference::of(analysis, &inputs),
            inputs,
        }
    }

    /// The variables that [`Sample::inputs`] gives values for.
    pub fn inputs(&self) -> &[Value] {
        &self.inputs
    }

    /// Runs the guard and the steps, and checks the footprints against what they touch.
    pub fn sample(&self, inputs: Vec<u64>, contents: Contents, fuel: &mut i64) -> Outcome<Sample> {
        let mut machine = Machine::new(Memory::new(contents), *fuel);
        let outcome = self.sample_on(&mut machine, inputs);
        *fuel = machine.fuel;
        outcome
    }

    fn sample_on(&self, machine: &mut Machine, mut inputs: Vec<u64>) -> Outcome<Sample> {
        let require = |machine: &mut Machine, checks: &Code, inputs: &[u64]| {
            let holds = machine
                .evaluate(checks, inputs, &mut Isolated)?
                .iter()
                .all(|&holds| holds != 0);
            if holds {
                Ok(())
            } else {
                Err(Stop::Void("no sample passes the guard"))
            }
        };
        require(machine, &self.checks, &inputs)?;
        if let Some(inspector) = &self.inspector {
            let found = inspector.sample(
                inputs.clone(),
                std::mem::take(&mut machine.memory.contents),
                &mut machine.fuel,
            )?;
            inputs.extend(found.expected.ok_or(Stop::Exhausted)?.folded);
            machine.memory.contents = found.contents;
        }
        require(machine, &self.inspected_checks, &inputs)?;
        let scratch_bytes = machine.evaluate(&self.scratch_bytes, &inputs, &mut Isolated)?;
        for (scratch, bytes) in self.analysis.nest.scratch.iter().zip(scratch_bytes) {
            let position = self
                .inputs
                .iter()
                .position(|&input| input == scratch.0)
                .unwrap_or_default();
            inputs[position] = machine.memory.reserve(Owner::Run, bytes);
        }
        let words = machine.evaluate(&self.footprints, &inputs, &mut Isolated)?;
        let areas = Areas::of(&self.analysis.footprints, &words, machine)?;
        let folded = match self.reference.run(machine, &inputs) {
            Err(Stop::Exhausted) => None,
            outcome => Some(outcome?),
        };
        let mut memory = std::mem::take(&mut machine.memory);
        machine.fuel -= 2 * WORD_COST * memory.touched().count() as i64;
        let facts: Vec<_> = self
            .inputs
            .iter()
            .map(|&input| self.analysis.nest.facts.of(input))
            .zip(inputs.clone())
            .collect();
        for (start, bytes) in facts
            .iter()
            .filter_map(|(facts, start)| Some((*start, facts.object_bytes? as u64)))
        {
            let is_outside = |word: u64, bytes_used: u8| {
                word < start || word + u64::from(bytes_used.ilog2()) >= start + bytes
            };
            if memory.touched().any(|(at, word)| {
                is_same_object(at, start) && is_outside(at, word.fetched | word.written)
            }) {
                return Err(Stop::Void("the sample leaves an array of fixed size"));
            }
        }
        folded.iter().try_for_each(|_| areas.describe(&memory))?;
        let readable = facts
            .iter()
            .map(|(facts, start)| *start..start.saturating_add(facts.readable_bytes as u64))
            .collect();
        let contents = std::mem::take(&mut memory.contents);
        Ok(Sample {
            inputs,
            contents,
            areas,
            readable,
            expected: folded.map(|folded| Effects { memory, folded }),
        })
    }

    /// Compares a run that has finished with the steps.
    pub fn compare(&self, sample: &mut Sample, found: &Effects, fuel: &mut i64) -> Outcome<()> {
        let Some(expected) = &sample.expected else {
            return Ok(());
        };
        let differs = |ty: Type, bits: [u64; 2], fault: &'static str| {
            let [a, b] = bits.map(|bits| real(ty, bits));
            match (bits[0] == bits[1], ty.is_float()) {
                (true, _) => Ok(()),
                (false, true) if (a - b).abs() <= TOLERANCE * a.abs().max(1.0) => {
                    Err((fault, true))
                }
                _ => Err((fault, false)),
            }
        };
        let mut differences = Vec::new();
        let results = self
            .analysis
            .nest
            .folds
            .iter()
            .flat_map(|fold| &fold.results);
        for ((result, &wanted), &got) in results.zip(&expected.folded).zip(&found.folded) {
            differences.extend(
                differs(result.ty(), [wanted, got], "a reduction has a wrong result").err(),
            );
        }
        let extra = found.memory.touched().filter(|&(address, word)| {
            word.written != 0 && expected.memory.word(address).written == 0
        });
        for (address, _) in expected
            .memory
            .touched()
            .filter(|(_, word)| word.written != 0)
            .chain(extra)
        {
            *fuel -= WORD_COST;
            let words = [&expected.memory, &found.memory].map(|memory| memory.word(address));
            let bytes = words[0].written | words[1].written;
            let last = |word: Word| match bytes & !word.written {
                0 => word.bits & bits_of(bytes),
                kept => {
                    word.bits & bits_of(word.written)
                        | sample.contents.fetch(address, Type::F64, kept) & bits_of(kept)
                }
            };
            let [wanted, got] = words.map(last);
            let fault = match words.map(|word| word.written) {
                [wanted, got] if wanted & !got != 0 => "an element is left unwritten",
                [wanted, got] if got & !wanted != 0 => "an element is written that should not be",
                _ => "an element gets a wrong value",
            };
            let ty = Type {
                scalar: words[0].stored.unwrap_or(Scalar::I64),
                lanes: 1,
            };
            let halves: &[u32] = if ty == Type::F32 { &[0, 32] } else { &[0] };
            let part = |bits: u64, shift: u32| {
                if ty == Type::F32 {
                    bits >> shift & 0xffff_ffff
                } else {
                    bits
                }
            };
            differences.extend(halves.iter().filter_map(|&shift| {
                differs(ty, [part(wanted, shift), part(got, shift)], fault).err()
            }));
        }
        match differences.first() {
            None => Ok(()),
            Some(&(fault, _)) if !may_round_differently(self.analysis) => Err(Stop::Fault(fault)),
            Some(_) if differences.iter().all(|&(_, is_close)| is_close) => Ok(()),
            Some(_) => Err(Stop::Void(
                "another order of a sum may explain a difference",
            )),
        }
    }
}

impl Sample {
    /// Checks that a run, finished or not, has touched nothing that may not be the program's. A device holds each array
    /// from end to end, so a kernel may also read the gaps between its footprints.
    pub fn confine(&self, memory: &Memory, has_kernels: bool, fuel: &mut i64) -> Outcome<()> {
        for (address, word) in memory.touched() {
            *fuel -= WORD_COST;
            let usual = self
                .expected
                .as_ref()
                .map_or(Word::default(), |expected| expected.memory.word(address));
            let bytes = (word.fetched | word.written) & !(usual.fetched | usual.written);
            let is_readable = || {
                self.readable
                    .iter()
                    .any(|range| range.contains(&(address + u64::from(bytes.ilog2()))))
                    || has_kernels && self.areas.span(address, bytes)
            };
            if !self.areas.include(address, bytes) && (word.written & bytes != 0 || !is_readable())
            {
                return Err(Stop::Fault("an access lies outside the footprints"));
            }
        }
        Ok(())
    }
}
