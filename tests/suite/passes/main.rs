//! Text in and text out, for each file in `tests/passes`. No test here needs LLVM.
//!
//! A file is a region or some routines in the IR's text form. Its line `; show: WHAT` says what the snapshot holds.
//!
//! | What | The snapshot has |
//! |---|---|
//! | `pass NAME` | the region or its first nest, before and after that pass of `canon`. The pass must change it |
//! | `guard`, `schedule` | that part of each nest's analysis |
//! | `tasks`, `kernels` | the code for all cores or for a GPU, which must pass the check of mappings |
//! | `schedules` | what the recipes have decided for those |
//! | `device module`, `host module` | the routines as LLVM's text |
//!
//! After an intended change, `INSTA_UPDATE=always ./x test --workspace --test passes` rewrites the snapshots.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gridlift_canon::Permissions;
use gridlift_emit::{Descriptor, Processor};
use gridlift_ir::text::{self, Printer};
use gridlift_ir::{Program, Region, Role, Symbols};
use gridlift_options::{Options, Target};
use gridlift_pipeline::{Backend, Dump, Request};
use gridlift_poly::Analysis;

const SYMBOLS: Symbols = Symbols { number: 0 };
const VECTOR_BYTES: [u32; 1] = [32];

#[test]
fn each_file_matches_its_snapshot() {
    insta::glob!("../../passes", "*/*.ir", |file| {
        let output = run(file).unwrap_or_else(|error| panic!("{}: {error:#}", file.display()));
        let name = file
            .file_stem()
            .and_then(|stem| stem.to_str())
            .expect("a test has a plain name");
        let folder = file.parent().expect("a file is in a folder");
        insta::with_settings!({ snapshot_path => folder, snapshot_suffix => "", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, output);
        });
    });
}

fn run(file: &Path) -> Result<String> {
    let source = fs::read_to_string(file)?;
    let wanted = source
        .lines()
        .find_map(|line| line.strip_prefix("; show: "))
        .context("it has no line `; show:`")?;
    match wanted.split(' ').collect::<Vec<_>>()[..] {
        ["pass", name] => around_pass(gridlift_reader::region(&source)?, name),
        ["device", "module"] => Ok(gridlift_emit::device(
            &gridlift_reader::program(&source)?,
            8,
        )),
        ["host", "module"] => Ok(host_module(&gridlift_reader::program(&source)?)),
        [stage] => after_stage(gridlift_reader::region(&source)?, stage),
        _ => bail!("there is no such thing to show"),
    }
}

/// The text after a pass.
struct Step {
    pass: String,
    text: String,
}

fn around_pass(mut region: Region, name: &str) -> Result<String> {
    let mut steps = vec![Step {
        pass: String::new(),
        text: text::block(&region.body),
    }];
    gridlift_canon::trace_region(&mut region, &mut |pass, body| {
        steps.push(Step {
            pass: pass.into(),
            text: text::block(body),
        });
    });
    let root = region
        .body
        .iter()
        .find(|stmt| stmt.as_loop().is_some())
        .context("the region has no loop")?;
    let context = gridlift_canon::Context::of(&region, Permissions::default());
    // A later pass may decline the nest.
    let _ = gridlift_canon::trace_nest(root, &context, &mut |pass, nest| {
        let mut printer = Printer::default();
        nest.print(&mut printer);
        steps.push(Step {
            pass: pass.into(),
            text: printer.finish(),
        });
    });
    let change = steps
        .array_windows()
        .find(|[before, after]| after.pass == name && before.text != after.text);
    let [before, after] = change.context("the pass changes nothing")?;
    Ok(format!(
        "; before\n{}\n; after\n{}",
        before.text, after.text
    ))
}

fn after_stage(mut region: Region, stage: &str) -> Result<String> {
    let analysed = gridlift_pipeline::analyse(&mut region, Permissions::default())
        .map_err(anyhow::Error::msg)?;
    ensure!(analysed.division.is_parallel(), "nothing runs in parallel");
    let on_cores = || {
        let options = Options {
            targets: vec![Target::Cpu],
            ..Options::default()
        };
        let request = Request {
            options: &options,
            backend: &Backend::default(),
            vector_bytes: &VECTOR_BYTES,
            yields_cores: false,
            symbols: &SYMBOLS,
            dump: &Dump::NONE,
        };
        gridlift_pipeline::compile(&region, &analysed, request).map_err(anyhow::Error::msg)
    };
    let on_gpu =
        || gridlift_pipeline::map_to_gpu(&region, &analysed, &SYMBOLS).map_err(anyhow::Error::msg);
    Ok(match stage {
        "guard" => analysed.division.print(Analysis::print_guard),
        "schedule" => analysed.division.print(Analysis::print_steps),
        "tasks" => {
            let mut host = on_cores()?.host;
            host.routines
                .retain(|routine| matches!(routine.role, Role::Task { .. }));
            text::program(&host)
        }
        "kernels" => text::program(&on_gpu()?.device),
        "schedules" => {
            let cores = on_cores()?.on_cores.context("the cores are the target")?;
            format!("; CPU\n{}; GPU\n{}", cores.schedules, on_gpu()?.schedules)
        }
        _ => bail!("there is no such stage"),
    })
}

/// Without the tables that describe a region, which are the same in every test.
fn host_module(program: &Program) -> String {
    let descriptor = Descriptor {
        symbols: &SYMBOLS,
        function: "",
        file: "",
        line: 0,
        flags: 0,
        host: program,
        device: &Program::default(),
        images: &[],
        notes: "",
        notes_section: "",
    };
    let module = gridlift_emit::host(
        program,
        &descriptor,
        &Processor {
            attributes: Vec::new(),
            fuses: true,
            is_x86: true,
        },
    );
    module
        .lines()
        .filter(|line| !line.starts_with('@'))
        .map(|line| format!("{line}\n"))
        .collect()
}
