//! Builds the runtime as one relocatable object for the command to carry, and gives the command its other names.

use std::env;
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use gridlift_abi::ENTRY_SYMBOL;

/// Cargo cannot name a program `gridlift-c++`, so all of these are links to one executable.
const ALIASES: [&str; 6] =
    ["gridlift-cc", "gridlift-c++", "gridlift-fc", "gridlift-rustc", "gridlift-ld", "cargo-gridlift"];

fn main() -> Result<()> {
    for input in ["../runtime/src", "../runtime/Cargo.toml", "../abi/src"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let target = env::var("TARGET")?;
    println!("cargo::rustc-env=GRIDLIFT_HOST={target}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let archive = build_runtime(&out, &target)?;
    prelink(&archive, &out.join("gridlift-runtime.o"))?;
    link_aliases(out.ancestors().nth(3).context("OUT_DIR is not inside a profile's folder")?)
}

/// The outer build holds the lock on its own target directory, and cannot give one crate `panic = "abort"`.
fn build_runtime(out: &Path, target: &str) -> Result<PathBuf> {
    let folder = out.join("runtime");
    run(Command::new(env::var("CARGO")?)
        .args(["rustc", "--package=gridlift-runtime", "--crate-type=staticlib", "--profile=runtime"])
        .args(["--target", target, "--target-dir"])
        .arg(&folder)
        // The object runs on users' machines, so it must not inherit flags such as `target-cpu`.
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .env_remove("RUSTC_WORKSPACE_WRAPPER"))?;
    Ok(folder.join(target).join("runtime/libgridlift_runtime.a"))
}

/// Leaves only the entry global, so that the runtime's copy of `std` cannot clash with a Rust program's.
fn prelink(archive: &Path, object: &Path) -> Result<()> {
    run(Command::new("ld")
        .args(["-r", "--gc-sections", "--force-group-allocation", "-u", ENTRY_SYMBOL, "-o"])
        .args([object, archive]))?;
    run(Command::new("objcopy")
        .args(["--keep-global-symbol", ENTRY_SYMBOL, "--strip-debug"])
        .args(["--remove-section=.llvmbc", "--remove-section=.llvmcmd"])
        // The runtime never unwinds, so a program need not link an unwinder for it.
        .args(["--wildcard", "--weaken-symbol=_Unwind_*"])
        .arg(object))
}

fn link_aliases(folder: &Path) -> Result<()> {
    for alias in ALIASES {
        match symlink("gridlift", folder.join(alias)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            result => result.with_context(|| format!("cannot create {alias} in {}", folder.display()))?,
        }
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
