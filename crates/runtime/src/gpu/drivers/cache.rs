//! Keeps what an OpenCL driver has compiled, for later runs of any program. CUDA's driver has a cache of its own.
//!
//! A file holds a checksum, all that went into the compile, and the result. Its name is one of a fixed number of
//! slots, which bounds the folder. A file that is missing, damaged or another kernel's only costs the compile.

use std::fs::{self, DirBuilder};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process;

const SLOTS: u64 = 1024;

/// The place of one compile's result.
pub struct Slot {
    file: PathBuf,
    key: Vec<u8>,
}

impl Slot {
    /// The slot for a compile with these inputs.
    pub fn new(folder: &Path, inputs: &[&[u8]]) -> Self {
        let framed = inputs.iter().flat_map(|input| {
            input
                .len()
                .to_le_bytes()
                .into_iter()
                .chain(input.iter().copied())
        });
        let key: Vec<u8> = framed.collect();
        Self {
            file: folder.join(format!("{:03x}.bin", checksum(&key) % SLOTS)),
            key,
        }
    }

    /// The result of an earlier compile with the same inputs.
    pub fn load(&self) -> Option<Vec<u8>> {
        let bytes = fs::read(&self.file).ok()?;
        let (sum, rest) = bytes.split_first_chunk()?;
        rest.strip_prefix(&*self.key)
            .filter(|_| u64::from_le_bytes(*sum) == checksum(rest))
            .map(Vec::from)
    }

    /// Keeps a result, if the folder can take it. The file appears whole, as many processes may share the folder.
    pub fn store(&self, result: &[u8]) {
        let Some(folder) = self.file.parent() else {
            return;
        };
        let contents = [&self.key, result].concat();
        let draft = self.file.with_extension(process::id().to_string());
        let stored = (DirBuilder::new().recursive(true).mode(0o700).create(folder))
            .and_then(|()| {
                fs::write(
                    &draft,
                    [&checksum(&contents).to_le_bytes(), &contents[..]].concat(),
                )
            })
            .and_then(|()| fs::rename(&draft, &self.file));
        if stored.is_err() {
            let _ = fs::remove_file(draft);
        }
    }
}

fn checksum(bytes: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes)
}
