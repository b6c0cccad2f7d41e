//! Makes the Debian package.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use gridlift_harness::environment;

use crate::shell;

const PARTS: [&str; 3] = ["gridlift", "gridlift-backend", "libgridlift_plugin.so"];
const PUBLIC_NAMES: [&str; 4] = ["gridlift-cc", "gridlift-c++", "gridlift-fc", "cargo-gridlift"];
const PRIVATE_NAMES: [&str; 2] = ["gridlift-ld", "gridlift-rustc"];
const PRINTED: [(&str, &[&str]); 4] = [
    ("usr/share/man/man1/gridlift.1", &["manual"]),
    ("usr/share/bash-completion/completions/gridlift", &["completions", "bash"]),
    ("usr/share/zsh/vendor-completions/_gridlift", &["completions", "zsh"]),
    ("usr/share/fish/vendor_completions.d/gridlift.fish", &["completions", "fish"]),
];

/// Leaves it in `target/release`.
pub fn run() -> Result<()> {
    shell::build()?;
    let (built, tree) = (environment::release_folder(), tempfile::tempdir()?);
    let place = |path: &str| -> Result<_> {
        let path = tree.path().join(path);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        Ok(path)
    };
    for part in PARTS {
        shell::run(
            Command::new("strip").arg("-o").arg(place(&format!("usr/lib/gridlift/{part}"))?).arg(built.join(part)),
        )?;
    }
    for name in PUBLIC_NAMES.into_iter().chain(PRIVATE_NAMES) {
        symlink("gridlift", place(&format!("usr/lib/gridlift/{name}"))?)?;
    }
    for name in PUBLIC_NAMES.into_iter().chain(["gridlift"]) {
        symlink("../lib/gridlift/gridlift", place(&format!("usr/bin/{name}"))?)?;
    }
    for (path, arguments) in PRINTED {
        fs::write(place(path)?, shell::output(Command::new(built.join("gridlift")).args(arguments))?)?;
    }
    for notice in ["LICENSE-MIT", "LICENSE-APACHE", "NOTICE.md"] {
        fs::copy(notice, place(&format!("usr/share/doc/gridlift/{notice}"))?)?;
    }
    fs::write(place("DEBIAN/control")?, control()?)?;
    archive(tree.path(), &built)
}

fn control() -> Result<String> {
    let architecture = shell::output(Command::new("dpkg").arg("--print-architecture"))?;
    Ok(format!(
        "Package: gridlift\n\
         Version: {}\n\
         Architecture: {architecture}\
         Maintainer: The Gridlift project\n\
         Section: devel\n\
         Depends: clang-22, libllvm22, libclc-22, lld-22, libc6, libstdc++6\n\
         Recommends: flang-22, ocl-icd-libopencl1, python3-pip\n\
         Description: compiler that runs the loops of unchanged programs on a GPU or on all cores\n",
        env!("CARGO_PKG_VERSION"),
    ))
}

fn archive(tree: &Path, folder: &Path) -> Result<()> {
    shell::run(Command::new("chmod").args(["-R", "go+rX"]).arg(tree))?;
    shell::run(Command::new("dpkg-deb").args(["--build", "--root-owner-group"]).args([tree, folder]))
}
