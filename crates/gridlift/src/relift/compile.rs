//! Compiles one unit again. The result is kept, so that the next link need not wait for it.
//!
//! The compiler gets the flags of the first compile and an empty source file. The plugin fills the module at the point at which it
//! was stored, so all later passes and the code generator do as they did the first time.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use gridlift_options::{Import, Options, PrivateSymbol, Relift, VERDICT_SECTION, Verdict};
use object::{Object, ObjectSection, ObjectSymbol};

use super::program::ObjectId;
use super::store::Shelf;
use super::units::{Stored, defines};
use crate::command_line::intent::Intent;
use crate::command_line::plugin_flags::plugin_flags;
use crate::front_end::FrontEnd;
use crate::installation::{self, digest};
use crate::process;
use crate::recompile::Recompilation;
use crate::remarks::{self, Remarks};

/// A compile that a link wants.
pub struct Job<'a> {
    pub object: ObjectId,
    pub stored: &'a Stored,
    pub imports: Vec<Import>,
    pub exposed: BTreeSet<PrivateSymbol>,
}

/// An object that is better than the one that the build has made.
pub struct Replacement {
    pub bytes: Vec<u8>,
    /// What it needs of the `static` variables and functions of other files.
    pub private_symbols: Vec<PrivateSymbol>,
    /// How its file was first compiled.
    options: Options,
    /// The verdicts on the loops that call other files, and are lifted now.
    unblocked: Vec<Verdict>,
    verdicts: Vec<Verdict>,
}

impl Job<'_> {
    /// `None` if it lifts nothing more, and no other file needs it.
    pub fn run(&self, folder: &Path) -> Result<Option<Replacement>> {
        let plugin = installation::plugin().context("the plugin is not installed")?;
        let built = plugin.metadata()?;
        let shelf = Shelf::of(self.key());
        let variant = digest((&plugin, built.len(), built.modified()?));
        // The programs of a project share their libraries, and are often linked at the same time.
        let _lock = shelf.as_ref().map(Shelf::lock);
        let kept = shelf.as_ref().and_then(|shelf| {
            let path = shelf.path(variant);
            shelf.files().contains(&path).then(|| fs::read(path).ok())?
        });
        let bytes = match kept.filter(|bytes| object::File::parse(&**bytes).is_ok()) {
            Some(bytes) => bytes,
            None => {
                let bytes = self.compile(&plugin, folder)?;
                // Without a cache, only the next link is slower.
                let _ = shelf.map(|shelf| shelf.put(variant, &bytes));
                bytes
            }
        };
        if !defines(&bytes, &self.stored.unit.symbol) {
            return Ok(None);
        }
        let replacement = self.replacement(bytes)?;
        let is_useful = !self.exposed.is_empty() || !replacement.unblocked.is_empty();
        Ok(is_useful.then_some(replacement))
    }

    fn key(&self) -> u64 {
        let imports = self.imports.iter();
        let imports: Vec<_> = imports
            .map(|import| (import.digest, &import.functions))
            .collect();
        digest((self.stored.digest(), imports, &self.exposed))
    }

    fn compile(&self, plugin: &Path, folder: &Path) -> Result<Vec<u8>> {
        let unit = &self.stored.unit;
        let scratch = tempfile::tempdir_in(folder)?;
        let source = scratch
            .path()
            .join(unit.source.file_name().context("it has no name")?);
        let object = scratch.path().join("relifted.o");
        fs::write(&source, "")?;
        let (compiler, words) = unit
            .options
            .plain_command
            .split_first()
            .context("its command is unknown")?;
        // Builders such as pip remove the folder in which they have compiled.
        let directory = Some(&*unit.directory).filter(|directory| directory.is_dir());
        let again = Recompilation::new(
            words,
            &source,
            directory.unwrap_or(scratch.path()),
            scratch.path(),
        );
        let options = Options {
            report: None,
            build_records: None,
            backend: installation::backend(),
            relift: Some(Relift {
                unit: self.stored.path.clone(),
                imports: self.imports.clone(),
                exposed: self.exposed.clone(),
            }),
            ..unit.options.clone()
        };
        let is_fortran = *compiler == FrontEnd::Fortran.program();
        let front_end = if is_fortran {
            FrontEnd::Fortran
        } else {
            FrontEnd::C
        };
        let output = process::capture(
            Command::new(compiler)
                .args(plugin_flags(
                    front_end,
                    &Intent::of(&again.arguments),
                    plugin,
                ))
                .args(again.arguments)
                .args(["-w", "-c", "-o"])
                .arg(&object)
                .current_dir(again.folder)
                .stdin(Stdio::null())
                .env(gridlift_options::VARIABLE, serde_json::to_string(&options)?),
        )?;
        ensure!(output.status.success(), process::complaint(&output));
        Ok(fs::read(object)?)
    }

    fn replacement(&self, bytes: Vec<u8>) -> Result<Replacement> {
        let file = object::File::parse(&*bytes)?;
        let section = file.section_by_name(VERDICT_SECTION);
        let notes = section.map(|section| section.data()).transpose()?;
        let verdicts: Vec<Verdict> = Verdict::all_in(notes.unwrap_or_default()).collect();
        let unblocked = verdicts
            .iter()
            .filter(|verdict| verdict.lifted && self.imports_for(verdict));
        let private_symbols = file
            .symbols()
            .filter(ObjectSymbol::is_undefined)
            .filter_map(|symbol| PrivateSymbol::parse(symbol.name().ok()?))
            .collect();
        Ok(Replacement {
            bytes,
            private_symbols,
            options: self.stored.unit.options.clone(),
            unblocked: unblocked.cloned().collect(),
            verdicts,
        })
    }

    /// Whether a verdict is about a loop that calls one of the imported functions.
    fn imports_for(&self, verdict: &Verdict) -> bool {
        let is_imported = |symbol| {
            self.imports
                .iter()
                .any(|own| own.functions.contains(symbol))
        };
        let loops = self.stored.unit.blocked_loops.iter();
        loops
            .filter(|own| own.line == verdict.line && own.function == verdict.function)
            .any(|own| own.calls.possible.iter().any(is_imported))
    }
}

impl Replacement {
    /// Gives the remarks and the report that its first compile has asked for.
    pub fn announce(&self) {
        let mut wanted = Remarks::default();
        for word in &self.options.plain_command {
            wanted.take(&OsString::from(word));
        }
        let at_link = |verdict: &Verdict| Verdict {
            message: format!("at the link, {}", verdict.message),
            ..verdict.clone()
        };
        wanted.print_some(self.unblocked.iter().map(at_link).collect());
        let report: Option<&PathBuf> = self.options.report.as_ref();
        let lines: String = self.verdicts.iter().map(Verdict::to_line).collect();
        if let Some(Err(error)) = report.map(|report| remarks::append(report, &lines)) {
            eprintln!("gridlift: warning: {error:#}");
        }
    }
}
