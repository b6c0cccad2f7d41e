//! Compiles the C++ that reaches the parts of LLVM which its C interface lacks.

use std::error::Error;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    let config = std::env::var("DEP_LLVM_22_CONFIG_PATH")?;
    let flags = String::from_utf8(Command::new(config).arg("--cxxflags").output()?.stdout)?;
    let mut build = cc::Build::new();
    build
        .cpp(true)
        .opt_level(0)
        .debug(false)
        .warnings(false)
        .flag("-fvisibility-inlines-hidden");
    build.flags(flags.split_whitespace()).files([
        "shim/shim.cpp",
        "shim/outline.cpp",
        "shim/edges.cpp",
        "shim/shortcut.cpp",
        "shim/original.cpp",
        "shim/aliases.cpp",
        "shim/conditions.cpp",
        "shim/backup.cpp",
        "shim/guards.cpp",
        "shim/idle.cpp",
        "shim/skip.cpp",
        "shim/units.cpp",
        "shim/remarks.cpp",
        "shim/effort.cpp",
        "shim/trips.cpp",
    ]);
    build.compile("gridlift_shim");
    println!("cargo:rerun-if-changed=shim");
    Ok(())
}
