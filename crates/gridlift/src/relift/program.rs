//! The objects of a link, and which of them each symbol is certain to come from.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;

use object::{Object, ObjectKind, ObjectSymbol, SymbolScope};

use crate::link_inputs::{self, Contents, Input, Member};

/// The starts of flags that change what a symbol means, or that leave the decision to a later link.
const REDIRECTING: [&str; 12] = [
    "--wrap",
    "-wrap",
    "--defsym",
    "-defsym",
    "-T",
    "--script",
    "-script",
    "muldefs",
    "-zmuldefs",
    "--allow-multiple-definition",
    "--start-lib",
    "--relocatable",
];

/// One of [`Program::objects`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(usize);

/// An object file, a member of an archive, or a shared library.
pub struct Part {
    /// The position of its file among the inputs.
    pub input: usize,
    /// Its position in an archive.
    pub member: Option<usize>,
    is_shared_library: bool,
    /// The symbols that it needs from others.
    references: Vec<String>,
}

struct Definition {
    object: ObjectId,
    is_weak: bool,
    /// Whether a shared library would let another stand in for it.
    is_exported: bool,
}

/// What a link is made of.
pub struct Program {
    pub inputs: Vec<(Input, Contents)>,
    objects: Vec<Part>,
    definitions: HashMap<String, Vec<Definition>>,
    makes_shared_library: bool,
    takes_whole_archives: bool,
}

impl Program {
    /// `None` if the command line, or an input that is no object, may give a symbol another meaning.
    pub fn of(words: &[OsString]) -> Option<Self> {
        let has = |flag: &str| words.iter().any(|word| word == flag);
        let is_redirecting = |word: &OsString| {
            let word = word.to_string_lossy();
            word == "-r" || REDIRECTING.iter().any(|start| word.starts_with(start))
        };
        if words.iter().any(is_redirecting) {
            return None;
        }
        let mut program = Self {
            inputs: Vec::new(),
            objects: Vec::new(),
            definitions: HashMap::new(),
            makes_shared_library: has("-shared") || has("-Bshareable"),
            takes_whole_archives: has("--whole-archive") || has("-whole-archive"),
        };
        for input in link_inputs::input_files(words) {
            let Some(contents) = Contents::of(&input.path) else {
                continue;
            };
            for Member {
                position, bytes, ..
            } in contents.members()
            {
                // Some of the system's libraries are linker scripts, but they define none of the program's own symbols.
                let is_read = program.add(bytes, position);
                if !is_read && position.is_none() && !input.is_library {
                    return None;
                }
            }
            program.inputs.push((input, contents));
        }
        Some(program)
    }

    /// Returns whether the bytes are an object.
    fn add(&mut self, bytes: &[u8], member: Option<usize>) -> bool {
        let Ok(file) = object::File::parse(bytes) else {
            return false;
        };
        let is_shared_library = file.kind() == ObjectKind::Dynamic;
        let symbols = if is_shared_library {
            file.dynamic_symbols()
        } else {
            file.symbols()
        };
        let mut references = Vec::new();
        for symbol in symbols.filter(ObjectSymbol::is_global) {
            let Ok(name) = symbol.name() else { continue };
            if symbol.is_undefined() {
                references.push(name.to_owned());
                continue;
            }
            let definition = Definition {
                object: ObjectId(self.objects.len()),
                is_weak: symbol.is_weak() || symbol.is_common(),
                is_exported: symbol.scope() == SymbolScope::Dynamic,
            };
            self.definitions
                .entry(name.to_owned())
                .or_default()
                .push(definition);
        }
        self.objects.push(Part {
            input: self.inputs.len(),
            member,
            is_shared_library,
            references,
        });
        true
    }

    pub fn part(&self, object: ObjectId) -> &Part {
        &self.objects[object.0]
    }

    pub fn bytes(&self, object: ObjectId) -> &[u8] {
        let part = self.part(object);
        let (_, contents) = &self.inputs[part.input];
        contents.member(part.member.unwrap_or(0)).bytes
    }

    /// The object whose code a call of this symbol is certain to run.
    pub fn callee(&self, symbol: &str) -> Option<ObjectId> {
        let definition = self.definition(symbol)?;
        let may_be_replaced = self.makes_shared_library && definition.is_exported;
        (!may_be_replaced).then_some(definition.object)
    }

    /// The object whose definition of this symbol the linker is certain to take.
    pub fn definer(&self, symbol: &str) -> Option<ObjectId> {
        self.definition(symbol).map(|definition| definition.object)
    }

    fn definition(&self, symbol: &str) -> Option<&Definition> {
        let is_eager = |definition: &&Definition| self.is_always_linked(definition.object);
        let chosen = match &self.definitions.get(symbol)?[..] {
            [only] => only,
            several => several.iter().filter(is_eager).find(|own| !own.is_weak)?,
        };
        (!chosen.is_weak && !self.part(chosen.object).is_shared_library).then_some(chosen)
    }

    fn is_always_linked(&self, object: ObjectId) -> bool {
        let part = self.part(object);
        part.member.is_none() && !part.is_shared_library
    }

    /// The objects that are likely to end up in the program. A member of an archive only does if something needs it.
    pub fn linked_objects(&self) -> BTreeSet<ObjectId> {
        let is_taken = |&object: &ObjectId| {
            self.is_always_linked(object)
                || self.takes_whole_archives && self.part(object).member.is_some()
        };
        let mut pending: Vec<ObjectId> = (0..self.objects.len())
            .map(ObjectId)
            .filter(is_taken)
            .collect();
        let mut linked = BTreeSet::new();
        while let Some(object) = pending.pop() {
            if linked.insert(object) {
                let references = self.part(object).references.iter();
                pending.extend(references.filter_map(|symbol| self.definer(symbol)));
            }
        }
        linked
    }
}
