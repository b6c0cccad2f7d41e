//! Finds out which statements a nest is sure to run, by looking at the first and the last iteration of each loop.

use std::collections::HashSet;

use gridlift_ir::{Block, Kind, Stmt, Substitution, Target, Value, any_stmt, logic, walk_mut};

/// A nest's body at some corners of its iterations.
pub(crate) struct Corners {
    /// In each, the body of every loop is that of one iteration.
    bodies: Vec<Block>,
    /// The variables that the nest defines.
    inner: HashSet<Value>,
    sizes: HashSet<Value>,
}

impl Corners {
    pub fn of(body: &[Stmt], inner: HashSet<Value>) -> Self {
        let corners: &[u32] = if has_exit(body) {
            &[0]
        } else {
            &[0, u32::MAX, 1]
        };
        let outline = without_data(body);
        let at_corner = |&corner: &u32| {
            let mut copy = outline.clone();
            fix_iterations(&mut copy, corner);
            copy
        };
        Self {
            bodies: corners.iter().map(at_corner).collect(),
            inner,
            sizes: crate::large::size_variables(body),
        }
    }

    /// A condition, known before the nest, under which some statement that passes `test` runs.
    ///
    /// It is used as an assumption, so it has to be true of ordinary sizes. A test of the user's own, such as of a flag
    /// or a null pointer, may well be false: what it guards counts only if no statement depends on it being so.
    pub fn surely_run(&self, test: &impl Fn(&Stmt) -> bool) -> Option<Value> {
        let at_each = self.bodies.iter().map(|body| self.reaches(body, test));
        let reached = logic::minimise(logic::any(at_each));
        let is_about_sizes = |atom: &Value| !atom.uses_any(|own| !self.sizes.contains(own));
        (!reached.is_false() && logic::atoms(reached).iter().all(is_about_sizes)).then_some(reached)
    }

    fn reaches(&self, block: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> Value {
        let mut reached = Value::from(false);
        let mut arrives = Value::from(true);
        for stmt in block {
            if test(stmt) {
                reached = reached | arrives & stmt.guard;
            } else if let Some(nested) = stmt.as_loop()
                && !arrives.is_false()
                && any_stmt(&nested.body, test)
            {
                let runs = nested.limit.map_or(true.into(), |limit| !limit.less(1));
                let is_entered = arrives & self.known_part(stmt.guard & runs);
                reached = reached | is_entered & self.reaches(&nested.body, test);
            }
            if has_exit(std::slice::from_ref(stmt)) {
                arrives = arrives & self.known_part(!stmt.guard);
            }
        }
        self.known_part(reached)
    }

    /// A condition without inner variables that implies the given one.
    fn known_part(&self, condition: Value) -> Value {
        let unknown = logic::atoms(condition)
            .into_iter()
            .filter(|atom| atom.uses_any(|variable| self.inner.contains(variable)));
        let either_way = |rest: Value, atom: Value| {
            rest.replaced(atom, true.into()) & rest.replaced(atom, false.into())
        };
        unknown.fold(condition, |rest, atom| {
            logic::minimise(either_way(rest, atom))
        })
    }
}

fn has_exit(block: &[Stmt]) -> bool {
    any_stmt(block, |stmt| {
        matches!(
            stmt.kind,
            Kind::Exit {
                target: Target::Source(_),
                ..
            }
        )
    })
}

/// The same guards and addresses, without the arithmetic that would make a substitution slow.
fn without_data(body: &[Stmt]) -> Block {
    let mut outline = body.to_vec();
    walk_mut(&mut outline, &mut |stmt| match &mut stmt.kind {
        Kind::Store { value, .. } => *value = value.like(0),
        Kind::Loop(inner) => inner
            .carried
            .iter_mut()
            .for_each(|carried| carried.next = carried.current),
        _ => {}
    });
    outline
}

/// Puts each loop at its last iteration where `corner` has the bit of the loop's depth, and else at its first.
fn fix_iterations(block: &mut [Stmt], corner: u32) {
    for stmt in block {
        let Kind::Loop(nested) = &mut stmt.kind else {
            continue;
        };
        let last = nested
            .trips()
            .filter(|_| corner & 1 == 1)
            .map(|trips| trips - 1);
        let first_values = (nested.carried.iter())
            .filter(|_| last.is_none())
            .map(|carried| (carried.current, carried.initial));
        let counter = (nested.counter, last.unwrap_or(0.into()));
        Substitution::of(first_values.chain([counter])).apply(&mut nested.body);
        fix_iterations(&mut nested.body, corner >> 1);
    }
}
