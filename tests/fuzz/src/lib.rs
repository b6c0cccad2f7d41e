//! Generates loop nests, compares Gridlift's build with clang's bit for bit, and shrinks what differs to a test.

mod branchy;
mod checked;
mod families;
mod footprint;
mod generate;
mod idle;
mod line_buffers;
mod nest;
mod outer;
mod print;
mod scatters;
mod shrink;
mod solvers;
mod steps;
mod trial;

use std::ops::Range;
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result};

use crate::nest::Nest;
use crate::trial::{Setting, Trial};

/// Nests share a program, because starting the compilers and the device costs more than one nest does.
const NESTS_PER_PROGRAM: u64 = 16;
/// Three threads divide few sizes evenly.
const THREADS: u64 = 3;
const DEVICES: [&str; 2] = ["cpu", "opencl"];

/// What a series of seeds came to.
#[derive(Debug, Default)]
pub struct Findings {
    /// The nests tried.
    pub nests: u64,
    /// Those that ran in parallel on both devices.
    pub lifted: u64,
    /// The loops tried for the path of outer loops.
    pub outer_loops: u64,
    /// Those of which some call ran on several threads.
    pub shared: u64,
    /// Those of which some call ran in the lanes of vectors.
    pub in_lanes: u64,
    /// All that went wrong.
    pub faults: Vec<Fault>,
}

/// A nest on which Gridlift goes wrong.
#[derive(Debug)]
pub struct Fault {
    /// What generates it.
    pub seed: u64,
    /// What went wrong.
    pub symptom: String,
    /// A shrunken program, for a folder of `tests/programs`.
    pub test: String,
}

/// What each seed generates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Families {
    /// A nest for the scheduler, a loop for the path of outer loops, a time step with host code between its regions,
    /// rows with line buffers, a serial loop with idle iterations, planes with work arrays, and writes through indices.
    All,
    /// Only the first.
    Nests,
    /// Only the second, which is much quicker.
    OuterLoops,
    /// Only the third.
    TimeSteps,
    /// Only the fourth.
    LineBuffers,
    /// Only the fifth.
    IdleIterations,
    /// Only the sixth.
    Solvers,
    /// Only the seventh.
    Scatters,
}

/// The error is the symptom of a fault.
type Verdict = Result<(), String>;

/// A family whose programs are text, and too short to need shrinking.
struct TextFamily {
    program: fn(&[u64], &str) -> String,
    compare: fn(&[u64], Setting) -> Result<Verdict>,
}

const TIME_STEPS: TextFamily = TextFamily {
    program: steps::program,
    compare: steps::compare,
};
const LINE_BUFFERS: TextFamily = TextFamily {
    program: line_buffers::program,
    compare: |seeds, setting| on_both_devices(line_buffers::program, seeds, setting),
};
const IDLE_ITERATIONS: TextFamily = TextFamily {
    program: idle::program,
    compare: idle::compare,
};
const SOLVERS: TextFamily = TextFamily {
    program: solvers::program,
    compare: |seeds, setting| on_both_devices(solvers::program, seeds, setting),
};
const SCATTERS: TextFamily = TextFamily {
    program: scatters::program,
    compare: |seeds, setting| on_both_devices(scatters::program, seeds, setting),
};

/// Tries the nest of each seed, on all cores. After each program `progress` sees the sum so far, and the new faults.
pub fn fuzz(
    seeds: Range<u64>,
    families: Families,
    progress: impl Fn(&Findings, &[Fault]) -> Result<()> + Sync,
) -> Result<Findings> {
    let starts = Mutex::new(seeds.clone().step_by(NESTS_PER_PROGRAM as usize));
    let total = Mutex::new(Findings::default());
    let work = || {
        for start in std::iter::from_fn(|| starts.lock().ok()?.next()) {
            let mut own = Findings::default();
            let batch = start..seeds.end.min(start + NESTS_PER_PROGRAM);
            if matches!(families, Families::All | Families::Nests) {
                own.add_program(batch.clone())?;
            }
            if matches!(families, Families::All | Families::OuterLoops) {
                own.add_outer_loops(batch.clone())?;
            }
            if matches!(families, Families::All | Families::TimeSteps) {
                own.add_functions(&TIME_STEPS, batch.clone())?;
            }
            if matches!(families, Families::All | Families::LineBuffers) {
                own.add_functions(&LINE_BUFFERS, batch.clone())?;
            }
            if matches!(families, Families::All | Families::IdleIterations) {
                own.add_functions(&IDLE_ITERATIONS, batch.clone())?;
            }
            if matches!(families, Families::All | Families::Solvers) {
                own.add_functions(&SOLVERS, batch.clone())?;
            }
            if matches!(families, Families::All | Families::Scatters) {
                own.add_functions(&SCATTERS, batch)?;
            }
            let mut total = total.lock().expect("no worker panics");
            let known = total.faults.len();
            total.nests += own.nests;
            total.lifted += own.lifted;
            total.outer_loops += own.outer_loops;
            total.shared += own.shared;
            total.in_lanes += own.in_lanes;
            total.faults.extend(own.faults);
            progress(&total, &total.faults[known..])?;
        }
        Ok(())
    };
    // An error ends the other workers' runs too.
    let work = || {
        work().inspect_err(|_| {
            starts
                .lock()
                .into_iter()
                .for_each(|mut starts| _ = starts.by_ref().last())
        })
    };
    let cores = thread::available_parallelism()?.get();
    thread::scope(|scope| -> Result<()> {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().expect("no worker panics"))
    })?;
    Ok(total.into_inner()?)
}

