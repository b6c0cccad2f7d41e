//! What a compile leaves for the link, so that a loop can be lifted with the functions that it calls in other files.
//!
//! A unit's file is one line of JSON, which is a [`Unit`], and then the module's bitcode from before any loop was lifted.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Options;

/// Ends the symbol under which one unit lets others use a `static` of its own.
const PRIVATE_SUFFIX: &str = ".gridlift";

/// One compiled source file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    /// The source file.
    pub source: PathBuf,
    /// Where the compiler ran.
    pub directory: PathBuf,
    /// How it was compiled.
    pub options: Options,
    /// A symbol that its object defines, and that no other object of a program can.
    pub symbol: String,
    /// The functions that loops of other files may take in.
    pub exports: BTreeMap<String, ForeignCalls>,
    /// The large functions that use the cores by themselves. A loop that may call one is not worth a second compile.
    pub parallel_functions: BTreeSet<String>,
    /// The loops that call into other files, and do nothing else that would keep them serial for certain.
    pub blocked_loops: Vec<BlockedLoop>,
}

/// The symbols of other files that some code calls, by itself or through functions of its own file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ForeignCalls {
    /// Those that every way through it calls.
    pub unavoidable: BTreeSet<String>,
    /// All of them.
    pub possible: BTreeSet<String>,
}

/// A loop that calls into other files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BlockedLoop {
    /// The symbol that holds it.
    pub function: String,
    /// Its line, or 0.
    pub line: u32,
    /// What an iteration calls.
    pub calls: ForeignCalls,
}

/// Asks the plugin to compile a stored unit in place of the module that it is given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relift {
    /// The unit's file.
    pub unit: PathBuf,
    /// The functions of other units that its loops may take in.
    pub imports: Vec<Import>,
    /// Its own `static` variables and functions that other units have come to use.
    pub exposed: BTreeSet<PrivateSymbol>,
}

/// Some functions of one unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Import {
    /// The unit's file.
    pub unit: PathBuf,
    /// What tells it from the program's other units.
    pub digest: u64,
    /// Their symbols.
    pub functions: BTreeSet<String>,
}

/// A `static` variable or function of one unit, as other units refer to it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PrivateSymbol {
    /// Its name within its unit, which may be empty.
    pub name: String,
    /// The digest of that unit.
    pub unit: u64,
    /// Its position among the globals of the unit's module.
    pub index: usize,
}

impl Unit {
    /// Writes a unit's file.
    pub fn write(&self, path: &Path, bitcode: &[u8]) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(self)?;
        bytes.push(b'\n');
        bytes.extend_from_slice(bitcode);
        fs::write(path, bytes)
    }

    /// Reads the start of one.
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut line = Vec::new();
        BufReader::new(File::open(path)?).read_until(b'\n', &mut line)?;
        Ok(serde_json::from_slice(&line)?)
    }

    /// Reads the rest.
    pub fn read_bitcode(path: &Path) -> io::Result<Vec<u8>> {
        let mut file = BufReader::new(File::open(path)?);
        file.skip_until(b'\n')?;
        let mut bitcode = Vec::new();
        io::copy(&mut file, &mut bitcode)?;
        Ok(bitcode)
    }
}

impl PrivateSymbol {
    /// What a linker knows it by. It starts with the name, so that messages still have the user's word for it.
    pub fn symbol(&self) -> String {
        format!("{}.{}.{}{PRIVATE_SUFFIX}", self.name, self.unit, self.index)
    }

    /// `None` for any other kind of symbol.
    pub fn parse(symbol: &str) -> Option<Self> {
        let (rest, index) = symbol.strip_suffix(PRIVATE_SUFFIX)?.rsplit_once('.')?;
        let (name, unit) = rest.rsplit_once('.')?;
        Some(Self {
            name: name.to_owned(),
            unit: unit.parse().ok()?,
            index: index.parse().ok()?,
        })
    }
}
