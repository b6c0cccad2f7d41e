//! `gridlift report`.

use anyhow::Result;
use gridlift_harness::Sandbox;
use serde_json::{Value, json};

use crate::{assert_refuses, built, project};

fn record(function: &str, file: &str, device: &str, seconds: f64) -> Value {
    json!({
        "function": function, "file": file, "line": 4, "device": device, "pid": 7, "start": 100.0, "seconds": seconds,
        "lead_seconds": 0.5, "device_seconds": 0.25, "serial_seconds": 0.0, "launches": 4, "threads": 256,
        "bytes_in": 1000, "bytes_out": 500,
    })
}

fn report(sandbox: &Sandbox, inputs: &str) -> Result<Value> {
    Ok(serde_json::from_str(
        &sandbox
            .job(&format!("gridlift report --json {inputs}"))
            .succeed()?
            .stdout,
    )?)
}

#[test]
fn sources_and_programs_join_with_a_log() -> Result<()> {
    let sandbox = built("main.c", "--gridlift-report=verdicts -Wl,-s,--gc-sections")?;
    sandbox
        .job("./lifted 3000 3")
        .env("GRIDLIFT_DEVICE", "opencl")
        .env("GRIDLIFT_LOG", "log")
        .succeed()?;
    for inputs in ["main.c smooth.c log", "log lifted", "verdicts log"] {
        let report = report(&sandbox, inputs)?;
        let first = &report["loops"][0];
        assert_eq!(
            [&report["version"], &first["name"], &first["line"]],
            [&json!(1), &json!("smooth"), &json!(4)]
        );
        assert_eq!(first["devices"]["opencl"]["runs"], 3, "{inputs}");
        assert_ne!(first["message"], "", "{inputs}");
    }
    assert_eq!(report(&sandbox, "main.c")?["loops"][0]["lifted"], false);
    Ok(())
}

#[test]
fn advice_names_the_flag_or_the_variable() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.write(
        "sum.c",
        "float sum(int n, float *a) { float s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }",
    )?;
    let mut step = record("_ZN4grid4stepEi", "a.cpp", "cuda", 1.0);
    sandbox.write("log", format!("{step}\n{step}\n"))?;
    let text = sandbox.job("gridlift report log").succeed()?.stdout;
    assert!(!text.contains("try"), "few bytes come home: {text}");

    step["bytes_out"] = 8_000_000.into();
    sandbox.write("log", format!("{step}\n{step}\n"))?;
    let text = sandbox.job("gridlift report sum.c log").succeed()?.stdout;
    assert!(
        text.starts_with("a.cpp:4: grid::step: lifted, 2.00 s\n"),
        "{text}"
    );
    assert!(
        text.contains("try --gridlift-whole-program") && text.contains("try --gridlift-reorder"),
        "{text}"
    );
    assert_eq!(
        report(&sandbox, "sum.c -- --gridlift-reorder")?["loops"][0]["lifted"],
        true
    );
    Ok(())
}

#[test]
fn a_database_without_optimisation_reports_its_loops() -> Result<()> {
    let sandbox = project()?;
    for level in ["", "-O0 -g"] {
        let entry = json!({"directory": ".", "file": "smooth.c", "command": format!("cc {level} -o a.o -c smooth.c")});
        sandbox.write("compile_commands.json", json!([entry]).to_string())?;
        assert_eq!(
            report(&sandbox, "compile_commands.json")?["loops"][0]["lifted"],
            true,
            "{level}"
        );
    }
    Ok(())
}

/// Every file under a folder, with its size and the time of its last change.
fn listing(sandbox: &Sandbox, folder: &str) -> Result<String> {
    let find = format!("find {folder} -printf %p:%s:%T@\\n");
    Ok(sandbox.job(&find).succeed()?.stdout)
}

#[test]
fn a_database_of_gnu_compilers_is_reported_in_full_and_its_folder_stays_as_it_is() -> Result<()> {
    let sandbox = project()?;
    sandbox.write("shape.f90", "module shape\ninteger :: n\nend module\n")?;
    sandbox.write(
        "twice.f90",
        "subroutine twice(a)\nuse shape\nreal :: a(n)\ndo i = 1, n\na(i) = 2 * a(i)\nend do\nend\n",
    )?;
    // These start as the modules of gfortran do, which flang cannot read.
    sandbox.write("build/shape.mod", b"\x1f\x8b of gfortran")?;
    sandbox.write("build/modules/shape.mod", b"\x1f\x8b of gfortran")?;
    let entry = |file: &str, command: &str| json!({"directory": sandbox.path("build"), "file": format!("../{file}"), "command": format!("{command} -c ../{file}")});
    let database = json!([
        entry(
            "twice.f90",
            "gfortran -ffree-line-length-none -fbacktrace -MMD -Jmodules -o twice.o"
        ),
        entry("shape.f90", "gfortran -J modules -oshape.o"),
        entry(
            "smooth.c",
            "gcc -fipa-pta -fno-such-flag -Werror -Wlogical-op -save-temps -Wp,-MMD,a.d -MD -MFb.d --coverage -o a.o"
        ),
    ]);
    sandbox.write("build/compile_commands.json", database.to_string())?;
    let before = listing(&sandbox, "build")?;
    let run = sandbox
        .job("gridlift report build/compile_commands.json")
        .succeed()?;
    assert!(
        run.stdout.contains("smooth.c:4: smooth: ")
            && run.stdout.contains("twice.f90:4: twice: lifted")
            && run.stderr.is_empty(),
        "{run:?}"
    );
    assert!(
        run.stdout.contains("note: -fno-such-flag is not supported"),
        "{run:?}"
    );
    assert_eq!(listing(&sandbox, "build")?, before);
    Ok(())
}

