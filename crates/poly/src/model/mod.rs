//! A nest as isl sees it: where each statement runs, and which cells of which arrays it touches.

mod arrays;
mod convert;
mod exits;
pub(crate) mod notation;
mod ranges;
mod stability;
mod subscripts;
pub(crate) mod variables;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use gridlift_canon::Nest;
use gridlift_ir::{Callee, Cause, Facts, Kind, Memory, Polynomial, Stmt, Type, Value, logic, walk};
use gridlift_isl::{Compare, Condition, Points, Relation};

pub(crate) use arrays::{Access, Array, Origin};
use convert::{Converter, Shape};
use notation::{Formula, LARGEST_PARAMETER, Notation};
pub(crate) use ranges::{FAR, Probe};
pub(crate) use stability::unstable;
pub(crate) use subscripts::gcd;
use variables::{COUNTERS, POINT};

use crate::check::Checks;
use crate::{Aliasing, Check, Outcome, decline};

/// The deepest nest that is analysed.
const MOST_DEPTH: usize = 10;
/// The most loads, stores, calls and loops in a nest that goes to the scheduler.
const MOST_NODES: usize = 2000;

/// The iterations in which something runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scope {
    /// How many counters there are.
    pub depth: usize,
    pub constraints: Vec<Condition>,
    /// It runs in all of them, and not only in some.
    pub is_exact: bool,
}

/// A test that isl can describe.
#[derive(Clone, PartialEq)]
pub(crate) struct AffineGuard {
    pub test: Value,
    pub condition: Condition,
}

/// One statement of the nest.
#[derive(Clone)]
pub(crate) struct Node {
    /// Without its body.
    pub stmt: Stmt,
    /// The loop around it.
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub scope: Rc<Scope>,
    /// The conjuncts of its guard that the scope describes.
    pub affine_guards: Vec<AffineGuard>,
    /// For a loop, its iterations.
    pub inside: Option<Rc<Scope>>,
    /// For a loop that carries nothing and whose iterations isl knows exactly, those iterations.
    pub open: Option<Rc<Scope>>,
    pub access: Option<Access>,
    /// For an exit, whether the guard rules it out without an inspector.
    pub is_refuted: bool,
}

#[derive(Default)]
pub(crate) struct Model {
    /// In the source's order, each before its body.
    pub nodes: Vec<Node>,
    most_nodes: usize,
    pub roots: Vec<usize>,
    pub arrays: Vec<Array>,
    pub notation: Notation,
    pub facts: Facts,
    pub probes: Vec<Probe>,
    shape: Shape,
    /// The variables that may depend on what the nest writes, going by base pointers alone.
    unstable: HashSet<Value>,
    /// The limit of each affine counter.
    pub limits: HashMap<Value, Polynomial>,
    checks: Vec<Check>,
    known_extents: HashMap<Points, (Value, Value)>,
    known_scopes: HashMap<Points, Value>,
}

impl Scope {
    pub fn with(&self, constraints: impl IntoIterator<Item = Condition>) -> Self {
        Self {
            constraints: self
                .constraints
                .iter()
                .cloned()
                .chain(constraints)
                .collect(),
            ..self.clone()
        }
    }

    pub fn condition(&self) -> Condition {
        Condition::all(self.constraints.iter().cloned())
    }

    pub fn iterations(&self) -> Points {
        COUNTERS.tuple(self.depth).such_that(self.condition())
    }

    /// The condition, with the counters from `kept` on quantified.
    pub fn for_some(&self, kept: usize, also: impl IntoIterator<Item = Condition>) -> Condition {
        let hidden = (kept..self.depth).map(|depth| COUNTERS.at(depth));
        self.with(also).condition().for_some(hidden)
    }
}

impl Model {
    pub fn of(nest: &Nest, aliasing: Aliasing) -> Outcome<Self> {
        Self::with_room_for(MOST_NODES, nest, aliasing)
    }

    pub fn with_room_for(most_nodes: usize, nest: &Nest, aliasing: Aliasing) -> Outcome<Self> {
        let mut model = Self {
            most_nodes,
            facts: nest.facts.clone(),
            ..Self::default()
        };
        model.notation.inner = nest.inner_variables();
        walk(&nest.body, &mut |stmt| {
            let limit = stmt.as_loop().and_then(|inner| inner.limit);
            let offset = stmt
                .access()
                .map(|(place, _)| place.address.base_and_offset().1);
            model
                .shape
                .sizes
                .extend(limit.iter().flat_map(|limit| limit.variables().to_vec()));
            limit
                .into_iter()
                .chain(offset)
                .for_each(|value| model.shape.wide.extend(Polynomial::of(value).atoms()));
        });
        let mut written = HashSet::new();
        walk(&nest.body, &mut |stmt| {
            written.extend(stmt.written().map(|place| place.address.base()))
        });
        model.unstable = unstable(&nest.body, |load| {
            load.access()
                .is_some_and(|(place, _)| written.contains(&place.address.base()))
        });
        let everywhere = Rc::new(Scope {
            depth: 0,
            constraints: Vec::new(),
            is_exact: true,
        });
        model.roots = model.add_block(&nest.body, None, &everywhere)?;
        model.find_arrays(aliasing)?;
        let host_accesses = nest
            .preloads
            .iter()
            .chain(&nest.poststores)
            .filter_map(Stmt::access);
        model.find_whole_objects(
            &host_accesses
                .map(|(place, _)| place.address)
                .collect::<Vec<_>>(),
        );
        Ok(model)
    }

