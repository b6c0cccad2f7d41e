//! The pre-linked runtime. This program carries its own machine's, and one for another architecture may lie beside it.

use std::borrow::Cow;
use std::env::consts::ARCH;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::installation;

static OBJECT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/gridlift-runtime.o"));

/// Linkers copy this name into their output, so it must not vary.
const FILE_NAME: &str = "gridlift-runtime.o";

/// A kind of processor for which loops are lifted.
#[derive(Clone, Copy)]
pub struct Architecture {
    /// Its name in a target triple.
    pub name: &'static str,
    /// Its name after a linker's `-m`.
    emulation: &'static str,
}

const ARCHITECTURES: [Architecture; 2] = [
    Architecture {
        name: "x86_64",
        emulation: "elf_x86_64",
    },
    Architecture {
        name: "aarch64",
        emulation: "aarch64linux",
    },
];

impl Architecture {
    /// That of a target triple, if the runtime can be built for its processor and its system.
    pub fn of_target(triple: &str) -> Option<Self> {
        let parts: Vec<_> = triple.split('-').collect();
        let has_glibc = matches!(parts[1..], [.., "linux"] | [.., "linux", "gnu"]);
        Self::named(parts[0]).filter(|_| has_glibc)
    }

    /// That of a linker's command line.
    pub fn of_link(arguments: &[OsString]) -> Option<Self> {
        match arguments.windows(2).rfind(|pair| pair[0] == "-m") {
            Some(pair) => ARCHITECTURES
                .into_iter()
                .find(|known| pair[1] == known.emulation),
            None => Self::named(ARCH),
        }
    }

    fn named(name: &str) -> Option<Self> {
        ARCHITECTURES.into_iter().find(|known| known.name == name)
    }

    /// The object for it, if that is installed.
    pub fn runtime(self) -> Option<Runtime> {
        if self.name == ARCH {
            return Some(Runtime(OBJECT.into()));
        }
        let file = installation::cross_runtime(self.name)?;
        fs::read(file).ok().map(|object| Runtime(object.into()))
    }
}

/// The bytes of the object.
pub struct Runtime(Cow<'static, [u8]>);

impl Runtime {
    /// Writes the object into a folder, whole or not at all.
    pub fn write_into(&self, folder: &Path) -> Result<PathBuf> {
        let path = folder.join(FILE_NAME);
        let write = || -> Result<()> {
            fs::create_dir_all(folder)?;
            let file = tempfile::NamedTempFile::new_in(folder)?;
            fs::write(&file, &self.0)?;
            file.persist(&path)?;
            Ok(())
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

/// Puts this machine's object where it lasts, for another driver to link.
pub fn install() -> Result<PathBuf> {
    let cache =
        installation::cache().context("there is no cache folder; set HOME or XDG_CACHE_HOME")?;
    Runtime(OBJECT.into())
        .write_into(&cache.join(format!("runtime-{:016x}", installation::digest(OBJECT))))
}
