//! A loop on its way to becoming kernels.

use std::collections::HashSet;

use gridlift_ir::{Block, Facts, Fold, Law, Loop, Stmt, Substitution, Value, text, walk};

use crate::{assumption, tidy, trips};

/// One outermost loop, and what the host does around it.
#[derive(Clone, Debug, Default)]
pub struct Nest {
    /// Loads that the host makes first. The body is assumed not to write what they read.
    pub preloads: Block,
    /// The results of those preloads that only confirm how the body starts, and whose cells it may write.
    pub snapshots: Vec<Value>,
    /// The loop, after any assumptions.
    pub body: Block,
    /// What the body accumulates.
    pub folds: Vec<Fold>,
    /// Stores that the host makes last. The body is assumed not to touch what they write.
    pub poststores: Block,
    /// Arrays that the host provides while the body runs: the variable that points to each, and its bytes.
    pub scratch: Vec<(Value, Value)>,
    /// The values of the variables that the original statement defined.
    pub results: Vec<Value>,
    /// The address of a word, zero at first, that the body raises when a call would set `errno`.
    pub errno: Option<Value>,
    /// The body does more work than the source, and the cores gain from it only where this holds.
    pub pays: Option<Value>,
    /// Each point works out again what the source keeps in a buffer for several.
    pub repeats_work: bool,
    /// What is known about its variables, and about the region's.
    pub facts: Facts,
}

/// A nest need not work out the last of a value that only passes between its iterations.
pub(crate) fn note_unused_results(region: &[Stmt], facts: &mut Facts) {
    let mut used = HashSet::new();
    let mut results = Vec::new();
    walk(region, &mut |stmt| {
        for value in stmt.operands().into_iter().chain(stmt.trailing_operands()) {
            used.extend(value.variables().iter().copied());
        }
        results.extend(stmt.as_loop().iter().flat_map(|_| stmt.definitions()));
    });
    for result in results {
        facts.of_mut(result).is_unused = !used.contains(&result);
    }
}

impl Nest {
    pub(crate) fn new(root: &Stmt, facts: &Facts) -> Self {
        let mut renaming = Substitution::default();
        let body = renaming.copy(&[Stmt {
            guard: true.into(),
            ..root.clone()
        }]);
        let needed = |result: Value| {
            if facts.of(result).is_unused {
                result.like(0)
            } else {
                renaming.value(result)
            }
        };
        let results = root.definitions().into_iter().map(needed).collect();
        Self {
            body,
            results,
            facts: facts.clone(),
            ..Self::default()
        }
    }

    /// The outermost loop, unless it has vanished.
    pub fn root(&self) -> Option<&Loop> {
        self.body.iter().find_map(Stmt::as_loop)
    }

    /// Adds an assumption.
    pub fn require(&mut self, condition: Value, otherwise: &'static str) {
        if !condition.is_true() {
            self.body
                .insert(0, assumption(true.into(), condition, otherwise));
        }
    }

    /// The variables that the body defines.
    pub fn inner_variables(&self) -> HashSet<Value> {
        gridlift_ir::defined_variables(&self.body)
    }

    /// Simplifies the body, and drops what nothing needs.
    pub fn tidy(&mut self) {
        self.body.append(&mut self.poststores.clone());
        tidy(&mut self.body, &mut self.results);
        // A poststore's guard is never constant false, so all of them are still there.
        self.poststores = self.body.split_off(self.body.len() - self.poststores.len());
    }

    /// Replaces values in what comes after the body.
    pub(crate) fn replace_results(&mut self, replacements: &mut Substitution) {
        replacements.apply(&mut self.poststores);
        self.results
            .iter_mut()
            .for_each(|result| *result = replacements.value(*result));
    }

    /// The variables that the body loads or gets from calls.
    pub(crate) fn data(&self) -> HashSet<Value> {
        let mut data = HashSet::new();
        walk(&self.body, &mut |stmt| {
            data.extend(
                stmt.definitions()
                    .into_iter()
                    .filter(|_| stmt.as_loop().is_none()),
            )
        });
        data
    }

    pub(crate) fn count_loops(&mut self) {
        let data = self.data();
        trips::count_all(&mut self.body, &mut self.results, |variable| {
            !data.contains(&variable)
        });
    }

    /// Prints the text form.
    pub fn print(&self, printer: &mut text::Printer) {
        printer.block(&self.preloads);
        printer.block(&self.body);
        for (index, fold) in self.folds.iter().enumerate() {
            let results = printer.list(&fold.results);
            let initial = printer.list(&fold.initial);
            let law = match &fold.law {
                Law::Operation(op) => op.to_string(),
                Law::Last => "last".to_owned(),
                Law::Best(_) => "best".to_owned(),
            };
            printer.line(&format!("{results} = fold{index} by {law} from {initial}"));
        }
        printer.block(&self.poststores);
    }
}
