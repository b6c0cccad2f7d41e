//! Gives the host code between regions a guarded copy, through which a GPU's transaction may stay open.
//!
//! The plain code stays as it is. A function in which regions follow each other is a *root*: it gets a second body, to
//! which it crosses at its start or at the head of a loop once the runtime wants that. What it calls gets a *twin*.

mod body;
mod cast;
mod effects;
mod library;
mod mpi;
mod needs;
mod nests;
mod point;
mod privacy;
mod runtime;
mod rust_format;

use std::collections::HashMap;

use gridlift_abi::TWIN_SECTION;
use gridlift_llvm::{Backup, Item, Module};

use self::body::Body;
use self::cast::Cast;
use self::effects::Reader;
use self::runtime::Runtime;

/// How far a transaction may reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Through the calls within this module.
    Module,
    /// Also to and from the other modules of the program that are compiled with this scope.
    Program,
}

/// Adds guarded code for some of a module's `functions`, whose regions are in place. Returns the roots.
pub fn add(module: Module, functions: &[Item], scope: Scope, backup: &mut Backup) -> Vec<Item> {
    let mut reader = Reader::new(module);
    let cast = Cast::choose(functions, scope, &mut reader);
    if cast.roots.is_empty() && cast.twinned.is_empty() {
        return Vec::new();
    }
    // Twins are made first, as they copy plain bodies.
    let twins: Vec<Item> = cast
        .twinned
        .iter()
        .map(|function| function.make_twin())
        .collect();
    let mut guarded: HashMap<Item, Item> = cast
        .twinned
        .iter()
        .copied()
        .zip(twins.iter().copied())
        .collect();
    guarded.extend(cast.handed_over().map(|root| (root, root)));
    for &function in &cast.listed {
        function.list_twin(guarded[&function], TWIN_SECTION);
    }

    let mut runtime = Runtime::new(module);
    for (&function, twin) in cast.twinned.iter().zip(twins) {
        Body::of_twin(function, twin).guard(&cast, &guarded, &mut reader, &mut runtime);
    }
    for root in &cast.roots {
        backup.save_function_of(root.function.blocks()[0].terminator());
        Body::of_root(root, &runtime).guard(&cast, &guarded, &mut reader, &mut runtime);
    }
    cast.roots.iter().map(|root| root.function).collect()
}
