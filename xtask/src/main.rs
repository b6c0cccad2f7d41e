//! The project's own tasks, behind `./x`. Each runs in the repository's root.

mod environment;
mod setup;
mod shell;
mod test;

use anyhow::{Result, bail};

const HELP: &str = "\
./x setup          install the compilers, the test OpenCL device and NVIDIA's assembler
./x env            print the variables that put them and the built compiler in reach: eval \"$(./x env)\"
./x test           set up, lint and run all tests
./x test ARGS      build, then run `cargo test ARGS` with those variables";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["setup"] => setup::run(),
        ["env"] => environment::print(),
        ["test"] => test::everything(),
        ["test", ref chosen @ ..] => test::only(chosen),
        [] | ["help" | "--help"] => {
            println!("{HELP}");
            Ok(())
        }
        _ => bail!("unknown task '{}'; the tasks are\n{HELP}", arguments.join(" ")),
    }
}
