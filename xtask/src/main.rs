//! The project's own tasks, behind `./x`. Each runs in the repository's root.

mod arm;
mod bench;
mod compile_time;
mod demo;
mod fuzz;
mod lint;
mod setup;
mod shell;
mod simulate;
mod soak;
mod sweep;
mod test;

use anyhow::{Result, bail};
use gridlift_harness::{environment, package};

const HELP: &str = "\
./x demo           install LLVM, build, and run three examples beside clang
./x setup          install all that the compiler and its tests need
./x setup --build  install only what it takes to build the compiler
./x env            print the variables that put them and the built compiler in reach: eval \"$(./x env)\"
./x test           set up, lint and run all tests
./x test ARGS      build, then run `cargo test ARGS` with those variables
./x lint           the linters alone
./x arm            run the corpus, the traps and tests/programs for 64-bit Arm, under qemu
./x arm --runtime  only build the runtime that --target=aarch64-linux-gnu needs; ./x package then includes it
./x bench [NAMES]  time the corpus beside clang, Polly and OpenBLAS; without names, update docs/performance.md
./x bench --applications
                   time the programs with the traits of applications, with nothing set; update the same page
./x bench --losses [NAMES]
                   time programs that have little to gain, with nothing set; without names, update the same page
./x bench --cores [NAMES]
                   predict the corpus on 16 and 64 cores from its task graphs; without names, update the same page
./x bench --gpu    pack the corpus for a GPU's machine; with the file of results from there, update the same page
./x simulate LOG   work out from the log of a run on any GPU or on opencl what an H100 would take
./x fuzz N [SEED]  compare N generated loop nests with clang, and shrink each fault to a test
./x fuzz --nests|--outer|--steps|--buffers|--idle|--solvers|--scatters N [SEED]
                   the same with one family of loops
./x soak [NAMES]   build and test six of Debian's source packages, and Csmith's programs
./x compile-time   measure what Gridlift adds to a build
./x package        make a .deb in target/release";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["setup"] => setup::run(),
        ["setup", "--build"] => setup::for_compiler(),
        ["env"] => print_variables(),
        ["demo"] => demo::run(),
        ["arm"] => arm::test_everything(),
        ["arm", "--runtime"] => {
            setup::for_compiler()?;
            arm::build_runtime()
        }
        ["lint"] => lint::run(),
        ["bench", "--applications"] => bench::applications::run(),
        ["bench", "--losses", ref names @ ..] => bench::losses::run(names),
        ["bench", "--cores", ref names @ ..] => bench::cores::run(names),
        ["bench", "--gpu"] => bench::gpu::pack(),
        ["bench", "--gpu", results] => bench::gpu::report(results.as_ref()),
        ["bench", ref names @ ..] => bench::run(names),
        ["fuzz", ref words @ ..] => fuzz::run(words),
        ["simulate", log] => simulate::run(log.as_ref()),
        ["soak", ref names @ ..] => soak::run(names),
        ["compile-time"] => compile_time::run(),
        ["package"] => {
            setup::for_compiler()?;
            shell::build()?;
            println!(
                "{}",
                package::build(&environment::release_folder())?.display()
            );
            Ok(())
        }
        ["test"] => test::everything(),
        ["test", ref chosen @ ..] => test::only(chosen),
        [] | ["help" | "--help"] => {
            println!("{HELP}");
            Ok(())
        }
        _ => bail!(
            "unknown task '{}'; the tasks are\n{HELP}",
            arguments.join(" ")
        ),
    }
}

/// For a POSIX shell.
fn print_variables() -> Result<()> {
    for (name, value) in environment::variables()? {
        println!(
            "export {name}='{}'",
            value.to_string_lossy().replace('\'', r"'\''")
        );
    }
    Ok(())
}
