//! Every maths function: exact ones give the host's bits, and the error of the others is measured in ulps.

use std::fmt::Write;
use std::process::Command;

use fastrand::Rng;
use gridlift_maths::{Function, Operand, Precision};

use crate::support::{Launch, compile, opt, succeed, text, vendors};

const THREADS: usize = 64;
const POINTS: usize = 64 * THREADS;
/// The most arguments that a function has, and the most results.
const SLOTS: usize = 3;
const PRECISIONS: [Precision; 2] = [Precision::Single, Precision::Double];
/// The loosest bound that OpenCL sets on any function.
const MOST_ULPS: f64 = 16.0;

fn real(precision: Precision) -> &'static str {
    if precision == Precision::Single {
        "float"
    } else {
        "double"
    }
}

fn llvm_type(operand: Operand, real: &str) -> &str {
    match operand {
        Operand::Real | Operand::RealPointer => real,
        Operand::Int | Operand::IntPointer => "i32",
        Operand::Long => "i64",
        Operand::Complex => unreachable!("no device has a complex function"),
    }
}

fn is_pointer(operand: Operand) -> bool {
    matches!(operand, Operand::RealPointer | Operand::IntPointer)
}

fn word(function: usize, slot: usize) -> usize {
    (function * SLOTS + slot) * POINTS
}

/// Defines the address of a function's slot in a buffer.
fn place(name: &str, buffer: &str, function: usize, slot: usize) -> String {
    let offset = word(function, slot);
    format!("%.{name}{slot} = getelementptr i64, ptr addrspace(1) %my.{buffer}, i64 {offset}")
}

/// The lines that store what the instruction `source` gives.
fn store_result(function: usize, slot: usize, ty: &str, source: &str) -> String {
    let mut lines = String::new();
    let (cast, to) = match ty {
        "i32" => ("sext", "i64"),
        "float" => ("fpext", "double"),
        "x86_fp80" => ("fptrunc", "double"),
        _ => ("bitcast", ty),
    };
    writeln!(
        lines,
        "%.r{slot} = {source}\n%.w{slot} = {cast} {ty} %.r{slot} to {to}"
    )
    .unwrap();
    writeln!(
        lines,
        "{}\nstore {to} %.w{slot}, ptr addrspace(1) %.o{slot}",
        place("o", "out", function, slot)
    )
    .unwrap();
    if ty == "x86_fp80" && slot == 0 {
        writeln!(
            lines,
            "%.high = fpext double %.w0 to {ty}\n%.rest = fsub {ty} %.r0, %.high"
        )
        .unwrap();
        writeln!(
            lines,
            "%.ratio = fdiv {ty} %.rest, %.high\n%.low = fptrunc {ty} %.ratio to double"
        )
        .unwrap();
        writeln!(
            lines,
            "{}\nstore double %.low, ptr addrspace(1) %.o2",
            place("o", "out", function, 2)
        )
        .unwrap();
    }
    lines
}

/// Calls each function on its own inputs, and stores results as `double` or `i64`. The `reference` computes in
/// `long double`, and stores a function's first result rounded, and in the third slot the rest as a ratio to that.
fn module(functions: &[Function], precision: Precision, reference: bool) -> String {
    let narrow = real(precision);
    let wide = if reference {
        "x86_fp80"
    } else {
        real(precision)
    };
    let mut declarations = String::new();
    let mut body = String::new();
    for (index, function) in functions.iter().enumerate() {
        let mut lines = String::new();
        let mut arguments = Vec::new();
        let mut types = Vec::new();
        let mut results = Vec::new();
        for (slot, &operand) in function.parameters().iter().enumerate() {
            let stored = llvm_type(operand, narrow);
            let passed = llvm_type(operand, wide);
            if is_pointer(operand) {
                writeln!(lines, "%.a{slot} = alloca {passed}").unwrap();
                results.push((passed, format!("load {passed}, ptr %.a{slot}")));
            } else {
                let cast = if stored == passed { "bitcast" } else { "fpext" };
                writeln!(
                    lines,
                    "{}\n%.n{slot} = load {stored}, ptr addrspace(1) %.i{slot}",
                    place("i", "in", index, slot)
                )
                .unwrap();
                writeln!(lines, "%.a{slot} = {cast} {stored} %.n{slot} to {passed}").unwrap();
            }
            types.push(if is_pointer(operand) { "ptr" } else { passed });
            arguments.push(format!("{} %.a{slot}", types[slot]));
        }
        let symbol = if reference {
            format!("{}l", function.name())
        } else {
            function.c_name(precision)
        };
        let returned = function
            .result()
            .map_or("void", |operand| llvm_type(operand, wide));
        writeln!(
            declarations,
            "declare {returned} @{symbol}({}) nobuiltin",
            types.join(", ")
        )
        .unwrap();
        let call = format!("call {returned} @{symbol}({})", arguments.join(", "));
        if returned == "void" {
            writeln!(lines, "{call}").unwrap()
        } else {
            results.insert(0, (returned, call))
        }
        for (slot, (ty, source)) in results.into_iter().enumerate() {
            lines += &store_result(index, slot, ty, &source);
        }
        body += &lines.replace("%.", &format!("%f{index}."));
    }
    format!(
        r#"{declarations}
        declare i32 @gridlift.group.id(i32)
        declare i32 @gridlift.local.id(i32)
        define void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out) "gridlift-kernel"="{THREADS}" {{
          %group = call i32 @gridlift.group.id(i32 0)
          %local = call i32 @gridlift.local.id(i32 0)
          %my.in = getelementptr [{THREADS} x i64], ptr addrspace(1) %in, i32 %group, i32 %local
          %my.out = getelementptr [{THREADS} x i64], ptr addrspace(1) %out, i32 %group, i32 %local
          {body}
          ret void
        }}"#
    )
}

