//! Without `-flto`, the link lifts the loops that call other files, wherever it is certain which code those calls run.

use std::fs;

use anyhow::{Result, ensure};
use gridlift_harness::{Job, Run, Sandbox, same_output};

const OBJECTS: &str = "caller.o loss.o cube.o state.o";
const SOURCES: &str = "caller.c loss.c cube.c state.c";
/// The loops of `caller.c`.
const LOOPS: [&str; 3] = ["cool", "shake", "look_up"];
const OTHER_CUBE: &str = "double cube(double x) { return x - 4; }";

/// A copy of `tests/projects/files`, with a cache of its own.
struct Project(Sandbox);

impl Project {
    fn new() -> Result<Self> {
        let sandbox = Sandbox::new()?;
        sandbox.import("tests/projects/files")?;
        Ok(Self(sandbox))
    }

    /// One in which the files in C are compiled.
    fn compiled() -> Result<Self> {
        let project = Self::new()?;
        project.build(&format!("cc -O2 -c {SOURCES}"))?;
        Ok(project)
    }

    fn job(&self, line: &str) -> Job {
        self.0.job(line).env("XDG_CACHE_HOME", self.0.path("cache"))
    }

    /// Runs one of Gridlift's compilers, which must not complain.
    fn build(&self, line: &str) -> Result<()> {
        let build = self
            .job(&format!("gridlift {line} --gridlift-targets=cpu"))
            .succeed()?;
        ensure!(build.stderr.is_empty(), "{line}: {}", build.stderr);
        Ok(())
    }

    /// Builds a program with a plain compiler, and runs it.
    fn plain(&self, line: &str) -> Result<Run> {
        self.job(&format!("{line} -o plain")).succeed()?;
        self.job("./plain").succeed()
    }

    /// Runs `a.out`, which must print what the plain build does. Returns those of the functions whose loops are shared out.
    fn shared<'a>(&self, plain: &Run, functions: &[&'a str]) -> Result<Vec<&'a str>> {
        let run = self
            .job("./a.out")
            .on("cpu")
            .env("GRIDLIFT_THREADS", "3")
            .run()?;
        same_output(&run, plain, None)?;
        let is_shared = |function: &&str| {
            run.regions(function)
                .iter()
                .any(|record| record.threads > 1)
        };
        Ok(functions.iter().copied().filter(is_shared).collect())
    }

    /// The same, after linking these inputs with Gridlift and with clang.
    fn shared_after_link(&self, inputs: &str) -> Result<Vec<&'static str>> {
        self.build(&format!("cc {inputs}"))?;
        self.shared(&self.plain(&format!("clang-22 {inputs}"))?, &LOOPS)
    }
}

#[test]
fn objects_stay_the_plain_ones_and_their_program_is_lifted() -> Result<()> {
    let project = Project::compiled()?;
    assert_eq!(project.shared_after_link(OBJECTS)?, LOOPS);
    let first = project.0.read("a.out")?;
    project
        .job("clang-22 -O2 -c caller.c -o plain.o")
        .succeed()?;
    assert!(project.0.read("caller.o")? == project.0.read("plain.o")?);

    // The next link needs neither the sources nor a compiler's time, and gives the same program.
    for source in SOURCES.split(' ') {
        project.0.write(source, "not C")?;
    }
    project.build(&format!("cc {OBJECTS}"))?;
    assert!(project.0.read("a.out")? == first);
    assert!(
        project.shared_after_link(&format!("{OBJECTS} -Wl,--gc-sections -fuse-ld=lld"))? == LOOPS
    );

    project.build(&format!("cc {OBJECTS} --gridlift-separate-files"))?;
    let plain = project.plain(&format!("clang-22 {OBJECTS}"))?;
    assert!(project.shared(&plain, &LOOPS)?.is_empty());
    Ok(())
}

#[test]
fn one_command_needs_no_cache_and_says_what_it_has_lifted() -> Result<()> {
    let project = Project::new()?;
    project
        .0
        .write("cache", "a file, so that no folder can be made")?;
    let build = format!("gridlift cc -O2 -g {SOURCES} -Rpass=gridlift --gridlift-report=verdicts");
    let remarks = project.job(&build).succeed()?.stderr;
    assert!(
        remarks.contains("caller.c:10: remark: at the link, lifted to all cores and to a GPU"),
        "{remarks}"
    );
    let plain = project.plain(&format!("clang-22 -O2 {SOURCES}"))?;
    assert_eq!(project.shared(&plain, &LOOPS)?, LOOPS);
    let on_device = project.job("./a.out").on("opencl").run()?;
    same_output(&on_device, &plain, None)?;
    assert!(
        on_device
            .regions("cool")
            .iter()
            .any(|record| record.device == "opencl")
    );

    let report = project.job("gridlift report verdicts").succeed()?.stdout;
    assert!(
        report.contains("caller.c:10: cool: lifted") && !report.contains("cool: not lifted"),
        "{report}"
    );
    Ok(())
}

#[test]
fn callers_and_callees_may_lie_in_archives() -> Result<()> {
    let project = Project::compiled()?;
    let folder = "d\u{e9}j\u{e0} \"vu\"";
    fs::create_dir(project.0.path(folder))?;
    project
        .job("ar rc")
        .arg(format!("{folder}/liball.a"))
        .args(OBJECTS.split(' '))
        .succeed()?;
    let archive = project.0.read(&format!("{folder}/liball.a"))?;
    project.job("gridlift cc -l all -L").arg(folder).succeed()?;
    let plain = project.plain(&format!("clang-22 {OBJECTS}"))?;
    assert_eq!(project.shared(&plain, &LOOPS)?, LOOPS);
    assert!(project.0.read(&format!("{folder}/liball.a"))? == archive);

    project
        .job("ar rcT thin.a loss.o cube.o state.o")
        .succeed()?;
    assert_eq!(project.shared_after_link("caller.o thin.a")?, LOOPS);
    Ok(())
}

