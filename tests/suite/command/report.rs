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
    Ok(serde_json::from_str(&sandbox.job(&format!("gridlift report --json {inputs}")).succeed()?.stdout)?)
}

#[test]
fn sources_and_programs_join_with_a_log() -> Result<()> {
    let sandbox = built("main.c", "--gridlift-report=verdicts -Wl,-s,--gc-sections")?;
    sandbox.job("./lifted 3000 3").env("GRIDLIFT_DEVICE", "opencl").env("GRIDLIFT_LOG", "log").succeed()?;
    for inputs in ["main.c smooth.c log", "log lifted", "verdicts log"] {
        let report = report(&sandbox, inputs)?;
        let first = &report["loops"][0];
        assert_eq!([&report["version"], &first["name"], &first["line"]], [&json!(1), &json!("smooth"), &json!(4)]);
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
    sandbox.write("log", format!("{0}\n{0}\n", record("_ZN4grid4stepEi", "a.cpp", "cuda", 1.0)))?;
    let text = sandbox.job("gridlift report sum.c log").succeed()?.stdout;
    assert!(text.starts_with("a.cpp:4: grid::step: lifted, 2.00 s\n"), "{text}");
    assert!(text.contains("try GRIDLIFT_RESIDENT=1") && text.contains("try --gridlift-reorder"), "{text}");
    assert_eq!(report(&sandbox, "sum.c -- --gridlift-reorder")?["loops"][0]["lifted"], true);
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
        warnings.lines().map(|line| &line["gridlift: warning: ".len()..][..7]).collect::<Vec<_>>(),
        ["messy:2", "messy:3", "messy:5"]
    );
    assert_refuses(sandbox.job("gridlift report absent"), "absent: No such file")
}

#[test]
fn a_database_entry_that_fails_costs_only_its_own_loops() -> Result<()> {
    let sandbox = project()?;
    sandbox.write("é dir/a b.c", sandbox.read("smooth.c")?)?;
    let database = json!([
        {"directory": sandbox.path(""), "file": "gone.c", "arguments": ["cc", "-O2", "-c", "gone.c"]},
        {"directory": sandbox.path("é dir"), "file": "a b.c", "command": "ccache cc -I.. -O2 -MD -MF a.d -o a.o -c 'a b.c'"},
    ]);
    sandbox.write("compile_commands.json", format!("\u{feff}{database:#}").replace('\n', "\r\n"))?;
    let run = sandbox.job("gridlift report compile_commands.json").succeed()?;
    assert!(run.stdout.starts_with("a b.c:4: smooth: lifted") && run.stderr.contains("gone.c"), "{run:?}");
    assert_eq!(std::fs::read_dir(sandbox.path("é dir"))?.count(), 1);
    Ok(())
}

#[test]
fn a_trace_has_the_phases_of_each_run() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.write("log", format!("{}\n{}\n", record("f\"", "a.c", "cuda", 1.0), record("g", "a.c", "cpu", 2.0)))?;
    sandbox.job("gridlift report log --trace trace.json").succeed()?;
    let trace: Value = serde_json::from_slice(&sandbox.read("trace.json")?)?;
    let events = trace["traceEvents"].as_array().into_iter().flatten();
    let spans: Value = events.map(|event| json!([event["name"], event["ts"], event["dur"]])).collect();
    let expected = json!([
        ["f\" copy-in", 100e6, 5e5],
        ["f\" kernels", 100.5e6, 2.5e5],
        ["f\" copy-out", 100.75e6, 2.5e5],
        ["g cores", 100e6, 2e6]
    ]);
    assert_eq!(spans, expected);
    Ok(())
}

#[test]
fn a_browser_shows_names_and_source_as_text() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let markup = "<script>document.title = 'ran'</script>";
    sandbox.write("a&b.c", format!("\u{feff}\r\n\r\n\r\nfor (;;) {markup} // é\r\n"))?;
    sandbox
        .write("log", format!("{}\n{}\n", record(markup, "a&b.c", "cuda", 1.0), record("g", "gone.c", "cpu", 2.0)))?;
    sandbox.write("page.html", sandbox.job("gridlift report --html log").succeed()?.stdout)?;
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --user-data-dir=profile --dump-dom";
    // Chromium refuses to run as root inside its sandbox.
    let as_root = (sandbox.job("id -u").succeed()?.stdout == "0\n").then_some("--no-sandbox");
    let page = sandbox.job(&format!("chromium {flags}")).args(as_root).arg(sandbox.path("page.html")).succeed()?.stdout;
    assert!(page.contains("<title>Gridlift report</title>"), "{page}");
    assert!(
        page.contains("data-line=\"4\">for (;;) &lt;script&gt;document.title = 'ran'&lt;/script&gt; // é</pre>"),
        "{page}"
    );
    assert!(page.contains("The source cannot be read") && page.contains("class=\"kernels\" style="), "{page}");
    Ok(())
}