/// Special values, small and moderate ones, halves, subnormals, and any size at all.
fn sample(random: &mut Rng, operand: Operand, precision: Precision) -> u64 {
    if operand != Operand::Real {
        let most = random.choice([4, 300, 2200, i32::MAX.into()]).unwrap();
        return (random.i64(-most..=most)
            << if operand == Operand::Long && most > 2200 {
                20
            } else {
                0
            }) as u64;
    }
    let (least, most) = if precision == Precision::Single {
        (-149, 128)
    } else {
        (-1074, 1024)
    };
    let size = match random.u8(0..12) {
        0 => random
            .choice([0.0, 0.5, 1.0, 2.0, f64::INFINITY, f64::NAN])
            .unwrap(),
        1 => f64::from(random.u8(..)) / 2.0,
        2 => (1.0 + random.f64()) * f64::from(random.i32(least..least + 60)).exp2(),
        3..5 => (1.0 + random.f64()) * f64::from(random.i32(least..most)).exp2(),
        5..8 => random.f64(),
        8..11 => 10.0 * random.f64(),
        _ => f64::from(most) * random.f64(),
    };
    let value = if random.bool() { size } else { -size };
    if precision == Precision::Single {
        (value as f32).to_bits().into()
    } else {
        value.to_bits()
    }
}

fn inputs(functions: &[Function], precision: Precision) -> Vec<u64> {
    let mut random = Rng::with_seed(3);
    let operands = functions
        .iter()
        .flat_map(|f| (0..SLOTS).map(|slot| *f.parameters().get(slot).unwrap_or(&Operand::Real)));
    operands
        .flat_map(|operand| [operand; POINTS])
        .map(|operand| sample(&mut random, operand, precision))
        .collect()
}

fn launch(input: &[u64]) -> Launch<'_> {
    Launch {
        groups: POINTS / THREADS,
        threads: THREADS,
        input,
        output_words: input.len(),
    }
}

/// The module with libclc's functions for NVIDIA in it. They are plain IEEE arithmetic, so the host can run them.
fn with_libclc(module: &str) -> String {
    let lowered = opt(
        "math<libclc>",
        &format!("target triple = \"nvptx64--\"\n{module}"),
    )
    .0;
    let mut link = Command::new("llvm-link-22");
    let linked = text(
        succeed(
            link.args(["-S", "-", "--only-needed", "/usr/lib/clc/nvptx64--.bc"]),
            lowered.as_bytes(),
        )
        .stdout,
    );
    let is_portable = |line: &&str| {
        !(line.starts_with("target ") || line.starts_with("declare") && line.contains("@llvm."))
    };
    // A GPU fuses where it may, and saturates a conversion, on which libclc's table look-ups rely.
    let as_on_gpu = |line: &str| match line
        .split_once(" = fptosi ")
        .and_then(|(name, rest)| Some((name, rest.split_once(" to ")?)))
    {
        Some((name, (operand, ty))) => format!("{name} = call {ty} @llvm.fptosi.sat({operand})\n"),
        None => {
            line.replace("\"target-", "\"former-")
                .replace("@llvm.fmuladd.", "@llvm.fma.")
                + "\n"
        }
    };
    linked.lines().filter(is_portable).map(as_on_gpu).collect()
}

