//! The flags that begin with `--gridlift-`.

use std::ffi::OsStr;
use std::path;

use anyhow::{Context, Result, anyhow, bail};
use gridlift_options::{Options, Target};

use super::{strip_prefix, suggestion};
use crate::installation;

const FLAGS: [&str; 8] = [
    "--gridlift-emit",
    "--gridlift-report",
    "--gridlift-skip",
    "--gridlift-targets",
    "--gridlift-reorder",
    "--gridlift-exact-math",
    "--gridlift-whole-program",
    "--gridlift-separate-files",
];
const DEFAULT_AMD_CHIPS: [&str; 3] = ["gfx90a", "gfx942", "gfx1100"];

/// Whether the argument is meant for Gridlift rather than for the wrapped tool.
pub fn is_own(argument: &OsStr) -> bool {
    strip_prefix(argument, "--gridlift-").is_some()
}

/// Records one flag for which [`is_own`] holds.
pub fn apply(options: &mut Options, argument: &OsStr) -> Result<()> {
    let text = argument.to_string_lossy();
    match text
        .split_once('=')
        .map_or((&*text, None), |(name, value)| (name, Some(value)))
    {
        ("--gridlift-reorder", None) => options.reorder = true,
        ("--gridlift-exact-math", None) => options.exact_math = true,
        ("--gridlift-whole-program", None) => options.whole_program = true,
        ("--gridlift-separate-files", None) => options.separate_files = true,
        (
            name @ ("--gridlift-reorder"
            | "--gridlift-exact-math"
            | "--gridlift-whole-program"
            | "--gridlift-separate-files"),
            Some(_),
        ) => {
            bail!("{name} takes no value")
        }
        ("--gridlift-emit", None | Some("")) => {
            bail!("--gridlift-emit needs a folder, as in --gridlift-emit=stages")
        }
        ("--gridlift-emit", Some(_)) => {
            // Cargo runs each compile in its own folder.
            options.emit = strip_prefix(argument, "--gridlift-emit=")
                .map(path::absolute)
                .transpose()?;
        }
        ("--gridlift-report", None | Some("")) => {
            bail!("--gridlift-report needs a file, as in --gridlift-report=loops")
        }
        ("--gridlift-report", Some(_)) => {
            options.report = strip_prefix(argument, "--gridlift-report=")
                .map(path::absolute)
                .transpose()?;
        }
        ("--gridlift-skip", None | Some("")) => {
            bail!("--gridlift-skip needs a pattern, as in --gridlift-skip='init_*'")
        }
        ("--gridlift-skip", Some(pattern)) => options.skip.push(pattern.into()),
        ("--gridlift-targets", None | Some("")) => {
            bail!("--gridlift-targets needs a list, as in --gridlift-targets=cpu,cuda")
        }
        ("--gridlift-targets", Some(list)) => {
            options.targets.clear();
            for word in list.split(',') {
                let target = word.parse().map_err(|error| {
                    anyhow!(
                        "--gridlift-targets: {error}{}",
                        suggestion(word, &["cpu", "cuda", "opencl", "hip:CHIP"])
                    )
                })?;
                if !options.targets.contains(&target) {
                    options.targets.push(target);
                }
            }
        }
        (name, _) => bail!("unknown flag '{name}'{}", suggestion(name, &FLAGS)),
    }
    Ok(())
}

/// The value of the plugin's variable.
pub fn encode(mut options: Options) -> Result<String> {
    complete(&mut options)?;
    serde_json::to_string(&options).context("cannot pass the options to the plugin")
}

/// Fills in what the flags left open.
pub fn complete(options: &mut Options) -> Result<()> {
    options.backend = installation::backend();
    options.build_records = installation::build_records();
    options.rocm_bitcode = installation::rocm_bitcode();
    if options.libdevice.is_none() {
        options.libdevice = installation::libdevice()?;
    }
    if options.targets.is_empty() {
        options.targets = vec![Target::Cpu, Target::Cuda, Target::OpenCl];
        if options.rocm_bitcode.is_some() {
            options
                .targets
                .extend(DEFAULT_AMD_CHIPS.map(|chip| Target::Hip(chip.to_owned())));
        }
    }
    Ok(())
}
