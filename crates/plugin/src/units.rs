//! Loops that call into other files: what a compile stores for the link, and the compile that the link then asks for.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, process};

use gridlift_ir::ValueScope;
use gridlift_lift::outer::{Outline, Passages, remove_unused_declarations};
use gridlift_llvm::{Imports, Item, Module};
use gridlift_options::{ForeignCalls, Options, PrivateSymbol, Relift, Unit};

use crate::function::{self, Scheduled};
use crate::outer::leads_to;

/// Other files may take in a function of up to this many instructions, with those of its callees.
const MOST_EXPORTED_INSTRUCTIONS: usize = 4000;
/// A function with a lifted nest uses the cores by itself, unless its calls are short. Those of a larger one hardly are.
const MOST_EXPORTED_INSTRUCTIONS_WITH_NEST: usize = 500;

/// Writes the module's unit into a folder, if a link could have a use for it. It must not have been changed yet.
pub fn store(
    module: Module,
    functions: &[Item],
    scheduled: &[Scheduled],
    options: &Options,
    folder: &Path,
) -> Option<()> {
    let mut passages = Passages::default();
    let Offer {
        exports,
        parallel_functions,
    } = Offer::of(functions, scheduled, &mut passages);
    let blocked_loops: Vec<_> = scheduled
        .iter()
        .flat_map(|function| function.blocked_loops(&mut passages))
        .collect();
    if exports.is_empty() && parallel_functions.is_empty() && blocked_loops.is_empty() {
        return None;
    }
    let mut globals = module.globals().into_iter();
    let unit = Unit {
        source: source_of(module)?,
        directory: env::current_dir().ok()?,
        options: Options {
            units: None,
            ..options.clone()
        },
        symbol: globals.find(|global| global.is_unique_definition())?.name(),
        exports,
        parallel_functions,
        blocked_loops,
    };
    // One process may compile several files.
    let names = (0..).map(|number| folder.join(format!("{}-{number}", process::id())));
    let path = names.into_iter().find(|path| !path.exists())?;
    unit.write(&path, &module.bitcode()).ok()
}

/// flang gives every module the same name. It starts a process for each source file, with that as the last argument.
fn source_of(module: Module) -> Option<PathBuf> {
    if module.is_fortran() {
        env::args_os().next_back().map(PathBuf::from)
    } else {
        Some(module.source_file().into())
    }
}

/// What a module has for the loops of other files.
#[derive(Default)]
struct Offer {
    exports: BTreeMap<String, ForeignCalls>,
    parallel_functions: BTreeSet<String>,
}

impl Offer {
    fn of(functions: &[Item], scheduled: &[Scheduled], passages: &mut Passages) -> Self {
        let with_nests: HashSet<Item> = scheduled
            .iter()
            .filter(|function| function.has_lifted_nest())
            .map(Scheduled::function)
            .collect();
        let mut offer = Self::default();
        for &function in functions {
            if !function.is_unique_definition() || function.name() == "main" {
                continue;
            }
            let Some(passage) = passages.through_function(function) else {
                continue;
            };
            if passage.size > MOST_EXPORTED_INSTRUCTIONS_WITH_NEST
                && leads_to(vec![function], &with_nests)
            {
                offer.parallel_functions.insert(function.name());
            } else if passage.size <= MOST_EXPORTED_INSTRUCTIONS {
                offer.exports.insert(function.name(), passage.calls);
            }
        }
        offer
    }
}

/// Gives a module the contents of the unit that a link wants compiled again.
///
/// # Safety
/// No handle to its old contents may be used afterwards.
pub unsafe fn restore(module: Module, relift: &Relift) -> Result<(), Box<dyn Error>> {
    // SAFETY: the caller's promise.
    unsafe { module.replace(&Unit::read_bitcode(&relift.unit)?)? };
    let globals = module.globals();
    for private in &relift.exposed {
        let global = globals.get(private.index);
        let global = global.ok_or("its stored code lacks a variable that another file needs")?;
        global.expose_as(&private.symbol());
    }
    Ok(())
}

/// Lends a module the bodies of the functions that its loops call in other files.
///
/// # Safety
/// No handle to one of its declarations may be used afterwards.
pub unsafe fn import(module: Module, relift: &Relift) -> Result<Imports, Box<dyn Error>> {
    let mut imports = Imports::for_module(module);
    for import in &relift.imports {
        let private_symbol = |index, name| {
            let unit = import.digest;
            PrivateSymbol { name, unit, index }.symbol()
        };
        let bitcode = Unit::read_bitcode(&import.unit)?;
        // SAFETY: the caller's promise.
        unsafe { imports.add(&bitcode, &import.functions, private_symbol)? };
    }
    imports.seal();
    Ok(imports)
}

/// Whether any loop that calls an imported function would be lifted. This takes a small part of the time of a compile.
pub fn is_any_unblocked(module: Module, options: &Options) -> bool {
    let _values = ValueScope::default();
    let functions = module.functions();
    let imported: HashSet<Item> = functions
        .iter()
        .copied()
        .filter(|function| function.is_imported())
        .collect();
    let trial = Options {
        emit: None,
        ..options.clone()
    };
    let is_unblocked = functions
        .iter()
        .filter(|&&function| leads_to(Outline::callees_of(function), &imported))
        .filter_map(|&function| function::schedule(function, &trial))
        .any(|function| function.lifts_call_of(&imported, &trial));
    remove_unused_declarations(module, functions.len());
    is_unblocked
}
