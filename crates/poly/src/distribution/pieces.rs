//! Cuts the body of an independent loop into the pieces that become kernels.

use std::collections::{HashMap, HashSet};

use gridlift_ir::{Block, Kind, Stmt, Value, free_variables};

use super::independence::{Independence, has_fixed_length, holds_throughout};
use crate::model::Model;

/// A loop with a smaller constant length stays inside the points.
const FEWEST_POINTS: i64 = 32;

/// Statements that run for all iterations of some loops before the next piece starts.
pub(super) struct Piece {
    /// The independent loops, outermost first.
    pub loops: Vec<usize>,
    pub body: Block,
}

struct Cutter<'a> {
    model: &'a Model,
    independence: &'a Independence,
    pieces: Vec<Piece>,
}

/// The statements of a loop's body.
struct Body {
    /// The loads in sight whose values never change. Each piece repeats those that it needs.
    floating: Block,
    /// The other nodes, in the shortest runs such that no variable passes between two.
    groups: Vec<Vec<usize>>,
}

pub(super) fn of_loop(model: &Model, independence: &Independence, root: usize) -> Vec<Piece> {
    let mut cutter = Cutter {
        model,
        independence,
        pieces: Vec::new(),
    };
    cutter.cut(&[root], &[]);
    cutter.pieces
}

impl Cutter<'_> {
    /// Cuts the body of the last of the loops.
    fn cut(&mut self, loops: &[usize], floating: &[Stmt]) {
        let body = self.body_of(loops[loops.len() - 1], floating);
        let mut waiting = Block::new();
        for group in &body.groups {
            let only = Some(group[0]).filter(|_| group.len() == 1);
            if let Some(inner) = only.filter(|&id| self.is_wide(id))
                && self.independence.holds_for(self.model, inner)
            {
                self.add(loops, std::mem::take(&mut waiting), &body.floating);
                self.cut(&[loops, &[inner]].concat(), &body.floating);
            } else if let Some((inner, sweep)) = only.and_then(|id| self.interchanged(id)) {
                self.add(loops, std::mem::take(&mut waiting), &body.floating);
                self.add(&[loops, &[inner]].concat(), vec![sweep], &body.floating);
            } else {
                waiting.extend(group.iter().filter_map(|&id| self.model.canonical(id)));
            }
        }
        self.add(loops, waiting, &body.floating);
    }

    fn is_wide(&self, id: usize) -> bool {
        let own = self.model.nodes[id].stmt.as_loop();
        let length = own.and_then(|own| own.limit?.signed());
        has_fixed_length(self.model, id) && length.is_none_or(|length| length >= FEWEST_POINTS)
    }

    /// Takes a loop that only holds an independent one. Returns that, and the loop for one of its iterations.
    fn interchanged(&self, outer: usize) -> Option<(usize, Stmt)> {
        let node = &self.model.nodes[outer];
        node.open.as_ref()?;
        let body = self.body_of(outer, &[]);
        let inner = match body.groups.concat()[..] {
            [inner] if self.is_wide(inner) && holds_throughout(self.model, inner, outer) => inner,
            _ => return None,
        };
        let mut sweep = node.stmt.clone();
        *sweep.body_mut()? = [&body.floating, self.model.canonical(inner)?.body()].concat();
        Some((inner, sweep))
    }

    fn body_of(&self, id: usize, floating: &[Stmt]) -> Body {
        let mut floating = floating.to_vec();
        let mut fixed = Vec::new();
        let mut starts = Vec::new();
        // The position among the fixed nodes of each variable's definition.
        let mut sources = HashMap::new();
        for &child in &self.model.nodes[id].children {
            let Some(stmt) = self.model.canonical(child) else {
                continue;
            };
            let used = free_variables(std::slice::from_ref(&stmt));
            let first_source = used
                .iter()
                .filter_map(|own| sources.get(own).copied())
                .min();
            if first_source.is_none() && self.is_constant_load(child) {
                floating.push(stmt);
                continue;
            }
            match first_source {
                Some(first) => starts.retain(|&start| start <= first),
                None => starts.push(fixed.len()),
            }
            sources.extend(stmt.definitions().into_iter().map(|own| (own, fixed.len())));
            fixed.push(child);
        }
        starts.push(fixed.len());
        let groups = starts
            .windows(2)
            .map(|ends| fixed[ends[0]..ends[1]].to_vec());
        Body {
            floating,
            groups: groups.collect(),
        }
    }

    fn is_constant_load(&self, id: usize) -> bool {
        let node = &self.model.nodes[id];
        let is_only_read = |array: usize| !self.model.arrays[array].is_written;
        matches!(node.stmt.kind, Kind::Load { .. })
            && node
                .access
                .as_ref()
                .is_some_and(|access| is_only_read(access.array))
    }

    fn add(&mut self, loops: &[usize], mut body: Block, floating: &[Stmt]) {
        if body.is_empty() {
            return;
        }
        let mut used: HashSet<Value> = free_variables(&body).into_iter().collect();
        for load in floating.iter().rev() {
            if used.contains(&load.definitions()[0]) {
                used.extend(free_variables(std::slice::from_ref(load)));
                body.insert(0, load.clone());
            }
        }
        self.pieces.push(Piece {
            loops: loops.to_vec(),
            body,
        });
    }
}
