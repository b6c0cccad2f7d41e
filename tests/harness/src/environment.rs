//! Where the fetched tools lie, and the variables that put them in reach.

use std::env;
use std::ffi::OsString;
use std::path::{self, PathBuf};

use anyhow::{Context, Result};

/// Gridlift's cache folder. The compiler looks for libdevice there too.
pub fn cache() -> Result<PathBuf> {
    Ok(dirs::cache_dir().context("there is no cache folder; set HOME or XDG_CACHE_HOME")?.join("gridlift"))
}

/// The folder of the built compiler.
pub fn release_folder() -> Result<PathBuf> {
    Ok(path::absolute(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))?.join("release"))
}

/// The variables that tests and the acceptance programs need.
pub fn variables() -> Result<Vec<(&'static str, OsString)>> {
    let cuda = cache()?.join("nvidia/nvidia/cu13");
    let ours = [release_folder()?, cuda.join("bin")];
    let inherited = env::var_os("PATH").unwrap_or_default();
    let others = env::split_paths(&inherited).filter(|folder| !ours.contains(folder));
    Ok(vec![
        ("PATH", env::join_paths(ours.iter().cloned().chain(others))?),
        ("GRIDLIFT_LIBDEVICE", cuda.join("nvvm/libdevice/libdevice.10.bc").into()),
        ("GRIDLIFT_TEST_HIP_HEADERS", cache()?.join("hip/usr/include").into()),
        ("OCL_ICD_VENDORS", cache()?.join("opencl-vendors").into()),
    ])
}

/// Prints the variables for a POSIX shell.
pub fn print() -> Result<()> {
    for (name, value) in variables()? {
        println!("export {name}='{}'", value.to_string_lossy().replace('\'', r"'\''"));
    }
    Ok(())
}