#[test]
fn exact_functions_give_the_hosts_bits() {
    let functions: Vec<_> = Function::all()
        .filter(|function| function.is_exact())
        .collect();
    for precision in PRECISIONS {
        let module = module(&functions, precision, false);
        let input = inputs(&functions, precision);
        let launch = launch(&input);
        let expected = launch.on_host(&module);
        for (place, found) in [
            ("OpenCL", launch.on_opencl(&module)),
            ("libclc", launch.on_host(&with_libclc(&module))),
        ] {
            for at in (0..found.len()).filter(|&at| found[at] != expected[at]) {
                let index = at / word(1, 0);
                let point = at % POINTS;
                let name = functions[index].c_name(precision);
                let reals = [found[at], expected[at]].map(f64::from_bits);
                let is_real =
                    functions[index].result() == Some(Operand::Real) && at < word(index, 1);
                let both_nan =
                    (is_real || name.starts_with("modf")) && reals.iter().all(|real| real.is_nan());
                let either_zero =
                    ["fmin", "fmax"].contains(&functions[index].name()) && reals == [0.0; 2];
                let arguments = [0, 1, 2].map(|slot| input[word(index, slot) + point]);
                assert!(
                    both_nan || either_zero,
                    "{place}: {name}{arguments:x?} gave {:x}, not {:x}",
                    found[at],
                    expected[at]
                );
            }
        }
    }
}

/// The true result is `high * (1 + ratio)`.
fn ulps(found: f64, high: f64, ratio: f64, precision: Precision) -> f64 {
    let (digits, least, rounded) = match precision {
        Precision::Single => (24.0, -149.0, f64::from(high as f32)),
        Precision::Double => (53.0, -1074.0, high),
    };
    if !rounded.is_finite() || !found.is_finite() {
        return if found == rounded || found.is_nan() && rounded.is_nan() {
            0.0
        } else {
            f64::INFINITY
        };
    }
    let unit = (high.abs().log2().floor() + 1.0 - digits).max(least).exp2();
    ((found - high) / unit
        - if high == 0.0 {
            0.0
        } else {
            high / unit * ratio
        })
    .abs()
}

/// Prints the table of `docs/maths.md`.
#[test]
fn errors_in_ulps() {
    let functions: Vec<_> = Function::all()
        .filter(|function| !function.is_exact())
        .collect();
    let mut rows = vec![Vec::new(); functions.len()];
    for precision in PRECISIONS {
        let input = inputs(&functions, precision);
        let launch = launch(&input);
        let reference = module(&functions, precision, true);
        let module = module(&functions, precision, false);
        let reals = |words: Vec<u64>| words.into_iter().map(f64::from_bits).collect::<Vec<_>>();
        let truth = reals(launch.on_host(&reference));
        for found in [
            launch.on_host(&module),
            launch.on_opencl(&module),
            launch.on_host(&with_libclc(&module)),
        ]
        .map(reals)
        {
            for (index, row) in rows.iter_mut().enumerate() {
                let error =
                    |at: usize| ulps(found[at], truth[at], truth[at + 2 * POINTS], precision);
                row.push(
                    (word(index, 0)..word(index, 1))
                        .map(error)
                        .fold(0.0, f64::max),
                );
            }
        }
    }
    for (function, row) in functions.iter().zip(&rows) {
        let cells: Vec<_> = row.iter().map(|error| format!("{error:.1}")).collect();
        println!("| `{}` | {} |", function.name(), cells.join(" | "));
    }
    for (function, row) in functions.iter().zip(rows) {
        // libclc's `double` form loses digits near the zeros of `lgamma`, and takes `tgamma` as the exponential of it.
        let last = if function.name().ends_with("gamma") {
            2048.0
        } else {
            MOST_ULPS
        };
        let bounds = [MOST_ULPS; 5].into_iter().chain([last]);
        assert!(
            row.iter().zip(bounds).all(|(&error, bound)| error <= bound),
            "{function:?} is off by {row:?} ulps"
        );
    }
}

#[test]
fn every_library_has_every_function() {
    let functions: Vec<_> = Function::all().collect();
    for precision in PRECISIONS {
        let module = module(&functions, precision, false);
        vendors::ptxas(vendors::ptx(&module, "sm_90").as_bytes(), "sm_90");
        vendors::ptxas(&compile(&module, "cuda:sm_70", &[]), "sm_75");
        vendors::code_object(&compile(&module, "hip:gfx942", &[]));
        // ocml comes only with ROCm, which the set-up does not install.
        if let Ok(folder) = std::env::var("GRIDLIFT_TEST_ROCM_BITCODE") {
            for chip in vendors::AMD_CHIPS {
                vendors::code_object(&compile(
                    &module,
                    &format!("hip:{chip}"),
                    &["--rocm-bitcode", &folder],
                ));
            }
        }
    }
}