#[test]
fn a_region_of_many_nests_is_one_row() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let nest = |number: usize| {
        format!(
            "for (int i = 0; i < n; i++)\n  for (int j = 0; j < n; j++) a[{number}][i][j] = a[{number} + 1][j][i] + {number};\n"
        )
    };
    let nests: String = (0..6).map(nest).collect();
    sandbox.write(
        "a.c",
        format!("void step(int n, double a[][n][n]) {{\n{nests}}}\n"),
    )?;
    let text = sandbox.job("gridlift report a.c").succeed()?.stdout;
    let rows: Vec<&str> = text.lines().filter(|line| !line.starts_with(' ')).collect();
    assert_eq!(
        rows,
        ["a.c:2: step: lifted", "1 of 1 loop nest lifted"],
        "{text}"
    );
    assert!(
        text.contains("the loops at lines 3, 4, 5, ") && text.lines().count() <= 6,
        "{text}"
    );
    Ok(())
}

#[test]
fn bad_lines_are_skipped_by_number_and_line_ends_do_not_matter() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let line = record("f", "é a.c", "cpu", 2.0).to_string();
    sandbox.write("clean", format!("{line}\n{line}\n"))?;
    let messy = [
        format!("\u{feff}{line}\r\n{{\"other\": 1}}\r\n").as_bytes(),
        b"\xff\xfe\n",
        format!("{line}\r\n{}", &line[..40]).as_bytes(),
    ]
    .concat();
    sandbox.write("messy", messy)?;
    assert_eq!(report(&sandbox, "messy")?, report(&sandbox, "clean")?);
    let warnings = sandbox.job("gridlift report messy").succeed()?.stderr;
    assert_eq!(
        warnings
            .lines()
            .map(|line| &line["gridlift: warning: ".len()..][..7])
            .collect::<Vec<_>>(),
        ["messy:2", "messy:3", "messy:5"]
    );
    assert_refuses(
        sandbox.job("gridlift report absent"),
        "absent: No such file",
    )
}

#[test]
fn no_damage_to_a_line_costs_another_line() -> Result<()> {
    const LINES: usize = 5000;
    let sandbox = Sandbox::new()?;
    let mut random = fastrand::Rng::with_seed(1);
    let [whole, victim] =
        ["whole", "_ZN4grid4stepEi"].map(|name| record(name, "a.c", "cuda", 2.0).to_string());
    let pieces = [
        "",
        "\"",
        "\\",
        "{",
        "[[[[",
        "-",
        "e308",
        "99999999999999999999",
        "null",
        "\r",
        "\0",
        "é",
        "_Z",
        "_R",
    ];
    let mut log = Vec::new();
    for _ in 0..LINES {
        let mut line = victim.clone().into_bytes();
        let start = random.usize(..victim.len());
        let end = victim.len().min(start + random.usize(..6));
        line.splice(start..end, pieces[random.usize(..pieces.len())].bytes());
        log.extend([whole.as_bytes(), b"\n", &line, b"\n"].concat());
    }
    sandbox.write("log", log)?;
    let loops = report(&sandbox, "log --trace trace.json")?["loops"].take();
    let entry = loops
        .as_array()
        .into_iter()
        .flatten()
        .find(|entry| entry["function"] == "whole");
    assert_eq!(
        entry.map(|entry| &entry["devices"]["cuda"]["runs"]),
        Some(&json!(LINES))
    );
    serde_json::from_slice::<Value>(&sandbox.read("trace.json")?)?;
    ["", "--html"].iter().try_for_each(|form| {
        sandbox
            .job(&format!("gridlift report log {form}"))
            .succeed()
            .map(drop)
    })
}

#[test]
fn a_million_records_fit_in_little_memory() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let script = "yes \"$0\" | head -n 1000000 | prlimit --as=100000000 gridlift report /dev/stdin";
    let text = sandbox
        .job("sh -c")
        .arg(script)
        .arg(record("f", "a.c", "cpu", 2.0).to_string())
        .succeed()?
        .stdout;
    assert!(text.contains("cpu: 1000000 runs"), "{text}");
    Ok(())
}

