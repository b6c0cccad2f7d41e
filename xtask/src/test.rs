//! Lints and tests. Everything uses the release profile, so that each crate is compiled once.

use std::process::Command;

use anyhow::Result;

use crate::{setup, shell};

/// What CI runs.
pub fn everything() -> Result<()> {
    setup::run()?;
    shell::cargo(&["fmt", "--all", "--check"])?;
    shell::run(Command::new("shellcheck").args(["x", ".ci/run"]))?;
    shell::cargo(&["clippy", "--release", "--workspace", "--all-targets", "--", "-D", "warnings"])?;
    only(&["--workspace", "--no-fail-fast"])
}

/// Runs the tests that cargo's arguments choose. Some run the compiler, so it is built first.
pub fn only(arguments: &[&str]) -> Result<()> {
    shell::build()?;
    shell::cargo(&[&["test", "--release"], arguments].concat())
}