#[test]
fn a_loop_stays_serial_if_its_call_may_run_other_code() -> Result<()> {
    let project = Project::compiled()?;
    let all_but_cool = &LOOPS[1..];
    project.0.write("other.c", OTHER_CUBE)?;
    project.job("clang-22 -O2 -fPIC -c other.c").succeed()?;
    project.job("ar rc other.a other.o").succeed()?;
    project.job("ar rc cube.a cube.o").succeed()?;
    for cubes in ["other.a cube.a", "other.o cube.a"] {
        let inputs = format!("caller.o loss.o state.o {cubes}");
        assert_eq!(project.shared_after_link(&inputs)?, all_but_cool, "{cubes}");
    }

    project
        .0
        .write("wrapper.c", OTHER_CUBE.replace("cube", "__wrap_cube"))?;
    project.0.write("script", "cube = __wrap_cube;")?;
    for redirection in [
        "-Wl,--wrap=cube",
        "-Wl,--defsym=cube=__wrap_cube",
        "script",
        "-Wl,-z,muldefs",
    ] {
        let inputs = format!("wrapper.c {OBJECTS} {redirection}");
        assert!(
            project.shared_after_link(&inputs)?.is_empty(),
            "{redirection}"
        );
    }

    // The same path now holds an object that Gridlift has not made.
    fs::copy(project.0.path("other.o"), project.0.path("cube.o"))?;
    assert_eq!(project.shared_after_link(OBJECTS)?, all_but_cool);
    project.build("cc -O2 -ffp-contract=off -c cube.c")?;
    assert_eq!(project.shared_after_link(OBJECTS)?, all_but_cool);
    Ok(())
}

#[test]
fn a_shared_library_only_takes_in_what_no_other_can_replace() -> Result<()> {
    let project = Project::new()?;
    project.0.write("other.c", OTHER_CUBE)?;
    project.build("cc -O2 -fPIC -fvisibility=hidden -c loss.c state.c")?;
    project.build("cc -O2 -fPIC -c caller.c cube.c")?;
    project.build(&format!("cc -shared {OBJECTS} -o liball.so"))?;
    let program = "other.c -L. -lall -Wl,-rpath,$ORIGIN";
    project.build(&format!("cc {program}"))?;
    let plain = project.plain("clang-22 caller.o loss.o state.o other.c")?;
    assert_eq!(project.shared(&plain, &LOOPS)?, &LOOPS[1..]);
    Ok(())
}

#[test]
fn two_builds_with_the_same_objects_keep_their_own_flags() -> Result<()> {
    let project = Project::compiled()?;
    project.build("cc -O2 -c caller.c -o skipping.o --gridlift-skip=cool")?;
    assert!(project.0.read("caller.o")? == project.0.read("skipping.o")?);
    assert_eq!(project.shared_after_link(OBJECTS)?, LOOPS);
    let others = "loss.o cube.o state.o";
    assert_eq!(
        project.shared_after_link(&format!("skipping.o {others}"))?,
        &LOOPS[1..]
    );
    fs::copy(project.0.path("caller.o"), project.0.path("either.o"))?;
    assert!(
        project
            .shared_after_link(&format!("either.o {others}"))?
            .is_empty()
    );
    Ok(())
}

#[test]
fn a_damaged_cache_costs_only_speed() -> Result<()> {
    let project = Project::compiled()?;
    for folder in fs::read_dir(project.0.path("cache/gridlift/units-1"))? {
        for file in fs::read_dir(folder?.path())? {
            let path = file?.path();
            let bytes = fs::read(&path)?;
            let header = bytes.iter().take_while(|&&byte| byte != b'\n').count();
            fs::write(path, &bytes[..header + 100])?;
        }
    }
    let link = project.job(&format!("gridlift cc {OBJECTS}")).succeed()?;
    assert!(
        link.stderr.contains("warning") && link.stderr.contains("damaged"),
        "{}",
        link.stderr
    );
    let plain = project.plain(&format!("clang-22 {OBJECTS}"))?;
    assert!(project.shared(&plain, &LOOPS)?.is_empty());
    Ok(())
}

#[test]
fn fortran_passes_a_seed_to_a_module() -> Result<()> {
    let project = Project::new()?;
    project.build("fc -O2 -c random.f90")?;
    project.build("fc -O2 -c sample.f90")?;
    project.build("fc random.o sample.o")?;
    let plain = project.plain("flang-22 -O2 random.f90 sample.f90")?;
    assert!(!project.shared(&plain, &["fill", "_QQmain"])?.is_empty());
    Ok(())
}

#[test]
fn a_method_of_another_file_may_throw() -> Result<()> {
    let project = Project::new()?;
    project.build("c++ -O2 -g -c chain.cpp spring.cpp")?;
    project.build("c++ chain.o spring.o")?;
    let plain = project.plain("clang++-22 -O2 chain.cpp spring.cpp")?;
    assert!(plain.stdout.starts_with("thrown"));
    assert_eq!(project.shared(&plain, &["pull"])?, ["pull"]);
    Ok(())
}
