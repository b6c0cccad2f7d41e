//! Makes a link take new objects in place of some of its inputs. The user's own files stay as they are.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember};

use super::compile::Replacement;
use super::program::{ObjectId, Program};
use crate::command_line::response_file;
use crate::link_inputs::Contents;

/// The new bytes for some members of an archive by their positions, or for a file as a whole.
type Changes<'a> = BTreeMap<Option<usize>, &'a [u8]>;

/// The arguments that stand for `words`. New files go into `folder`, under the names of the old ones.
pub fn arguments(
    words: &[OsString],
    program: &Program,
    replacements: &BTreeMap<ObjectId, Replacement>,
    folder: &Path,
) -> Result<Vec<OsString>> {
    let mut by_input: BTreeMap<usize, Changes> = BTreeMap::new();
    for (&object, replacement) in replacements {
        let part = program.part(object);
        let changes = by_input.entry(part.input).or_default();
        changes.insert(part.member, &replacement.bytes);
    }
    let mut words: Vec<Option<OsString>> = words.iter().cloned().map(Some).collect();
    for (position, changes) in by_input {
        let (input, contents) = &program.inputs[position];
        let own_folder = folder.join(position.to_string());
        fs::create_dir(&own_folder)?;
        let copy = own_folder.join(input.path.file_name().unwrap_or_default());
        match changes.get(&None) {
            Some(bytes) => fs::write(&copy, bytes)?,
            None => write_archive(&copy, contents, &changes)?,
        }
        for mention in &input.mentions {
            words[mention.clone()].fill(None);
            words[mention.start] = Some(copy.clone().into());
        }
    }
    // The words may have come from response files, and be too many for a command line.
    let words: Vec<OsString> = words.into_iter().flatten().collect();
    Ok(vec![response_file::write(
        &folder.join("arguments"),
        &words,
    )?])
}

fn write_archive(path: &Path, contents: &Contents, changes: &Changes) -> Result<()> {
    let members: Vec<NewArchiveMember> = contents
        .members()
        .map(|member| {
            let bytes = changes
                .get(&member.position)
                .copied()
                .unwrap_or(member.bytes);
            NewArchiveMember::new(bytes, &DEFAULT_OBJECT_READER, member.name.to_owned())
        })
        .collect();
    let mut file = BufWriter::new(File::create(path)?);
    ar_archive_writer::write_archive_to_stream(&mut file, &members, ArchiveKind::Gnu, false, None)?;
    Ok(file.flush()?)
}