impl Findings {
    /// Tries the outer loop of each seed, in one program.
    fn add_outer_loops(&mut self, seeds: Range<u64>) -> Result<()> {
        let setting = Setting::of(seeds.start / NESTS_PER_PROGRAM);
        let flags = setting.flags();
        let seeds: Vec<u64> = seeds.collect();
        self.outer_loops += seeds.len() as u64;
        let together = match outer::compare(&seeds, setting)? {
            Ok(counts) => {
                self.shared += counts.shared;
                self.in_lanes += counts.in_lanes;
                return Ok(());
            }
            Err(symptom) => symptom,
        };
        for &seed in &seeds {
            if let Err(symptom) = outer::compare(&[seed], setting)? {
                self.faults.push(Fault {
                    seed,
                    symptom,
                    test: outer::program(&[seed], flags),
                });
                return Ok(());
            }
        }
        let symptom = format!("the loops fail only together, or only sometimes: {together}");
        self.faults.push(Fault {
            seed: seeds[0],
            symptom,
            test: outer::program(&seeds, flags),
        });
        Ok(())
    }

    /// Tries a family's function for each seed, in one program.
    fn add_functions(&mut self, family: &TextFamily, seeds: Range<u64>) -> Result<()> {
        let setting = Setting::of(seeds.start / NESTS_PER_PROGRAM);
        let seeds: Vec<u64> = seeds.collect();
        let Err(together) = (family.compare)(&seeds, setting)? else {
            return Ok(());
        };
        for &seed in &seeds {
            if let Err(symptom) = (family.compare)(&[seed], setting)? {
                self.faults.push(Fault {
                    seed,
                    symptom,
                    test: (family.program)(&[seed], setting.flags()),
                });
                return Ok(());
            }
        }
        let symptom = format!("the functions fail only together, or only sometimes: {together}");
        self.faults.push(Fault {
            seed: seeds[0],
            symptom,
            test: (family.program)(&seeds, setting.flags()),
        });
        Ok(())
    }

    /// Tries the nest of each seed, in one program.
    fn add_program(&mut self, seeds: Range<u64>) -> Result<()> {
        let setting = Setting::of(seeds.start / NESTS_PER_PROGRAM);
        let flags = setting.flags();
        let nests: Vec<_> = seeds.map(generate::nest).collect();
        self.nests += nests.len() as u64;
        let together = match compare(&nests, setting)? {
            Ok(lifted) => {
                self.lifted += lifted;
                return Ok(());
            }
            Err(symptom) => symptom,
        };
        let known = self.faults.len();
        for nest in &nests {
            let fails = |nest: &Nest| Ok(compare(std::slice::from_ref(nest), setting)?.err());
            if let Some(symptom) = fails(nest)? {
                let (nest, symptom) = shrink::shrink(nest.clone(), symptom, fails)?;
                self.faults.push(Fault {
                    seed: nest.seed,
                    symptom,
                    test: print::program(&[nest], flags),
                });
            }
        }
        if self.faults.len() == known {
            let symptom = format!("the nests fail only together, or only sometimes: {together}");
            self.faults.push(Fault {
                seed: nests[0].seed,
                symptom,
                test: print::program(&nests, flags),
            });
        }
        Ok(())
    }
}

/// Runs a family's program once on the cores and once on `opencl`. The outer error is the fuzzer's own.
fn on_both_devices(
    program: fn(&[u64], &str) -> String,
    seeds: &[u64],
    setting: Setting,
) -> Result<Verdict> {
    let trial = Trial::of(&program(seeds, setting.flags()), setting)
        .with_context(|| format!("seeds from {} are invalid", seeds[0]))?;
    let lift = || -> Result<()> {
        trial.build("cpu,opencl")?;
        DEVICES
            .into_iter()
            .try_for_each(|device| trial.run_on(device, 2).map(drop))
    };
    Ok(lift().map_err(|error| format!("{error:#}")))
}

/// The number of nests that lift, or Gridlift's fault. The outer error is the fuzzer's own.
fn compare(nests: &[Nest], setting: Setting) -> Result<Result<u64, String>> {
    let trial = Trial::of(&print::program(nests, setting.flags()), setting)
        .with_context(|| format!("seeds from {} are invalid", nests[0].seed))?;
    let lift = || -> Result<u64> {
        trial.build("cpu,opencl")?;
        let mut lifted = vec![true; nests.len()];
        for device in DEVICES {
            let run = trial.run_on(device, THREADS)?;
            for (lifted, nest) in lifted.iter_mut().zip(nests) {
                *lifted &= run
                    .regions(&nest.name())
                    .iter()
                    .any(|record| record.device == device && record.launches > 0);
            }
        }
        trial.run_variously()?;
        Ok(lifted.into_iter().map(u64::from).sum())
    };
    Ok(lift().map_err(|error| format!("{error:#}")))
}
