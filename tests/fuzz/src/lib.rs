//! Generates loop nests, compares Gridlift's build with clang's bit for bit, and shrinks what differs to a test.

mod footprint;
mod generate;
mod nest;
mod print;
mod shrink;

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use gridlift_harness::{Sandbox, same_output};

use crate::nest::Nest;

/// Nests share a program, because starting the compilers and the device costs more than one nest does.
pub const NESTS_PER_PROGRAM: u64 = 6;
const DEVICES: [&str; 2] = ["cpu", "opencl"];

/// What a series of seeds came to.
#[derive(Debug, Default)]
pub struct Findings {
    /// The nests tried.
    pub nests: u64,
    /// Those that ran in parallel on both devices.
    pub lifted: u64,
    /// Those that went wrong.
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

impl Findings {
    /// Tries the nest of each seed, in one program.
    pub fn add_program(&mut self, seeds: Range<u64>) -> Result<()> {
        let variety = seeds.start / NESTS_PER_PROGRAM;
        let flags = ["-O2 -march=x86-64-v3", "-O3 -march=x86-64", "-O3 -march=x86-64-v3"][variety as usize % 3];
        let nests: Vec<_> = seeds.map(generate::nest).collect();
        self.nests += nests.len() as u64;
        let together = match compare(&nests, flags)? {
            Ok(lifted) => {
                self.lifted += lifted;
                return Ok(());
            }
            Err(symptom) => symptom,
        };
        let known = self.faults.len();
        for nest in &nests {
            let fails = |nest: &Nest| Ok(compare(std::slice::from_ref(nest), flags)?.err());
            if let Some(symptom) = fails(nest)? {
                let (nest, symptom) = shrink::shrink(nest.clone(), symptom, fails)?;
                self.faults.push(Fault { seed: nest.seed, symptom, test: print::program(&[nest], flags) });
            }
        }
        if self.faults.len() == known {
            let symptom = format!("the nests fail only together, or only sometimes: {together}");
            self.faults.push(Fault { seed: nests[0].seed, symptom, test: print::program(&nests, flags) });
        }
        Ok(())
    }
}

/// The number of nests that lift, or Gridlift's fault. The outer error is the fuzzer's own.
fn compare(nests: &[Nest], flags: &str) -> Result<Result<u64, String>> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/programs/check.h")?;
    sandbox.write("fuzzed/nests.c", print::program(nests, flags))?;
    let line = format!("{flags} -w fuzzed/nests.c -lm -o");
    sandbox.job(&format!("clang-22 {line} plain")).succeed()?;
    let plain =
        sandbox.job("./plain").succeed().with_context(|| format!("seeds from {} are invalid", nests[0].seed))?;
    let lift = || -> Result<u64> {
        let build = sandbox.job(&format!("gridlift cc --gridlift-targets=cpu,opencl {line} lifted")).succeed()?;
        ensure!(build.stderr.is_empty(), "the build complains: {}", build.stderr);
        let mut lifted = vec![true; nests.len()];
        for device in DEVICES {
            let run = sandbox.job("./lifted").on(device).env("GRIDLIFT_THREADS", "3").run()?;
            same_output(&run, &plain, None).with_context(|| format!("on {device}"))?;
            let broken = run.log.iter().find(|record| record.reason.as_deref() == Some("error"));
            ensure!(broken.is_none(), "on {device}: {broken:?}");
            for (lifted, nest) in lifted.iter_mut().zip(nests) {
                *lifted &=
                    run.regions(&nest.name()).iter().any(|record| record.device == device && record.launches > 0);
            }
        }
        Ok(lifted.into_iter().map(u64::from).sum())
    };
    Ok(lift().map_err(|error| format!("{error:#}")))
}