    fn add_block(
        &mut self,
        block: &[Stmt],
        parent: Option<usize>,
        outer: &Rc<Scope>,
    ) -> Outcome<Vec<usize>> {
        block
            .iter()
            .map(|stmt| self.add(stmt, parent, outer))
            .collect()
    }

    fn add(&mut self, stmt: &Stmt, parent: Option<usize>, outer: &Rc<Scope>) -> Outcome<usize> {
        let id = self.nodes.len();
        let most_nodes = self.most_nodes;
        if id >= most_nodes || outer.depth > MOST_DEPTH {
            return decline(
                Cause::Budget,
                format!("it has over {most_nodes} statements or {MOST_DEPTH} nested loops"),
            );
        }
        let mut shell = stmt.clone();
        shell.body_mut().map(std::mem::take);
        let children = Vec::new();
        let affine_guards = Vec::new();
        let scope = outer.clone();
        self.nodes.push(Node {
            stmt: shell,
            parent,
            children,
            scope,
            affine_guards,
            inside: None,
            open: None,
            access: None,
            is_refuted: false,
        });
        match &stmt.kind {
            Kind::Exit { .. } => return self.rule_out(id).map(|()| id),
            Kind::Call { callee, .. } if !matches!(callee, Callee::Maths(_)) => {
                return decline(
                    Cause::Call,
                    format!(
                        "it allocates memory or calls the run-time library{}",
                        gridlift_ir::at_line(stmt.line)
                    ),
                );
            }
            _ => {}
        }
        let conjuncts = logic::conjuncts(stmt.guard);
        let affine_guards = self.affine_parts(&conjuncts, outer, id)?;
        let is_affine = affine_guards.len() == conjuncts.len();
        let mut scope = outer.with(affine_guards.iter().map(|guard| guard.condition.clone()));
        scope.is_exact &= is_affine;
        self.nodes[id].scope = Rc::new(scope.clone());
        self.nodes[id].affine_guards = affine_guards;
        if let Some(inner) = stmt.as_loop() {
            let limit = self.read(&scope.clone(), id, |converter| {
                converter.affine(inner.limit?)
            })?;
            let is_counted = limit.is_some() && inner.repeat.is_true();
            if let Some(limit) = limit {
                self.notation.counters.insert(inner.counter, scope.depth);
                let below = self.notation.formula(&Formula::Negative(
                    Polynomial::atom(inner.counter) - limit.clone(),
                ));
                scope
                    .constraints
                    .extend([COUNTERS.at(scope.depth).at_least(0), below]);
                scope.depth += 1;
                self.limits.insert(inner.counter, limit);
            }
            scope.is_exact &= is_counted;
            let inside = Rc::new(scope);
            self.nodes[id].inside = Some(inside.clone());
            self.nodes[id].open =
                (is_affine && is_counted && inner.carried.is_empty()).then(|| inside.clone());
            self.nodes[id].children = self.add_block(&inner.body, Some(id), &inside)?;
        }
        Ok(id)
    }

    /// The conditions that isl can describe.
    fn affine_parts(
        &mut self,
        conditions: &[Value],
        scope: &Scope,
        node: usize,
    ) -> Outcome<Vec<AffineGuard>> {
        let mut found = Vec::new();
        let mut scope = scope.clone();
        let mut pending = conditions.to_vec();
        // One condition may keep another's arithmetic from wrapping, so those that fail get a second try.
        for _ in 0..2 {
            let before = found.len();
            for test in std::mem::take(&mut pending) {
                let Some(formula) = self.read(&scope, node, |converter| converter.formula(test))?
                else {
                    pending.push(test);
                    continue;
                };
                let condition = self.notation.formula(&formula);
                scope.constraints.push(condition.clone());
                found.push(AffineGuard { test, condition });
            }
            if found.len() == before {
                break;
            }
        }
        Ok(found)
    }