#[test]
fn a_database_entry_that_fails_costs_only_its_own_loops() -> Result<()> {
    let sandbox = project()?;
    sandbox.write("é dir/a b.c", sandbox.read("smooth.c")?)?;
    let database = json!([
        {"directory": sandbox.path(""), "file": "gone.c", "arguments": ["cc", "-O2", "-c", "gone.c"]},
        {"directory": sandbox.path("é dir"), "file": "a b.c", "command": "ccache cc -I.. -O2 -MD -MF a.d -o a.o -c 'a b.c'"},
    ]);
    sandbox.write(
        "compile_commands.json",
        format!("\u{feff}{database:#}").replace('\n', "\r\n"),
    )?;
    let run = sandbox
        .job("gridlift report compile_commands.json")
        .succeed()?;
    assert!(
        run.stdout.starts_with("a b.c:4: smooth: lifted") && run.stderr.contains("gone.c"),
        "{run:?}"
    );
    assert_eq!(std::fs::read_dir(sandbox.path("é dir"))?.count(), 1);
    Ok(())
}

#[test]
fn a_trace_has_the_phases_of_each_run() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.write(
        "log",
        format!(
            "{}\n{}\n",
            record("f\"", "a.c", "cuda", 1.0),
            record("g", "a.c", "cpu", 2.0)
        ),
    )?;
    sandbox
        .job("gridlift report log --trace trace.json")
        .succeed()?;
    let trace: Value = serde_json::from_slice(&sandbox.read("trace.json")?)?;
    let events = trace["traceEvents"].as_array().into_iter().flatten();
    let spans: Value = events
        .map(|event| json!([event["name"], event["ts"], event["dur"]]))
        .collect();
    let expected = json!([
        ["f\" copy-in", 100e6, 5e5],
        ["f\" kernels", 100.5e6, 2.5e5],
        ["f\" copy-out", 100.75e6, 2.5e5],
        ["g cores", 100e6, 2e6]
    ]);
    assert_eq!(spans, expected);
    Ok(())
}

/// The document that Chromium makes of the report's page, after a script of the test's has run in it.
fn browse(sandbox: &Sandbox, inputs: &str, script: &str) -> Result<String> {
    let page = sandbox
        .job(&format!("gridlift report --html {inputs}"))
        .succeed()?
        .stdout;
    render(sandbox, &page, script)
}

/// The same for any page.
pub fn render(sandbox: &Sandbox, page: &str, script: &str) -> Result<String> {
    sandbox.write("page.html", format!("{page}<script>{script}</script>"))?;
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --user-data-dir=profile --dump-dom";
    // Chromium refuses to run as root inside its sandbox.
    let as_root = (sandbox.job("id -u").succeed()?.stdout == "0\n").then_some("--no-sandbox");
    Ok(sandbox
        .job(&format!("chromium {flags}"))
        .args(as_root)
        .arg(sandbox.path("page.html"))
        .succeed()?
        .stdout)
}

#[test]
fn a_browser_draws_each_mapping() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.import("examples/markov.c")?;
    let loops = report(&sandbox, "markov.c")?["loops"].take();
    let mappings: usize = loops
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|entry| entry["mappings"].as_array())
        .map(Vec::len)
        .sum();
    let script = "const drawn = what => [...document.querySelectorAll(what)].filter(part => part.getBBox().width > 0); \
                  document.title = drawn('figure svg').length + ' figures, ' + (drawn('.share').length > 0)";
    let page = browse(&sandbox, "markov.c", script)?;
    assert!(
        mappings > 1 && page.contains(&format!("<title>{mappings} figures, true</title>")),
        "{page}"
    );
    Ok(())
}

#[test]
fn a_browser_shows_names_and_source_as_text() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let markup = "<script>document.title = 'ran'</script>";
    sandbox.write(
        "a&b.c",
        format!("\u{feff}\r\n\r\n\r\nfor (;;) {markup} // é\r\n"),
    )?;
    sandbox.write(
        "log",
        format!(
            "{}\n{}\n",
            record(markup, "a&b.c", "cuda", 1.0),
            record("g", "gone.c", "cpu", 2.0)
        ),
    )?;
    let page = browse(&sandbox, "log", "")?;
    assert!(page.contains("<title>Gridlift report</title>"), "{page}");
    assert!(
        page.contains("data-line=\"4\">for (;;) &lt;script&gt;document.title = 'ran'&lt;/script&gt; // é</pre>"),
        "{page}"
    );
    assert!(
        page.contains("The source cannot be read") && page.contains("class=\"kernels\" style="),
        "{page}"
    );
    Ok(())
}
