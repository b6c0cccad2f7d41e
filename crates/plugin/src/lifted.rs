//! The finished code for a module's loops, and putting it in place.

use std::cell::LazyCell;
use std::collections::HashSet;

use gridlift_ir::Cause;
use gridlift_lift::{IdleLoop, OriginalCode, align_short_loops};
use gridlift_llvm::{Backup, Item, Linker, Module};
use gridlift_pipeline::contained;

use crate::injection;
use crate::outer::Pending;
use crate::stages::Compiled;
use crate::verdicts::Verdicts;

/// All that waits to be put into a module.
#[derive(Default)]
pub struct Lifted {
    pub regions: Vec<Compiled>,
    pub outer_loops: Vec<Pending>,
    pub idle_loops: Vec<IdleLoop>,
}

impl Lifted {
    /// Whether anything will call the runtime.
    pub fn needs_runtime(&self) -> bool {
        !self.regions.is_empty() || !self.outer_loops.is_empty()
    }

    /// Writes down the tests that lead to a function's lifted loops, which LLVM would lose sight of.
    pub fn keep_conditions(&self, function: Item) {
        let mut branches = Vec::new();
        let mut region_blocks = Vec::new();
        for region in self.regions.iter().filter(|own| own.function == function) {
            branches.push(region.location.branch);
            region_blocks.extend(&region.site.blocks);
        }
        let outer_loops = self.outer_loops.iter().map(|own| &own.chosen);
        let outer_loops = outer_loops.filter(|own| own.function == function);
        branches.extend(outer_loops.map(|chosen| chosen.location.branch));
        function.keep_conditions(&branches, &region_blocks);
    }

    /// The functions that will call it, each once.
    pub fn hosts(&self) -> Vec<Item> {
        let of_regions = self.regions.iter().map(|region| region.function);
        let of_outer_loops = self.outer_loops.iter().map(|own| own.chosen.function);
        let mut seen = HashSet::new();
        of_regions
            .chain(of_outer_loops)
            .filter(|&host| seen.insert(host))
            .collect()
    }

    /// Keeps a copy of each function that is about to change.
    pub fn back_up(&self, backup: &mut Backup) {
        let regions = self.regions.iter().map(|region| region.location.branch);
        let outer_loops = self
            .outer_loops
            .iter()
            .map(|own| own.chosen.location.branch);
        let idle_loops = self.idle_loops.iter().map(IdleLoop::instruction);
        for instruction in regions.chain(outer_loops).chain(idle_loops) {
            backup.save_function_of(instruction);
        }
        for original in self.exact_originals() {
            for callee in original.own_callees() {
                backup.save_function_of(callee.blocks()[0].terminator());
            }
        }
    }

    /// The original loops that must give the bits of their lifted code.
    pub fn exact_originals(&self) -> Vec<OriginalCode> {
        let of_regions = self.regions.iter().map(|own| own.site.exact_original());
        let of_outer_loops = (self.outer_loops.iter()).map(|own| own.chosen.exact_original());
        of_regions.chain(of_outer_loops).flatten().collect()
    }

    /// Puts all changes in place. Where that fails for a region or an outer loop, it takes the verdict back.
    pub fn install(self, module: Module, verdicts: &mut Verdicts) {
        let Self {
            regions,
            mut outer_loops,
            idle_loops,
        } = self;
        for pending in outer_loops.iter_mut() {
            pending.chosen.hold_inputs();
        }
        let linker = LazyCell::new(|| Linker::new(module));
        // The object keeps all verdicts with the first region or outer loop that gets into it.
        let mut notes = verdicts.lines();
        for region in regions.iter().rev() {
            match contained(|| {
                region
                    .install(&linker, &notes)
                    .map_err(|fault| Cause::Internal.because(fault))
            }) {
                Ok(()) => notes.clear(),
                Err(fault) => verdicts.withdraw(&region.verdict, &fault),
            }
        }
        for Pending {
            chosen, standing, ..
        } in outer_loops
        {
            let verdict = chosen.verdict.clone();
            let outcome = contained(|| {
                chosen.install(standing, &notes);
                Ok(())
            });
            match outcome {
                Ok(()) => notes.clear(),
                Err(fault) => verdicts.withdraw(&verdict, &fault),
            }
        }
        for idle in idle_loops {
            let function = idle.function();
            idle.install();
            align_short_loops(function);
        }
        let doomed = regions
            .iter()
            .find(|region| injection::is_requested("invalid", &region.verdict.function));
        for region in doomed.into_iter() {
            region.function.spoil();
        }
    }
}
