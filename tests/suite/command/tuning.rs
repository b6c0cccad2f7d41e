//! Variants of a kernel, and `gridlift tune`.

use anyhow::{Context, Result};
use gridlift_harness::{Job, Run, Sandbox, same_output};
use serde_json::Value;

use crate::assert_refuses;

/// It adds to what it reads, so a trial run that reached the program's memory would show.
const PRODUCT: &str = r#"
    #include <stdio.h>
    #include <stdlib.h>
    __attribute__((noinline)) void product(int n, float *restrict c, const float *a, const float *b) {
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
    __attribute__((annotate("gridlift_skip"))) int main(int argc, char **argv) {
        int n = atoi(argv[1]);
        float *c = calloc(n * n, 4), *a = calloc(n * n, 4), sum = 0;
        for (int i = 0; i < n * n; i++) a[i] = i % 7 - 3;
        product(n, c, a, a);
        product(n, c, a, a);
        for (int i = 0; i < n * n; i++) sum = sum / 2 + c[i];
        printf("%a %s\n", sum, argv[argc - 1]);
        return 3;
    }"#;
const FILE: &str = "my caché/tuning.jsonl";

#[test]
fn tune_stores_winners_that_later_runs_take() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.write("product.c", PRODUCT)?;
    sandbox.build_both("product.c".as_ref(), "-O2", "--gridlift-targets=opencl")?;
    let job = |line: &str| {
        sandbox
            .job(line)
            .on("opencl")
            .env("GRIDLIFT_CACHE", sandbox.path("my caché"))
    };
    let plain = sandbox.job("./plain 70 --help").run()?;
    let right = |mut job: Job| -> Result<Run> {
        let run = job.run()?;
        same_output(&run, &plain, None).map(|()| run)
    };
    let threads = |job: Job| right(job).map(|run| run.log[0].threads);
    let [first, second] =
        ["0", "1"].map(|number| threads(job("./lifted 70 --help").env("GRIDLIFT_VARIANT", number)));
    let by_variant = [first?, second?];
    let modelled = threads(job("./lifted 70 --help"))?;
    assert_ne!(by_variant[0], by_variant[1]);

    sandbox.write(FILE, "{\"version\": 1, \"cut short")?;
    let tuned = right(job("gridlift tune -- ./lifted 70 --help"))?;
    assert!(
        tuned.stderr.contains("product.c:5: ") && tuned.stderr.contains("stored 1 winner "),
        "{}",
        tuned.stderr
    );
    assert_eq!(
        tuned
            .log
            .iter()
            .map(|record| record.launches)
            .collect::<Vec<_>>(),
        [1, 1]
    );
    let text = sandbox.text(FILE)?;
    let (damaged, stored) = text.split_once('\n').unwrap_or_default();
    assert!(damaged.ends_with("cut short"));
    let stored: Value = serde_json::from_str(stored)?;
    assert_eq!(
        tuned.log[1].threads,
        by_variant[stored["winner"].as_u64().unwrap_or(9) as usize]
    );

    // The model's loser is made the winner. Later lines would undo that if they counted.
    let loser = usize::from(modelled == by_variant[0]);
    let line = |winner: usize, field: &str, value: Value| {
        let mut record = stored.clone();
        (record["winner"], record[field]) = (winner.into(), value);
        format!("{record}\r\n")
    };
    let foreign = [
        ("version", 2.into()),
        ("device", "another".into()),
        ("code", "0".into()),
        ("size", 40.into()),
    ];
    let foreign = foreign
        .map(|(field, value)| line(1 - loser, field, value))
        .concat();
    sandbox.write(
        FILE,
        format!(
            "\u{feff}{}{foreign}{damaged}",
            line(loser, "line", 0.into())
        ),
    )?;
    assert_eq!(threads(job("./lifted 70 --help"))?, by_variant[loser]);
    // A released Gridlift wrote this line for the same loop. Only the device and its code are this machine's.
    let mut released: Value = serde_json::from_str(include_str!("../../released/tuning.jsonl"))?;
    for field in ["device", "code"] {
        released[field] = stored[field].clone();
    }
    released["winner"] = loser.into();
    sandbox.write(FILE, format!("{released}\n"))?;
    assert_eq!(threads(job("./lifted 70 --help"))?, by_variant[loser]);
    sandbox.write(FILE, line(77, "line", 0.into()))?;
    assert_eq!(threads(job("./lifted 70 --help"))?, modelled);

    let idle = right(job("gridlift tune ./lifted 70 --help").on("off"))?;
    assert!(
        idle.stderr.contains("no region with variants ran on a GPU"),
        "{}",
        idle.stderr
    );
    assert_refuses(
        job("gridlift tune -- ./lifted 70").env("GRIDLIFT_CACHE", "/dev/null"),
        "set GRIDLIFT_CACHE",
    )?;
    assert_refuses(job("gridlift tune -- ./missing"), "cannot run ./missing")
}

#[test]
fn a_plan_tells_the_runtime_how_many_groups_of_each_variant_are_resident() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.write("product.c", PRODUCT)?;
    sandbox
        .job("gridlift cc -O2 -c product.c --gridlift-targets=opencl --gridlift-emit=stages")
        .succeed()?;
    let plan = sandbox
        .files("stages", "txt")
        .into_iter()
        .find(|file| file.to_string_lossy().ends_with("6-gpu.txt"));
    let plan = std::fs::read_to_string(plan.context("there is no GPU plan")?)?;
    // A candidate's cost is the plan's only floating-point constant, and follows its number of resident groups.
    let stored: Vec<_> = plan
        .lines()
        .filter_map(|line| Some(line.trim().strip_prefix("host[")?.split_once("] = ")?.1))
        .collect();
    let is_cost = |value: &str| value.contains('.') && value.parse::<f64>().is_ok();
    let resident: Vec<_> = stored
        .windows(2)
        .filter(|pair| is_cost(pair[1]))
        .map(|pair| pair[0])
        .collect();
    assert_eq!(resident, ["1", "2"]);
    assert!(plan.contains(" resident 2 "));
    Ok(())
}
