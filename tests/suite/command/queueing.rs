//! What the runtime does between a plan and a driver: graphs, slices and overlapping copies.

use std::collections::BTreeSet;

use anyhow::Result;
use gridlift_harness::{Run, Sandbox};

use crate::devices::{places, run_right};
use crate::project;

fn built(source: &str) -> Result<Sandbox> {
    let sandbox = project()?;
    sandbox.build_both(
        source.as_ref(),
        "-O2",
        "--gridlift-emit=stages --gridlift-targets=cpu,opencl,cuda,hip:gfx942",
    )?;
    Ok(sandbox)
}

/// The lines of the latest trace that end with this.
fn traced(sandbox: &Sandbox, end: &str) -> Result<usize> {
    Ok(sandbox.text("trace")?.lines().filter(|line| line.ends_with(end)).count())
}

/// Has calls fail in turn: among those from the first of one name on, one for each name and predecessor.
fn with_failures(sandbox: &Sandbox, arguments: &str, script: &[(&str, &str)], from: &str) -> Result<Vec<Run>> {
    run_right(sandbox, arguments, "cuda", script)?;
    let trace = sandbox.text("trace")?;
    let (calls, mut seen) = (trace.lines().filter(|line| !line.contains(' ')).collect::<Vec<_>>(), BTreeSet::new());
    let numbers = (1..calls.len()).skip_while(|&number| calls[number] != from);
    let failing = |number: usize| {
        run_right(sandbox, arguments, "cuda", &[script, &[("DOUBLE_FAIL_AT", &number.to_string())]].concat())
    };
    numbers.filter(|&number| seen.insert((calls[number - 1], calls[number]))).map(failing).collect()
}

#[test]
fn a_time_loop_replays_as_a_graph_or_does_without() -> Result<()> {
    let sandbox = built("steps.c")?;
    for device in ["cuda", "hip"] {
        let run = run_right(&sandbox, "401 2", device, &[])?;
        assert_eq!((places(&run), run.log[1].launches), (vec![(device, None); 2], 802));
        assert_eq!(traced(&sandbox, "GraphInstantiateWithFlags")?, 1);
        assert!(traced(&sandbox, "LaunchKernel")? + traced(&sandbox, "GraphLaunch")? < 200);
    }
    let run = run_right(&sandbox, "60 2", "hip", &[("DOUBLE_CAPTURES", "0")])?;
    assert_eq!(places(&run), [("cpu", Some("error")), ("hip", None)]);

    // So small a card keeps no buffer between calls, and with them goes the graph.
    run_right(&sandbox, "60 2", "cuda", &[("DOUBLE_MEMORY", "5000")])?;
    assert_eq!(traced(&sandbox, "GraphExecDestroy")?, 2);

    let runs = with_failures(&sandbox, "60 2", &[], "cuStreamBeginCapture_v2")?;
    let without_graphs = runs.iter().filter(|run| places(run) == [("cuda", None); 2]).count();
    assert!((3..runs.len() - 3).contains(&without_graphs), "{without_graphs} of {}", runs.len());
    Ok(())
}

#[test]
fn arrays_that_exceed_the_card_stream_through_it() -> Result<()> {
    let (sandbox, array) = (built("large.c")?, 8 * 301 * 203);
    for device in ["cuda", "hip"] {
        let whole = run_right(&sandbox, "bspc 301 203", device, &[])?;
        assert_eq!(whole.log.iter().map(|record| record.launches).collect::<Vec<_>>(), [1, 1, 1, 2]);
        let streamed = run_right(&sandbox, "bspc 301 203", device, &[("DOUBLE_MEMORY", "150000")])?;
        assert_eq!(places(&streamed), [(device, None); 4]);
        assert!(traced(&sandbox, "copy beside a kernel")? > 20);
        for (whole, streamed) in whole.log.iter().zip(&streamed.log).take(3) {
            // A reduction reads a little for each slice.
            let has_grown = streamed.bytes_in > whole.bytes_in || streamed.bytes_out > whole.bytes_out + array / 100;
            assert!(streamed.launches > 8 && !has_grown, "{streamed:?} against {whole:?}");
        }
    }
    let script = [("DOUBLE_MEMORY", "900000"), ("DOUBLE_TAKEN", "800000"), ("GRIDLIFT_RESIDENT", "1")];
    assert_eq!(places(&run_right(&sandbox, "pcsbp 301 203", "cuda", &script)?), [("cuda", None); 5]);
    let run = run_right(&sandbox, "sp 5 9000", "cuda", &[("DOUBLE_MEMORY", "100000")])?;
    assert_eq!(places(&run), [("cpu", Some("memory")); 2]);

    let runs = with_failures(&sandbox, "ss 60 50", &[("DOUBLE_MEMORY", "30000")], "cuStreamWaitEvent")?;
    assert!(runs.iter().filter(|run| places(run) == [("cpu", Some("error")), ("cuda", None)]).count() > 10);
    Ok(())
}

#[test]
fn a_large_upload_overlaps_the_kernels() -> Result<()> {
    let sandbox = built("large.c")?;
    let run = run_right(&sandbox, "s 3000 3000", "cuda", &[])?;
    assert_eq!((places(&run), run.log[0].launches), (vec![("cuda", None)], 2));
    assert!(run.log[0].bytes_in.max(run.log[0].bytes_out) <= 8 * 3000 * 3000);
    assert!(traced(&sandbox, "copy beside a kernel")? > 0);
    Ok(())
}
