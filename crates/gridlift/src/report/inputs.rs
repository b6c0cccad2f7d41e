//! Tells the kinds of input apart, and gets verdicts and runs out of each.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use gridlift_abi::ENTRY_SYMBOL;
use gridlift_options::{VERDICT_SECTION, Verdict};
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol};
use serde::Deserialize;
use tempfile::TempDir;

use super::runs::{Record, Runs};
use super::trace::Trace;
use crate::recompile::{Recompilation, tool_for};
use crate::{compile, process};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// A file that is no log at all would otherwise get a warning for every line.
const MOST_WARNINGS: usize = 10;

/// All that the inputs hold.
#[derive(Default)]
pub struct Findings {
    /// Without repeats.
    pub verdicts: BTreeSet<Verdict>,
    /// The logs, added up.
    pub runs: Runs,
    /// What concerns a whole program.
    pub notes: Vec<String>,
    /// Where a compile database puts the files that verdicts name.
    pub paths: BTreeMap<String, PathBuf>,
}

/// Reads inputs one by one.
pub struct Inputs {
    findings: Findings,
    trace: Option<Trace>,
    /// Receives the modules of Fortran sources.
    modules: TempDir,
}

/// An entry of `compile_commands.json`.
#[derive(Deserialize)]
struct Compilation {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Inputs {
    /// Every run that is read also goes to the trace.
    pub fn new(trace: Option<Trace>) -> Result<Self> {
        Ok(Self {
            findings: Findings::default(),
            trace,
            modules: tempfile::tempdir().context("cannot create a temporary folder")?,
        })
    }

    /// Reads a file of any kind.
    pub fn add(&mut self, path: &Path, flags: &[String]) -> Result<()> {
        let mut file = BufReader::new(File::open(path)?);
        if file.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
            file.consume(BYTE_ORDER_MARK.len());
        }
        let start = file.fill_buf()?.trim_ascii_start();
        if let Some(tool) = tool_for(path) {
            self.add_source(tool, path, flags)
        } else if start.starts_with(b"\x7fELF") {
            self.add_program(path)
        } else if start.starts_with(b"[") {
            self.add_database(
                path,
                serde_json::from_reader(file).context("this is no compile database")?,
            )
        } else {
            self.add_lines(path, file)
        }
    }

    /// Ends the trace.
    pub fn finish(self) -> Result<Findings> {
        self.trace.map(Trace::end).transpose()?;
        Ok(self.findings)
    }

    fn add_source(&mut self, tool: &str, path: &Path, flags: &[String]) -> Result<()> {
        let optimisation = if tool == "rustc" {
            "-Copt-level=3"
        } else {
            "-O3"
        };
        let words = [&[optimisation.to_owned()], flags].concat();
        let directory = env::current_dir()?;
        let again = Recompilation::new(&words, path, &directory, self.modules.path());
        self.compile(tool, &again, &directory.join(path), &directory)
    }

    fn add_lines(&mut self, path: &Path, lines: impl BufRead) -> Result<()> {
        let mut skipped = 0;
        for (number, line) in (1..).zip(lines.split(b'\n')) {
            let line = line?;
            if let Ok(record) = serde_json::from_slice::<Record>(&line) {
                self.trace
                    .iter_mut()
                    .try_for_each(|trace| trace.add(&record))?;
                self.findings.runs.add(record);
            } else if let Some(verdict) = Verdict::from_line(&line) {
                self.findings.verdicts.insert(verdict);
            } else if !line.trim_ascii().is_empty() {
                skipped += 1;
                if skipped <= MOST_WARNINGS {
                    eprintln!(
                        "gridlift: warning: {}:{number}: skipping a line that is no record",
                        path.display()
                    );
                }
            }
        }
        if skipped > MOST_WARNINGS {
            eprintln!(
                "gridlift: warning: {}: skipped {skipped} lines in all",
                path.display()
            );
        }
        Ok(())
    }

    fn add_program(&mut self, path: &Path) -> Result<()> {
        let bytes = fs::read(path)?;
        let file = object::File::parse(&*bytes)?;
        let Some(section) = file.section_by_name(VERDICT_SECTION) else {
            self.findings.notes.push(format!(
                "{} has no lifted loop; report on its sources to see why",
                path.display()
            ));
            return Ok(());
        };
        self.findings
            .verdicts
            .extend(Verdict::all_in(section.data()?));
        if lacks_runtime(&file) {
            self.findings.notes.push(missing_runtime_note(path));
        }
        Ok(())
    }

