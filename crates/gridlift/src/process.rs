//! Runs the wrapped tools so that their diagnostics and exit status reach the caller unchanged.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus, Output};

use anyhow::{Context, Result, ensure};

/// Becomes the command. Returns only if it cannot start.
pub fn replace_with(command: &mut Command) -> Result<ExitCode> {
    Err(command.exec()).with_context(|| cannot_run(command))
}

/// Runs the command to its end.
pub fn wait_for(command: &mut Command) -> Result<ExitCode> {
    let status = command.status().with_context(|| cannot_run(command))?;
    Ok(exit_code(status))
}

/// Death by a signal gives the status that a shell would report.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    let killed = status.signal().map(|signal| 128 + signal);
    ExitCode::from(status.code().or(killed).unwrap_or(1) as u8)
}

/// Runs the command to its end, and keeps what it prints.
pub fn capture(command: &mut Command) -> Result<Output> {
    command.output().with_context(|| cannot_run(command))
}

/// What a command that must succeed prints.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = capture(command)?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{} failed: {}",
        command.get_program().display(),
        complaint.trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The gist of a tool's failure. Tools that scan a build's output must not take it for an error of the build's.
pub fn complaint(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let gist = text
        .lines()
        .find_map(|line| Some(line.split_once("error: ")?.1))
        .or(text.lines().last());
    gist.map_or_else(|| output.status.to_string(), str::to_owned)
}

fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}
