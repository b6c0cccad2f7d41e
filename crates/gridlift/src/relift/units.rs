//! Ties each unit to its object. A link must never take a function's body from another compile than its code came from.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gridlift_options::{Options, Unit};
use object::{Object, ObjectSymbol};
use tempfile::TempDir;

use super::store::Shelf;
use crate::installation::digest;
use crate::recompile::tool_for;

/// The starts of flags with which a second compile would not stand in for the first: it writes or reads further files, it
/// has several steps, or it makes no object.
const UNREPEATABLE: [&str; 15] = [
    "-S",
    "--assemble",
    "-emit-",
    "-save-temps",
    "--save-temps",
    "-gsplit-dwarf",
    "--coverage",
    "-coverage",
    "-ftest-coverage",
    "-fprofile",
    "-fcs-profile",
    "-fauto-profile",
    "-fembed-bitcode",
    "-fopenmp-targets",
    "--offload",
];
/// The starts of flags that bear on how the code generator rounds. So do all flags with `math` in their name.
const ARITHMETIC: [&str; 5] = ["-O", "-m", "-ffp-", "-fveclib", "-fdenormal"];

/// A unit, and its file.
pub struct Stored {
    pub unit: Unit,
    pub path: PathBuf,
    digest: OnceLock<u64>,
}

/// What two files must agree on, for a function of one to give the same bits in the other.
#[derive(PartialEq)]
pub struct Arithmetic<'a> {
    is_fortran: bool,
    flags: Vec<&'a str>,
}

impl Stored {
    fn read(path: PathBuf) -> Option<Self> {
        let unit = Unit::read(&path).ok()?;
        tool_for(&unit.source).map(|_| Self {
            unit,
            path,
            digest: OnceLock::new(),
        })
    }

    /// The units in the folder of a [`Drafts`].
    pub fn all_in(folder: &Path) -> Vec<Self> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| Self::read(entry.path()))
            .collect()
    }

    /// The unit of an object, which has a path unless it lies in an archive.
    ///
    /// Compiles with different permissions, such as `--gridlift-reorder`, may give the same object. Then only the path tells.
    pub fn of_object(bytes: &[u8], path: Option<&Path>) -> Option<Self> {
        let shelf = Shelf::of(digest(bytes))?;
        let files = shelf.files();
        let own = path.and_then(variant_of).map(|variant| shelf.path(variant));
        if let Some(own) = own.filter(|own| files.contains(own)) {
            return Self::read(own);
        }
        let mut candidates = files.into_iter().map(Self::read);
        let first = candidates.next()??;
        let is_alike = |other: Option<Self>| other.is_some_and(|other| other.is_like(&first));
        candidates.all(is_alike).then_some(first)
    }

    /// It differs for any two units that differ.
    pub fn digest(&self) -> u64 {
        *self
            .digest
            .get_or_init(|| digest(fs::read(&self.path).unwrap_or_default()))
    }

    pub fn arithmetic(&self) -> Arithmetic<'_> {
        let is_arithmetic = |flag: &&str| {
            let is_named = ARITHMETIC.iter().any(|start| flag.starts_with(start));
            is_named && !flag.starts_with("-module")
                || flag.starts_with("-f") && flag.contains("math")
        };
        let words = self.unit.options.plain_command.iter();
        Arithmetic {
            is_fortran: tool_for(&self.unit.source) == Some("fc"),
            flags: words.map(String::as_str).filter(is_arithmetic).collect(),
        }
    }

    fn is_like(&self, other: &Self) -> bool {
        let requests = |stored: &Self| Options {
            plain_command: Vec::new(),
            backend: None,
            ..stored.unit.options.clone()
        };
        self.arithmetic() == other.arithmetic() && requests(self) == requests(other)
    }
}

fn variant_of(object: &Path) -> Option<u64> {
    object.canonicalize().ok().map(digest)
}

/// The folder in which the plugin leaves the units of one command. A link within that command reads them there.
pub struct Drafts(TempDir);

impl Drafts {
    /// `None` if a link could not compile the command's files again.
    pub fn for_command(options: &Options) -> Option<Self> {
        let is_unrepeatable =
            |word: &String| UNREPEATABLE.iter().any(|start| word.starts_with(start));
        let command = &options.plain_command;
        if options.separate_files || command.is_empty() || command.iter().any(is_unrepeatable) {
            return None;
        }
        tempfile::tempdir().ok().map(Self)
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// Puts the units into the cache, once their objects are written. A failure only costs a link its chance to lift more.
    pub fn keep(self, output: Option<&OsString>) {
        for draft in Stored::all_in(self.folder()) {
            let by_default =
                || Path::new(draft.unit.source.file_name().unwrap_or_default()).with_extension("o");
            let object = output.map_or_else(by_default, PathBuf::from);
            keep(&draft, &object);
        }
    }
}

fn keep(draft: &Stored, object: &Path) -> Option<()> {
    let written = |path: &Path| path.metadata().ok()?.modified().ok();
    if !object.is_file() || written(object)? < written(&draft.path)? {
        return None;
    }
    let bytes = fs::read(object).ok()?;
    if !defines(&bytes, &draft.unit.symbol) {
        return None;
    }
    let shelf = Shelf::of(digest(&*bytes))?;
    shelf
        .put(variant_of(object)?, &fs::read(&draft.path).ok()?)
        .ok()
}

/// Whether these bytes are an object that defines a symbol.
pub fn defines(bytes: &[u8], symbol: &str) -> bool {
    let file = object::File::parse(bytes);
    file.is_ok_and(|file| {
        file.symbol_by_name(symbol)
            .is_some_and(|found| !found.is_undefined())
    })
}
