//! Each loop has one true verdict, at the user's line and in the user's names, and its advice works when it is followed.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gridlift_harness::{Language, Sandbox, environment};
use serde_json::Value;

/// None of these is in a source of the tests, so in a message each has leaked from the compiler's insides.
const JARGON: [&str; 9] = [
    "_Z", "_Q", "_R", "_Fortran", "llvm.", "line 0", "<array", "$LT", "arrayidx",
];
const REPORTING: &str = "--gridlift-targets=cpu --gridlift-report=verdicts";

/// The message for each line of a file.
type Messages = BTreeMap<u64, String>;

fn sources() -> Result<Sandbox> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/projects/remarks")?;
    Ok(sandbox)
}

/// Runs a compiler, and returns its verdicts, which must all be about `file`, and agree with the remarks if it prints any.
fn verdicts(sandbox: &Sandbox, line: &str, file: &str) -> Result<Messages> {
    sandbox.write("verdicts", "")?;
    let printed = sandbox
        .job(&format!("{line} {REPORTING}"))
        .succeed()?
        .stderr;
    let mut messages = Messages::new();
    for record in sandbox.text("verdicts")?.lines() {
        let record: Value = serde_json::from_str(record)?;
        let message = record["message"]
            .as_str()
            .context("a verdict has no message")?;
        ensure!(
            record["file"] == file && !JARGON.iter().any(|word| message.contains(word)),
            "{record}"
        );
        let earlier = messages.insert(
            record["line"].as_u64().context("a verdict has no line")?,
            message.to_owned(),
        );
        ensure!(
            earlier.is_none_or(|earlier| earlier == message),
            "a second verdict: {record}"
        );
    }
    if line.contains("-Rpass") {
        let remarks: Vec<_> = printed
            .lines()
            .filter(|line| line.contains("remark: "))
            .collect();
        ensure!(remarks.len() == messages.len(), "{messages:#?}\n{printed}");
        for (remark, (number, message)) in remarks.iter().zip(&messages) {
            ensure!(
                remark.contains(&format!("{file}:{number}:")) && remark.contains(message),
                "{remark}"
            );
        }
    }
    Ok(messages)
}

/// Checks a file against the comments on its loops, and then follows the advice to reorder.
fn check(sandbox: &Sandbox, line: &str, file: &str) -> Result<()> {
    let messages = verdicts(sandbox, line, file)?;
    let source = sandbox.text(file)?;
    let claims: BTreeMap<u64, &str> = (1..)
        .zip(source.lines())
        .filter_map(|(number, line)| Some((number, line.split_once(" => ")?.1)))
        .collect();
    ensure!(claims.keys().eq(messages.keys()), "{messages:#?}");
    let is_met = |number: &u64| messages[number].contains(claims[number]);
    let unmet: Vec<_> = claims
        .keys()
        .filter(|number| !is_met(number))
        .map(|number| (number, &messages[number]))
        .collect();
    ensure!(unmet.is_empty(), "{unmet:#?}");

    let reordered = verdicts(sandbox, &format!("{line} --gridlift-reorder"), file)?;
    for (number, before) in messages
        .iter()
        .filter(|(_, message)| message.starts_with("not lifted"))
    {
        let after = &reordered[number];
        ensure!(
            before.ends_with("[order]") == after.starts_with("lifted"),
            "line {number}: {before}\nand then: {after}"
        );
    }
    Ok(())
}

#[test]
fn each_loop_of_a_nest_says_how_it_runs() -> Result<()> {
    check(
        &sources()?,
        "gridlift cc -O2 -fno-math-errno -c nests.c -Rpass=gridlift -Rpass-missed=gridlift",
        "nests.c",
    )
}

#[test]
fn templates_are_explained_at_the_users_line() -> Result<()> {
    check(
        &sources()?,
        "gridlift c++ -O2 -c templates.cpp -Rpass=gridlift -Rpass-missed=gridlift",
        "templates.cpp",
    )
}

