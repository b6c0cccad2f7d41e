//! Lifts the loops that call functions in other files, in a build without `-flto`.
//!
//! A compile cannot see those functions, and must not change an object in which it lifts nothing. So it leaves a unit in the
//! cache, under the digest of its object. The link finds the units of its inputs, compiles those again whose loops can now be
//! lifted, and takes the new objects in place of the old. Whatever is missing or fails only leaves a loop as it was.

mod compile;
mod imports;
mod program;
mod rewrite;
mod store;
mod units;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::num::NonZero;
use std::path::Path;
use std::sync::Mutex;
use std::thread;

use anyhow::{Result, ensure};
use gridlift_options::{Options, PrivateSymbol};

use self::compile::{Job, Replacement};
use self::imports::Library;
use self::program::{ObjectId, Program};
pub use self::units::Drafts;

/// A link's arguments, with some objects replaced.
pub struct Relifted {
    pub arguments: Vec<OsString>,
    replacements: BTreeMap<ObjectId, Replacement>,
}

/// `words` is a linker's command line with its response files expanded, and `folder` takes the new files.
/// `None` if the link is best made as it is.
pub fn relift(words: &[OsString], folder: &Path) -> Option<Relifted> {
    let options = Options::from_environment()?.ok()?;
    if options.separate_files {
        return None;
    }
    let program = Program::of(words)?;
    let library = Library::of(&program, options.units.as_deref());
    let attempt = || -> Result<Option<Relifted>> {
        let replacements = replacements(&library, folder)?;
        if replacements.is_empty() {
            return Ok(None);
        }
        Ok(Some(Relifted {
            arguments: rewrite::arguments(words, &program, &replacements, folder)?,
            replacements,
        }))
    };
    attempt().unwrap_or_else(|error| {
        eprintln!("gridlift: warning: loops that call other files are not lifted: {error:#}");
        None
    })
}

impl Relifted {
    /// Gives the remarks and reports that the first compiles have asked for. It follows a link that has worked.
    pub fn announce(&self) {
        self.replacements.values().for_each(Replacement::announce);
    }
}

/// A lifted loop may use a `static` of its callee's. That file must then be compiled again too, to give it a symbol.
fn replacements(library: &Library, folder: &Path) -> Result<BTreeMap<ObjectId, Replacement>> {
    let mut replacements = BTreeMap::new();
    let mut exposed: BTreeMap<ObjectId, BTreeSet<PrivateSymbol>> = BTreeMap::new();
    let mut waiting = library.callers();
    while !waiting.is_empty() {
        let job_for = |&object: &ObjectId| Job {
            object,
            stored: library.unit(object),
            imports: library.imports(object),
            exposed: exposed.get(&object).cloned().unwrap_or_default(),
        };
        for (job, outcome) in run_all(waiting.iter().map(job_for).collect(), folder) {
            match outcome {
                Ok(Some(replacement)) => drop(replacements.insert(job.object, replacement)),
                Ok(None) => ensure!(job.exposed.is_empty(), "a compile has left no code"),
                Err(error) if !job.exposed.is_empty() => return Err(error),
                Err(error) => eprintln!(
                    "gridlift: warning: the loops of {} that call other files are not lifted: {error:#}",
                    job.stored.unit.source.display()
                ),
            }
        }
        waiting.clear();
        for private in replacements.values().flat_map(|new| &new.private_symbols) {
            let owner = library.owner_of(private)?;
            if exposed.entry(owner).or_default().insert(private.clone()) {
                waiting.insert(owner);
            }
        }
    }
    Ok(replacements)
}

/// Runs the compiles on all cores, because a build has mostly nothing else to do while it links.
fn run_all<'a>(jobs: Vec<Job<'a>>, folder: &Path) -> Vec<(Job<'a>, Result<Option<Replacement>>)> {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let workers = cores.min(jobs.len());
    let queue = Mutex::new(jobs);
    let take = || queue.lock().expect("taking a job cannot panic").pop();
    let work = || {
        let run = |job: Job<'a>| {
            let outcome = job.run(folder);
            (job, outcome)
        };
        std::iter::from_fn(take).map(run).collect::<Vec<_>>()
    };
    thread::scope(|scope| {
        let helpers: Vec<_> = (1..workers)
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok())
            .collect();
        let mut outcomes = work();
        for helper in helpers {
            outcomes.extend(helper.join().expect("a job reports its failure"));
        }
        outcomes
    })
}
