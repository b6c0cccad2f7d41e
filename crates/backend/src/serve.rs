//! `serve`: many compiles in one process, since loading LLVM takes longer than most kernels do.
//!
//! Each line of input is a JSON array with the arguments of one `compile`. The answer is one line of JSON too: `null`, or
//! the error as a string.

use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::Result;

use crate::compile;

pub fn run() -> Result<()> {
    for request in io::stdin().lines() {
        let arguments: Vec<OsString> = serde_json::from_str(&request?)?;
        let outcome = compile::run(lexopt::Parser::from_args(arguments));
        let error = outcome.err().map(|error| format!("{error:#}"));
        writeln!(io::stdout(), "{}", serde_json::to_string(&error)?)?;
    }
    Ok(())
}
