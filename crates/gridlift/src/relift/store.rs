//! A part of the cache that keeps to a size by forgetting the files that have been used least recently.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::SystemTime;

use tempfile::NamedTempFile;

use crate::installation;

/// Its number rises when the format of a file in it changes.
const NAME: &str = "units-1";
/// Files are spread over this many folders, so that a compile only has to tidy a small one.
const FOLDERS: u64 = 32;
const MOST_BYTES_IN_FOLDER: u64 = 32 << 20;
const MOST_FILES_IN_FOLDER: usize = 1000;

/// The files that are kept under one key, which are told apart by a second number.
pub struct Shelf {
    folder: PathBuf,
    prefix: String,
}

impl Shelf {
    /// `None` if the user has no cache.
    pub fn of(key: u64) -> Option<Self> {
        let root = installation::cache()?.join(NAME);
        Some(Self {
            folder: root.join(format!("{:02}", key % FOLDERS)),
            prefix: format!("{key:016x}-"),
        })
    }

    /// Where a file is or would be.
    pub fn path(&self, variant: u64) -> PathBuf {
        self.folder.join(format!("{}{variant:016x}", self.prefix))
    }

    /// All its files, in a fixed order. They then count as used.
    pub fn files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut files: Vec<PathBuf> = entries
            .filter(|entry| {
                entry
                    .file_name()
                    .to_string_lossy()
                    .starts_with(&self.prefix)
            })
            .map(|entry| entry.path())
            .collect();
        files.sort();
        for file in &files {
            // A cache that cannot be written can still be read.
            let _ = File::open(file).and_then(|file| file.set_modified(SystemTime::now()));
        }
        files
    }

    /// Stores a file, whole or not at all.
    pub fn put(&self, variant: u64, bytes: &[u8]) -> io::Result<()> {
        self.create_folder()?;
        self.make_room(bytes.len() as u64)?;
        let draft = NamedTempFile::new_in(&self.folder)?;
        fs::write(&draft, bytes)?;
        draft.persist(self.path(variant))?;
        Ok(())
    }

    /// Waits until no other process holds this shelf, and holds it until the result is dropped.
    pub fn lock(&self) -> io::Result<File> {
        self.create_folder()?;
        let file = File::create(self.folder.join(format!("lock-{}", self.prefix)))?;
        file.lock()?;
        Ok(file)
    }

    fn create_folder(&self) -> io::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.folder)
    }

    fn make_room(&self, wanted_bytes: u64) -> io::Result<()> {
        let mut files: Vec<_> = fs::read_dir(&self.folder)?
            .flatten()
            .filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)))
            .collect();
        files.sort_by_key(|(_, metadata)| std::cmp::Reverse(metadata.modified().ok()));
        let mut bytes = wanted_bytes;
        for (count, (path, metadata)) in (1..).zip(files) {
            bytes += metadata.len();
            if bytes > MOST_BYTES_IN_FOLDER || count >= MOST_FILES_IN_FOLDER {
                // Another compile may have been quicker.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}
