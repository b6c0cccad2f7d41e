//! The table of a GPU's results.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::{Context, Result};
use gridlift_harness::{Record, corpus, same_output};

use super::results::Results;

/// The hand-written counterpart of a program.
struct Shape {
    program: &'static str,
    name: &'static str,
    /// Those of its cases that add up to the program's large size.
    headings: &'static [&'static str],
}

const SHAPES: [Shape; 7] = [
    Shape {
        program: "matmul",
        name: "contraction_f64",
        headings: &["m=2400 n=2600 p=2200"],
    },
    Shape {
        program: "slice_matmul",
        name: "contraction_simt",
        headings: &["f64 A B m=2400 n=2600 p=2200"],
    },
    Shape {
        program: "matmul_f32",
        name: "contraction_simt",
        headings: &["f32 A Bt m=3600 n=3840 p=3400"],
    },
    Shape {
        program: "matvec_pair",
        name: "ordered_row_sums",
        headings: &[
            "row sums, rows=22500 cols=21000",
            "column sums, rows=22500 cols=21000",
        ],
    },
    Shape {
        program: "heat2d",
        name: "stencil_fused",
        headings: &["nx=8200 ny=7800 steps=300"],
    },
    Shape {
        program: "lu",
        name: "factor_blocked",
        headings: &["n=5600"],
    },
    Shape {
        program: "edit_distance",
        name: "wavefront_tiled",
        headings: &["rows=31000 cols=30000"],
    },
];
const HEAD: &str = "| Program | First call | Best call | Kernels | Hand-written | cuBLAS | Launches | Answer |\n|---|--:|--:|--:|--:|--:|--:|---|\n";

/// Markdown.
pub struct Table {
    /// The table and its notes.
    pub text: String,
    /// Why it is not fit to publish.
    pub shortcoming: Option<&'static str>,
}

/// Compares every answer, and puts the times side by side.
pub fn of(results: &Results) -> Result<Table> {
    let size = results.section("size");
    let calls = results.section("calls");
    let calls: usize = calls
        .parse()
        .ok()
        .filter(|calls| *calls > 0)
        .context("it lacks the number of calls")?;
    let mut text = HEAD.to_owned();
    let mut cards = BTreeSet::new();
    let mut is_whole = true;
    let mut is_right = true;
    for program in corpus::programs()? {
        let Some([run, plain]) = results.runs(&program.name)? else {
            is_whole = false;
            continue;
        };
        let records = run.regions("compute");
        let last_call: Vec<_> = records[records.len() - records.len() / calls..]
            .iter()
            .filter(|record| is_gpu(record))
            .collect();
        cards.extend(last_call.iter().map(|record| {
            (
                record.device.clone(),
                record.device_name.clone().unwrap_or_default(),
            )
        }));
        let answer = match [None, program.tolerance_on("gpu")]
            .map(|tolerance| same_output(&run, &plain, tolerance))
        {
            [Ok(()), _] => "same bits",
            [_, Ok(())] => "within tolerance",
            _ => "**wrong**",
        };
        is_right &= !answer.contains("wrong");
        let walls = corpus::call_seconds(&run);
        let peer = |word| peer_milliseconds(results, &program.name, word);
        let kernels = last_call
            .iter()
            .map(|record| record.device_seconds)
            .reduce(|a, b| a + b);
        let ours = [
            walls.first().copied(),
            walls.iter().copied().min_by(f64::total_cmp),
            kernels,
        ];
        let times = ours
            .map(|seconds| Some(seconds? * 1e3))
            .into_iter()
            .chain(["identical", "cuBLAS"].map(peer));
        let cells: Vec<_> = times
            .map(|time| time.map(|time| format!("{time:.2}")).unwrap_or_default())
            .collect();
        let launches: u64 = last_call.iter().map(|record| record.launches).sum();
        let place = if last_call.is_empty() {
            ", on the host"
        } else {
            ""
        };
        writeln!(
            text,
            "| `{}` | {} | {launches} | {answer}{place} |",
            program.name,
            cells.join(" | ")
        )?;
    }
    let names: Vec<_> = cards
        .iter()
        .map(|(device, name)| format!("{name} ({device})"))
        .collect();
    let names = if names.is_empty() {
        "no GPU".into()
    } else {
        names.join(" and ")
    };
    let version = results.section("version");
    writeln!(
        text,
        "\nMilliseconds at the {size} size on {names}, from Gridlift {version}. The calls include their copies,"
    )?;
    writeln!(
        text,
        "and the first the driver's start. The other times are of kernels alone; Gridlift's are from call {calls}."
    )?;
    is_right &= bus(results, &mut text)?;

    let shortcomings = [
        (!is_right, "an answer is wrong"),
        (
            cards.is_empty() || cards.iter().any(|(device, _)| device != "cuda"),
            "the programs did not run through CUDA",
        ),
        (size != "large", "the size is not large"),
        (!is_whole, "some programs did not run"),
    ];
    Ok(Table {
        text,
        shortcoming: shortcomings
            .into_iter()
            .find_map(|(holds, why)| holds.then_some(why)),
    })
}

/// The time in the rows of a program's shape that have this word. Shapes only run at the large size.
fn peer_milliseconds(results: &Results, program: &str, word: &str) -> Option<f64> {
    if results.section("size") != "large" {
        return None;
    }
    let shape = SHAPES.iter().find(|shape| shape.program == program)?;
    let least = |heading: &&str| results.least(shape.name, heading, word, "ms");
    shape.headings.iter().map(least).sum()
}

fn is_gpu(record: &Record) -> bool {
    record.device_name.is_some()
}

/// Adds the rates of the bus. Returns whether their program was right.
fn bus(results: &Results, text: &mut String) -> Result<bool> {
    let Some([run, plain]) = results.runs("bus")? else {
        return Ok(true);
    };
    writeln!(
        text,
        "\n| GB/s | Gridlift, from `malloc`ed memory | Pinned memory |\n|---|--:|--:|"
    )?;
    for (function, end) in [("upload", "to the device"), ("download", "to the host")] {
        let rate =
            |record: &Record| record.bytes_in.max(record.bytes_out) as f64 / record.seconds / 1e9;
        let ours = run
            .regions(function)
            .into_iter()
            .filter(|record| is_gpu(record))
            .map(rate)
            .max_by(f64::total_cmp);
        let pinned = results.least("ceilings", "pinning", end, "GB/s");
        let [ours, pinned] =
            [ours, pinned].map(|rate| rate.map(|rate| format!("{rate:.1}")).unwrap_or_default());
        writeln!(text, "| {end} | {ours} | {pinned} |")?;
    }
    Ok(same_output(&run, &plain, None).is_ok())
}
