//! Decides which files are worth compiling again, and which functions each may take in.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result};
use gridlift_options::{ForeignCalls, Import, PrivateSymbol};

use super::program::{ObjectId, Program};
use super::units::Stored;

/// A loop takes in at most this many functions. One that calls more is a program's main loop.
const MOST_IMPORTS: usize = 64;

/// The units of a program's objects.
pub struct Library<'a> {
    program: &'a Program,
    units: BTreeMap<ObjectId, Stored>,
}

/// What one file may take in, as far as that has been asked.
struct Search<'a> {
    library: &'a Library<'a>,
    importer: ObjectId,
    is_passable: HashMap<&'a str, bool>,
}

impl<'a> Library<'a> {
    /// `drafts` holds the units of the files that the link's own command has compiled.
    pub fn of(program: &'a Program, drafts: Option<&Path>) -> Self {
        let drafts = drafts.map(Stored::all_in).unwrap_or_default().into_iter();
        let mut units: BTreeMap<ObjectId, Stored> = drafts
            .filter_map(|draft| Some((program.definer(&draft.unit.symbol)?, draft)))
            .collect();
        for object in program.linked_objects() {
            let part = program.part(object);
            let (input, _) = &program.inputs[part.input];
            let path = part.member.is_none().then_some(&*input.path);
            if !units.contains_key(&object)
                && let Some(stored) = Stored::of_object(program.bytes(object), path)
            {
                units.insert(object, stored);
            }
        }
        Self { program, units }
    }

    pub fn unit(&self, object: ObjectId) -> &Stored {
        &self.units[&object]
    }

    /// The objects with a loop that could take in all that it must call.
    pub fn callers(&self) -> BTreeSet<ObjectId> {
        let objects = self.units.keys().copied();
        objects
            .filter(|&object| !self.wanted_by(object).is_empty())
            .collect()
    }

    /// The functions that the loops of an object would take in.
    pub fn imports(&self, importer: ObjectId) -> Vec<Import> {
        let mut by_owner: BTreeMap<ObjectId, BTreeSet<String>> = BTreeMap::new();
        for (symbol, owner) in self.wanted_by(importer) {
            by_owner.entry(owner).or_default().insert(symbol.to_owned());
        }
        let import = |(owner, functions)| Import {
            unit: self.unit(owner).path.clone(),
            digest: self.unit(owner).digest(),
            functions,
        };
        let mut imports: Vec<Import> = by_owner.into_iter().map(import).collect();
        // The order of the inputs must not change the result, nor keep it from being found in the cache.
        imports.sort_by(|a, b| a.functions.cmp(&b.functions));
        imports
    }

    pub fn owner_of(&self, private: &PrivateSymbol) -> Result<ObjectId> {
        let mut units = self.units.iter();
        let owner = units.find(|(_, stored)| stored.digest() == private.unit);
        owner
            .map(|(&object, _)| object)
            .with_context(|| format!("no file owns {}", private.symbol()))
    }

    fn wanted_by(&self, importer: ObjectId) -> BTreeMap<&str, ObjectId> {
        let mut search = Search {
            library: self,
            importer,
            is_passable: HashMap::new(),
        };
        let loops = self.unit(importer).unit.blocked_loops.iter();
        loops
            .filter_map(|blocked| search.needs_of(&blocked.calls))
            .flatten()
            .collect()
    }
}

impl<'a> Search<'a> {
    /// `None` if some call that cannot be avoided would stay unknown.
    fn needs_of(&mut self, calls: &'a ForeignCalls) -> Option<BTreeMap<&'a str, ObjectId>> {
        if !self.gets_through(calls) {
            return None;
        }
        let mut needs = BTreeMap::new();
        let mut pending: Vec<&'a String> = calls.possible.iter().collect();
        while let Some(symbol) = pending.pop() {
            if self.may_call(symbol)
                && let Some((owner, further)) = self.export(symbol)
                && needs.insert(symbol.as_str(), owner).is_none()
            {
                pending.extend(&further.possible);
            }
        }
        needs.retain(|_, owner| *owner != self.importer);
        (needs.len() <= MOST_IMPORTS).then_some(needs)
    }

    fn gets_through(&mut self, calls: &'a ForeignCalls) -> bool {
        !calls.possible.iter().any(|symbol| self.is_parallel(symbol))
            && calls.unavoidable.iter().all(|symbol| self.may_call(symbol))
    }

    fn is_parallel(&self, symbol: &str) -> bool {
        let owner = self.library.program.definer(symbol);
        let stored = owner.and_then(|owner| self.library.units.get(&owner));
        stored.is_some_and(|stored| stored.unit.parallel_functions.contains(symbol))
    }

    fn may_call(&mut self, symbol: &'a str) -> bool {
        if let Some(&known) = self.is_passable.get(symbol) {
            return known;
        }
        // A function that comes back to itself is recursive.
        self.is_passable.insert(symbol, false);
        let is_passable = self
            .export(symbol)
            .is_some_and(|(_, calls)| self.gets_through(calls));
        self.is_passable.insert(symbol, is_passable);
        is_passable
    }

    /// The object that has a function to lend under this symbol, and what that calls in turn.
    fn export(&self, symbol: &str) -> Option<(ObjectId, &'a ForeignCalls)> {
        let owner = self.library.program.callee(symbol)?;
        let stored = self.library.units.get(&owner)?;
        let calls = stored.unit.exports.get(symbol)?;
        let rounds_alike = stored.arithmetic() == self.library.unit(self.importer).arithmetic();
        rounds_alike.then_some((owner, calls))
    }
}