#[test]
fn fortran_is_explained_in_its_own_words() -> Result<()> {
    let sandbox = sources()?;
    check(
        &sandbox,
        "gridlift fc -O2 -c intrinsics.f90",
        "intrinsics.f90",
    )?;
    let report = sandbox.job("gridlift report verdicts").succeed()?.stdout;
    assert!(
        report.contains("intrinsics.f90:8: field::recur: not lifted"),
        "{report}"
    );
    Ok(())
}

#[test]
fn a_crates_iterator_is_explained_at_the_users_line() -> Result<()> {
    let sandbox = sources()?;
    let rustc = "gridlift rustc --edition=2021 -Copt-level=3";
    let library = sandbox.job(&format!("{rustc} --crate-type=rlib --crate-name=cells"));
    library
        .arg(sandbox.path("registry/src/cells/lib.rs"))
        .succeed()?;
    check(
        &sandbox,
        &format!("{rustc} --extern cells=libcells.rlib iterators.rs"),
        "iterators.rs",
    )
}

#[test]
fn link_time_optimisation_is_advised_only_where_it_is_off() -> Result<()> {
    let sandbox = sources()?;
    sandbox.write(
        "heavier.c",
        "double heavier(double x) { return x * x + 1; }",
    )?;
    sandbox.write("hidden.c", "double hidden(double x) { return x; }")?;
    sandbox.job("clang-22 -O2 -c hidden.c").succeed()?;
    let build = "gridlift cc -O2 caller.c heavier.c hidden.o";
    let before = verdicts(
        &sandbox,
        &format!("{build} --gridlift-separate-files"),
        "caller.c",
    )?;
    assert!(
        before[&7].contains("`heavier`") && before[&7].contains("-flto"),
        "{before:?}"
    );
    let after = verdicts(&sandbox, &format!("{build} -flto"), "caller.c")?;
    assert!(
        after[&7].starts_with("lifted")
            && after[&9].contains("`hidden`")
            && !after[&9].contains("-flto"),
        "{after:?}"
    );
    Ok(())
}

#[test]
fn a_file_outside_the_working_folder_keeps_its_whole_path() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let elsewhere = sources()?;
    for (compiler, name) in [
        ("cc -Rpass-missed=gridlift", "caller.c"),
        ("fc", "intrinsics.f90"),
    ] {
        let file = elsewhere.path(name).display().to_string();
        assert!(
            !verdicts(
                &sandbox,
                &format!("gridlift {compiler} -O2 -c {file}"),
                &file
            )?
            .is_empty()
        );
    }
    Ok(())
}

#[test]
fn llvms_own_remarks_are_only_about_the_users_functions() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.write(
        "scale.c",
        "void scale(int n, double *restrict to, const double *restrict from) {
           for (int i = 0; i < n; i++) to[i] = 2 * from[i];
         }",
    )?;
    let remarks_of = |compiler: &str| -> Result<Vec<String>> {
        let flags = "-O2 -c scale.c -Rpass=loop-vectorize -Rpass-analysis=loop-vectorize";
        let printed = sandbox
            .job(&format!("{compiler} {flags}"))
            .succeed()?
            .stderr;
        let remarks = printed.lines().filter(|line| line.contains("remark:"));
        Ok(remarks.map(str::to_owned).collect())
    };
    let expected = remarks_of(Language::C.plain())?;
    assert!(!expected.is_empty());
    assert_eq!(remarks_of("gridlift cc")?, expected);
    Ok(())
}

#[test]
fn a_fortran_remark_starts_with_a_path_that_leads_to_the_file() -> Result<()> {
    let sandbox = sources()?;
    let source = environment::repository("tests/projects/remarks/intrinsics.f90");
    for file in ["intrinsics.f90".to_owned(), source.display().to_string()] {
        let compile = format!("gridlift fc -O2 -c -Rpass-missed=gridlift {file}");
        let printed = sandbox.job(&compile).succeed()?.stderr;
        let (path, _) = printed.split_once(':').context("there is no remark")?;
        let path = Path::new(path);
        ensure!(path.is_absolute() && path.is_file(), "{printed}");
    }
    Ok(())
}