    /// Converts something that `node` evaluates in `scope`, and has the guard establish what that assumes.
    fn read<T>(
        &mut self,
        scope: &Scope,
        node: usize,
        convert: impl Fn(&mut Converter) -> Option<T>,
    ) -> Outcome<Option<T>> {
        let mut opaque = HashSet::new();
        loop {
            let mut converter = Converter::new(&mut self.notation, &self.shape, &opaque);
            let Some(converted) = convert(&mut converter) else {
                return Ok(None);
            };
            let mut conditions = Vec::new();
            let known = opaque.len();
            for convert::Range {
                value,
                polynomial,
                least,
                greatest,
            } in converter.ranges
            {
                // An integer that surely wraps, or that no inspector could follow, is taken as it is.
                let is_unstable = polynomial
                    .atoms()
                    .any(|atom| atom.uses_any(|v| self.unstable.contains(v)));
                let fits = if is_unstable {
                    false.into()
                } else {
                    self.stays_between(&polynomial, (Some(least), Some(greatest)), scope, node)?
                };
                if fits.is_false() {
                    opaque.insert(value);
                    break;
                }
                conditions.push(!self.has_iterations(scope)? | fits);
            }
            if opaque.len() == known {
                for fits in conditions.into_iter() {
                    self.require(fits, "an index or a count would wrap around");
                }
                return Ok(Some(converted));
            }
        }
    }

    pub fn require(&mut self, condition: Value, otherwise: &'static str) {
        if !condition.is_true() && self.checks.iter().all(|known| known.condition != condition) {
            self.checks.push(Check {
                condition,
                otherwise,
            });
        }
    }

    /// All that has been required, as one check for each message.
    pub fn finish_checks(&mut self) -> Checks {
        let is_narrow = |size: &Value| {
            size.operation()
                .is_some_and(|(op, _)| matches!(op, gridlift_ir::Op::SExt | gridlift_ir::Op::ZExt))
        };
        for size in self
            .notation
            .sizes
            .clone()
            .into_iter()
            .filter(|size| !is_narrow(size))
        {
            self.require(
                (size + LARGEST_PARAMETER).binary(gridlift_ir::Op::ULt, 2 * LARGEST_PARAMETER),
                "a size is too large",
            );
        }
        let inspected: HashSet<_> = self
            .probes
            .iter()
            .flat_map(|probe| probe.results.clone())
            .collect();
        let mut checks = Checks::default();
        for check in &self.checks {
            let stage = if check
                .condition
                .uses_any(|variable| inspected.contains(variable))
            {
                &mut checks.inspected
            } else {
                &mut checks.direct
            };
            match stage
                .iter_mut()
                .find(|known| known.otherwise == check.otherwise)
            {
                Some(known) => known.condition = known.condition & check.condition,
                None => stage.push(*check),
            }
        }
        checks
    }

    /// A node as a statement whose accesses name their arrays. Exits are left out, as the guard has ruled them out.
    pub fn canonical(&self, id: usize) -> Option<Stmt> {
        let node = &self.nodes[id];
        let mut stmt = node.stmt.clone();
        if let Some(body) = stmt.body_mut() {
            body.extend(
                node.children
                    .iter()
                    .filter_map(|&child| self.canonical(child)),
            );
        }
        match (stmt.place_mut(), &node.access) {
            (Some(place), Some(access)) => {
                place.address = place
                    .address
                    .base()
                    .offset(access.offset.to_value(Type::I64));
                place.memory = Memory::Array(access.array as u32);
            }
            (Some(place), None) => place.memory = Memory::Private,
            _ => {}
        }
        Some(stmt).filter(|stmt| !matches!(stmt.kind, Kind::Exit { .. }))
    }

    /// The loops around a node, outermost first.
    pub fn loops_around(&self, id: usize) -> Vec<usize> {
        self.nodes[id].parent.map_or_else(Vec::new, |parent| {
            [self.loops_around(parent), vec![parent]].concat()
        })
    }

    /// The nodes that access an array.
    pub fn members(&self, array: usize) -> Vec<usize> {
        let belongs = |id: &usize| {
            self.nodes[*id]
                .access
                .as_ref()
                .is_some_and(|access| access.array == array)
        };
        (0..self.nodes.len()).filter(belongs).collect()
    }

    /// From the iterations of a node to the cells that it may touch in them.
    pub fn touches(&mut self, id: usize) -> Relation {
        let Node { scope, access, .. } = self.nodes[id].clone();
        let rank = access.as_ref().map_or(0, |own| own.subscripts.len());
        let cells = access.iter().flat_map(|access| self.cells(access));
        let pairs = COUNTERS.tuple(scope.depth).to(POINT.tuple(rank));
        pairs.such_that(scope.with(cells).condition()).into()
    }

    /// A node and all that it holds.
    pub fn subtree(&self, id: usize) -> Vec<usize> {
        [id].into_iter()
            .chain(
                self.nodes[id]
                    .children
                    .iter()
                    .flat_map(|&child| self.subtree(child)),
            )
            .collect()
    }
}