    /// An entry that does not compile costs only its own loops.
    fn add_database(&mut self, path: &Path, database: Vec<Compilation>) -> Result<()> {
        let home = path::absolute(path)?.with_file_name("");
        let mut waiting: Vec<&Compilation> = database.iter().collect();
        loop {
            let mut failures = Vec::new();
            for &entry in &waiting {
                if let Err(error) = self.add_entry(entry, &home.join(&entry.directory)) {
                    failures.push((entry, error));
                }
            }
            // A database has no order, and a Fortran file needs the modules of others.
            let may_compile_now = failures.len() < waiting.len();
            waiting.clear();
            for (entry, error) in failures {
                if may_compile_now && tool_for(&entry.file) == Some("fc") {
                    waiting.push(entry);
                } else {
                    eprintln!("gridlift: warning: {}: {error:#}", entry.file.display());
                }
            }
            if waiting.is_empty() {
                return Ok(());
            }
        }
    }

    fn add_entry(&mut self, entry: &Compilation, directory: &Path) -> Result<()> {
        let Some(tool) = tool_for(&entry.file) else {
            return Ok(());
        };
        let words = entry
            .arguments
            .clone()
            .or_else(|| shlex::split(entry.command.as_deref()?))
            .unwrap_or_default();
        // Before the first flag or source stand the compiler and whatever launches it.
        let is_compiler =
            |word: &&String| !word.starts_with(['-', '@']) && tool_for(Path::new(word)).is_none();
        let words: Vec<String> = words.iter().skip_while(is_compiler).cloned().collect();
        let is_source = |path: &&Path| path.file_name() == entry.file.file_name();
        let source = words.iter().map(Path::new).rfind(is_source);
        let source = source.unwrap_or(&entry.file);
        let mut again = Recompilation::new(&words, source, directory, self.modules.path());
        // The database of a debug build is as good as any, but no loop is lifted without optimisation.
        if tool != "rustc" && !compile::optimises(&again.arguments) {
            again.arguments.push("-O3".into());
        }
        // No program comes of this compile, so a flag of another compiler's need not stop it.
        loop {
            let Err(error) = self.compile(tool, &again, &directory.join(source), directory) else {
                return Ok(());
            };
            let refused = take_refused_flags(&mut again.arguments, &error.to_string());
            if refused.is_empty() {
                return Err(error);
            }
            for flag in refused {
                let note = format!("{flag} is not supported, so its files are reported without it");
                if !self.findings.notes.contains(&note) {
                    self.findings.notes.push(note);
                }
            }
        }
    }

    /// The names of files in its verdicts start from `directory`.
    fn compile(
        &mut self,
        tool: &str,
        compilation: &Recompilation,
        source: &Path,
        directory: &Path,
    ) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let verdicts = scratch.path().join("verdicts");
        let mut command = Command::new(env::current_exe()?);
        command
            .arg(tool)
            .args(&compilation.arguments)
            .arg("-o")
            .arg(scratch.path().join("output"))
            .current_dir(&compilation.folder);
        if tool != "rustc" {
            command.args(["-c", "-fno-lto", "--gridlift-separate-files"]);
        }
        process::output_of(
            command.arg([OsStr::new("--gridlift-report="), verdicts.as_ref()].join(OsStr::new(""))),
        )?;
        for verdict in Verdict::all_in(&fs::read(verdicts).unwrap_or_default()) {
            // flang names a file without its folder.
            let path = if source.ends_with(&verdict.file) {
                source.to_owned()
            } else {
                directory.join(&verdict.file)
            };
            self.findings.paths.insert(verdict.file.clone(), path);
            self.findings.verdicts.insert(verdict);
        }
        Ok(())
    }
}

/// Removes and returns the flags that the errors of a compiler name.
fn take_refused_flags(arguments: &mut Vec<OsString>, complaint: &str) -> Vec<String> {
    let errors = complaint
        .lines()
        .filter_map(|line| line.split_once("error: "));
    let named: Vec<&str> = errors
        .flat_map(|(_, error)| error.split([' ', '\'']))
        .filter(|word| word.starts_with("-f") || word.starts_with("-m"))
        .collect();
    let is_refused = |flag: &mut OsString| named.iter().any(|word| flag == word);
    let refused = arguments.extract_if(.., is_refused);
    refused.map(|flag| flag.display().to_string()).collect()
}

/// Whether a linked file calls the runtime, and does not hold it.
pub fn lacks_runtime(file: &object::File) -> bool {
    let mut symbols = file.symbols().chain(file.dynamic_symbols());
    file.kind() != ObjectKind::Relocatable
        && symbols.any(|symbol| symbol.is_undefined() && symbol.name() == Ok(ENTRY_SYMBOL))
}

/// What to tell the user about such a file.
pub fn missing_runtime_note(path: &Path) -> String {
    format!(
        "{} is linked without the runtime, so it runs the original loops; \
         add $(gridlift --print-link-flags) to its link",
        path.display()
    )
}
