//! Finds Gridlift's own parts, and the vendors' optional libraries.

mod bundle;
pub mod runtime;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::process;

include!("aliases.rs");

/// The version of LLVM that the plugin is built for.
pub const LLVM_VERSION: u32 = 22;

const LIBDEVICE: &str = "nvvm/libdevice/libdevice.10.bc";
const LIBDEVICE_WHEEL: &str = "nvidia-nvvm==13.0.88";

/// The versioned name of one of LLVM's programs.
pub fn llvm_tool(name: &str) -> String {
    format!("{name}-{LLVM_VERSION}")
}

/// The compiler plugin.
pub fn plugin() -> Option<PathBuf> {
    own_part("libgridlift_plugin.so")
}

/// The program that generates device code.
pub fn backend() -> Option<PathBuf> {
    own_part("gridlift-backend")
}

/// The runtime for another architecture than this machine's.
pub fn cross_runtime(architecture: &str) -> Option<PathBuf> {
    let file = env::current_exe()
        .ok()?
        .with_file_name(format!("gridlift-runtime-{architecture}.o"));
    Some(file).filter(|file| file.is_file())
}

/// This program under one of its other names.
pub fn alias(name: &str) -> Result<PathBuf> {
    own_part(name).with_context(|| {
        format!("{name} is missing; it must be a link to gridlift, in the same folder")
    })
}

/// The folder for files that Gridlift can fetch or write again.
pub fn cache() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("gridlift"))
}

/// The folder for what is known about the files in which nothing was lifted.
pub fn build_records() -> Option<PathBuf> {
    Some(cache()?.join("builds"))
}

/// A folder of the cache, which is filled on first use. It appears whole or not at all, because a parallel build starts
/// many compilers at once.
pub fn cached_folder(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = cache().context("there is no cache folder; set HOME or XDG_CACHE_HOME")?;
    let folder = cache.join(name);
    let create = || -> Result<()> {
        fs::create_dir_all(&cache)?;
        let draft = tempfile::tempdir_in(&cache)?;
        fill(draft.path())?;
        match fs::rename(&draft, &folder) {
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => Ok(()),
            result => Ok(result?),
        }
    };
    if !folder.exists() {
        create().with_context(|| format!("cannot create {}", folder.display()))?;
    }
    Ok(folder)
}

/// The runtime's cache folder.
pub fn kernel_cache() -> Option<PathBuf> {
    path_variable("GRIDLIFT_CACHE").or_else(|| Some(cache()?.join("kernels")))
}

/// NVIDIA's maths library: the one that the user names, else the one from `gridlift setup`, else a CUDA toolkit's.
pub fn libdevice() -> Result<Option<PathBuf>> {
    if let Some(named) = path_variable("GRIDLIFT_LIBDEVICE") {
        ensure!(
            named.is_file(),
            "GRIDLIFT_LIBDEVICE names {}, which is not a file",
            named.display()
        );
        return Ok(Some(named));
    }
    let toolkits = [
        cache().map(|cache| cache.join("nvidia/nvidia/cu13")),
        path_variable("CUDA_HOME"),
        path_variable("CUDA_PATH"),
        Some("/usr/local/cuda".into()),
        Some("/usr/lib/cuda".into()),
    ];
    Ok(toolkits
        .into_iter()
        .flatten()
        .map(|toolkit| toolkit.join(LIBDEVICE))
        .find(|file| file.is_file()))
}

/// The folder of ROCm's device libraries.
pub fn rocm_bitcode() -> Option<PathBuf> {
    let folders = [
        path_variable("HIP_DEVICE_LIB_PATH"),
        path_variable("ROCM_PATH").map(|root| root.join("amdgcn/bitcode")),
        Some("/opt/rocm/amdgcn/bitcode".into()),
    ];
    folders
        .into_iter()
        .flatten()
        .find(|folder| folder.join("ocml.bc").is_file())
}

/// A name for cached files that differ when the value does.
pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// `gridlift setup`.
pub fn setup() -> Result<()> {
    let executable = env::current_exe()?;
    let folder = executable.parent().context("the command is in no folder")?;
    link_aliases(folder)?;
    println!("{} has {}", folder.display(), ALIASES.join(", "));
    if libdevice()?.is_none() {
        println!("fetching {LIBDEVICE_WHEEL}, which is under NVIDIA's licence");
        let target = cache()
            .context("there is no cache folder; set HOME or XDG_CACHE_HOME")?
            .join("nvidia");
        let pip = [
            "-m",
            "pip",
            "install",
            "--no-deps",
            "--upgrade",
            LIBDEVICE_WHEEL,
            "--target",
        ];
        process::output_of(Command::new("python3").args(pip).arg(target))?;
    }
    println!(
        "libdevice is {}",
        libdevice()?
            .context("the wheel has no libdevice")?
            .display()
    );
    Ok(())
}

fn own_part(name: &str) -> Option<PathBuf> {
    let executable = env::current_exe().ok()?;
    let unpacked = bundle::folder(&executable)
        .inspect_err(|error| eprintln!("gridlift: warning: {error:#}"))
        .ok()?;
    Some(unpacked.map_or_else(
        || executable.with_file_name(name),
        |folder| folder.join(name),
    ))
    .filter(|part| part.exists())
}

fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}
