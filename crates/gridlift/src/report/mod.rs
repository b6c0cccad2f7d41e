//! `gridlift report`: joins the compiler's verdicts on loops with the logs of runs.

mod drawing;
mod homecomings;
mod html;
mod inputs;
mod loops;
mod runs;
mod terminal;
mod trace;

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

pub use self::html::head;
use self::inputs::Inputs;
pub use self::inputs::{lacks_runtime, missing_runtime_note};
use self::loops::Report;
pub use self::loops::{count, demangle, duration, flag_in, source_name};
pub use self::runs::Record;
pub use self::terminal::printable;
use self::trace::Trace;

/// The command's arguments.
#[derive(clap::Args)]
pub struct Request {
    /// Source files, a compile_commands.json, built programs, and files from GRIDLIFT_LOG or --gridlift-report
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// Print JSON
    #[arg(long, conflicts_with = "html")]
    json: bool,
    /// Print one self-contained page
    #[arg(long)]
    html: bool,
    /// Also write the runs to a file that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Flags for compiling the source files, after full optimisation
    #[arg(last = true)]
    flags: Vec<String>,
}

/// Prints the report.
pub fn run(request: &Request) -> Result<()> {
    let create = |path: &PathBuf| {
        fs::File::create(path).with_context(|| format!("cannot write {}", path.display()))
    };
    let mut inputs = Inputs::new(
        request
            .trace
            .as_ref()
            .map(create)
            .transpose()?
            .map(Trace::begin)
            .transpose()?,
    )?;
    for path in &request.inputs {
        inputs
            .add(path, &request.flags)
            .with_context(|| path.display().to_string())?;
    }
    let report = Report::new(inputs.finish()?);
    if request.json {
        writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&report)?)?;
    } else if request.html {
        writeln!(io::stdout(), "{}", html::page(&report).into_string())?;
    } else {
        terminal::print(&report, &mut anstream::stdout().lock())?;
    }
    Ok(())
}
