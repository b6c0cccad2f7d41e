//! Straightens the control flow. Every step comes in turn, inside the step that dominates it, and is skipped if no lane
//! has come to it. Where lanes part, a mask says which of them run a block.

use gridlift_abi::VECTOR_LANES;
use gridlift_ir::Decline;
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item};
use gridlift_summary::LoopId;

use super::Emitter;
use super::forms::{Cell, Form};
use crate::outer::vector::shapes::{Lanes, Shape};

/// What the edges into a block leave for it.
pub struct Junction {
    /// One bit that tells whether any lane has come.
    is_reached: Cell,
    /// Which lanes have, if that is not known beforehand.
    lanes: Option<Cell>,
    phis: Vec<(Item, Cell)>,
    /// Whether lanes come at different times, so that each edge may only set the phis of its own.
    blends: bool,
}

/// The lanes that take an edge.
#[derive(Clone, Copy)]
struct Passage {
    is_taken: Item,
    /// A vector of bits.
    lanes: Item,
}

impl Emitter<'_> {
    /// The lanes that run the present block, unless all do.
    pub(super) fn mask(&self) -> Option<Item> {
        self.masks.get(&self.shapes.lanes(self.block)).copied()
    }

    /// Writes code that only runs if a bit is set.
    pub(super) fn only_if<T>(&mut self, condition: Item, write: impl FnOnce(&mut Self) -> T) -> T {
        let [then, onward] = ["then", "onward"].map(|name| self.function.add_block(name));
        self.builder.branch(condition, then, onward);
        self.builder = Builder::at_end(then);
        let result = write(self);
        self.builder.jump(onward);
        self.builder = Builder::at_end(onward);
        result
    }

    /// Writes code that only runs if a lane runs the present block.
    pub(super) fn if_active(&mut self, lane: usize, write: impl FnOnce(&mut Self)) {
        match self.mask() {
            Some(mask) => self.only_if(self.builder.extract(mask, lane), write),
            None => write(self),
        }
    }

    /// Gives up if a condition holds in any lane.
    pub(super) fn stop_where(&mut self, condition: Item) {
        let is_met = self.passage(Some(&self.form_of(condition))).is_taken;
        self.stop_if(is_met);
    }

    fn stop_if(&mut self, condition: Item) {
        let onward = self.function.add_block("onward");
        self.builder.branch(condition, self.stopped, onward);
        self.builder = Builder::at_end(onward);
    }

    /// Makes variables for the values that are used after a loop, and not after any loop around it.
    pub(super) fn open_kept_values(&mut self, header: usize) {
        let control = &self.subject.body.control;
        for value in control.flow.loops[&header]
            .iter()
            .flat_map(|&block| control.flow.blocks[block].instructions())
        {
            if !self.subject.split.ordered.contains(&value)
                && control.loops_left_by(value).last() == Some(&header)
            {
                self.kept.insert(
                    value,
                    self.cell(self.shapes.after_its_loop(value), value.ty()),
                );
            }
        }
    }

    /// A block whose phis have their values, and the steps of the same loop that it dominates.
    pub(super) fn block_and_followers(&mut self, block: usize) -> Result<(), Decline> {
        let control = &self.subject.body.control;
        let followers = self.open_followers(
            block,
            control
                .flow
                .loop_of(block)
                .expect("it lies in the outer loop"),
        );
        self.instructions_of(block)?;
        if block != control.latch(LoopId::OUTER) {
            self.leave_block(block);
        }
        followers.into_iter().try_for_each(|step| self.step(step))
    }

    /// The steps of a loop's body that have this anchor. No lane has come to them yet.
    fn open_followers(&mut self, anchor: usize, header: usize) -> Vec<usize> {
        let control = &self.subject.body.control;
        let mut followers = control.steps(header);
        followers.retain(|&step| control.anchors[step] == anchor);
        for &step in &followers {
            let has_own_lanes = self.shapes.entering(step) == Lanes::Arriving(step);
            let blends =
                !control.flow.loops.contains_key(&step) && self.shapes.is_meeting_point(step);
            let cell_for = |phi: Item| (phi, self.cell(self.shapes.of_value(phi), phi.ty()));
            let junction = Junction {
                is_reached: self.cleared_bits(Shape::Uniform),
                lanes: has_own_lanes.then(|| self.cleared_bits(Shape::Vector)),
                phis: self.own_phis(step).into_iter().map(cell_for).collect(),
                blends,
            };
            self.junctions.insert(step, junction);
        }
        followers
    }

    fn cleared_bits(&self, shape: Shape) -> Cell {
        let bit = self.module.integer_type(1);
        self.cell_with(shape, bit, &Form::Uniform(bit.zero()))
    }

    fn step(&mut self, step: usize) -> Result<(), Decline> {
        if self.subject.body.control.follows_anchor[step] {
            return self.reached_step(step);
        }
        let is_reached = self.read(&self.junctions[&step].is_reached).uniform();
        self.only_if(is_reached, |this| this.reached_step(step))
    }

    fn reached_step(&mut self, step: usize) -> Result<(), Decline> {
        if let Some(lanes) = &self.junctions[&step].lanes {
            let mask = self.vector(&self.read(lanes), self.module.integer_type(1));
            self.masks.insert(Lanes::Arriving(step), mask);
        }
        let flow = &self.subject.body.control.flow;
        if !flow.loops.contains_key(&step) {
            self.define_phis(step);
            return self.block_and_followers(step);
        }
        let followers = self.open_followers(step, flow.parent[step].expect("it is an inner loop"));
        self.inner_loop(step)?;
        followers
            .into_iter()
            .try_for_each(|follower| self.step(follower))
    }

    fn define_phis(&mut self, block: usize) {
        self.block = block;
        for (phi, cell) in self.junctions[&block].phis.clone() {
            self.define(phi, self.read(&cell));
        }
    }

    /// The loop goes round for as long as any lane does. The header's junction now serves the edge from the latch.
    fn inner_loop(&mut self, header: usize) -> Result<(), Decline> {
        let bit = self.module.integer_type(1);
        self.open_kept_values(header);
        let entering = self
            .masks
            .get(&self.shapes.entering(header))
            .copied()
            .unwrap_or_else(|| self.all_lanes());
        let looping = self
            .shapes
            .is_divergent_loop(header)
            .then(|| self.cell_with(Shape::Vector, bit, &Form::Vector(entering)));

        let [head, after] = ["loop", "after"].map(|name| self.function.add_block(name));
        self.builder.jump(head);
        self.builder = Builder::at_end(head);
        let repeats = self.cleared_bits(Shape::Uniform);
        if let Some(looping) = &looping {
            self.masks.insert(
                Lanes::Looping(header),
                self.vector(&self.read(looping), bit),
            );
            self.write_cell(looping, &Form::Uniform(bit.zero()));
        }
        let junction = self
            .junctions
            .get_mut(&header)
            .expect("its anchor has opened it");
        junction.is_reached = repeats.clone();
        junction.lanes = looping;
        self.define_phis(header);
        self.block_and_followers(header)?;
        self.stop_if_cancelled(header);
        self.builder
            .branch(self.read(&repeats).uniform(), head, after);
        self.builder = Builder::at_end(after);
        Ok(())
    }

    /// An iteration that the source never gets to may loop for ever.
    fn stop_if_cancelled(&mut self, header: usize) {
        let body = self.subject.body;
        let is_counted = body
            .facts
            .counting_tests(body.control.id(header), &body.values)
            .next()
            .is_some();
        if let Some(flag) = self.cancelled.filter(|_| !is_counted) {
            let word = self.builder.load_afresh(self.module.integer_type(32), flag);
            self.stop_if(self.builder.not(self.builder.is_null(word)));
        }
    }

    fn all_lanes(&self) -> Item {
        self.builder
            .splat(self.module.integer_type(1).constant(1), VECTOR_LANES)
    }

    /// The lanes of the present block for which a condition holds.
    fn passage(&self, condition: Option<&Form>) -> Passage {
        let builder = &self.builder;
        let bit = self.module.integer_type(1);
        let present = self.mask().unwrap_or_else(|| self.all_lanes());
        let Some(condition) = condition else {
            return Passage {
                is_taken: bit.constant(1),
                lanes: present,
            };
        };
        // A choice hides the undefined conditions of the other lanes, where an `and` would not.
        let lanes = builder.select(present, self.vector(condition, bit), present.ty().zero());
        let is_taken = if let Form::Uniform(holds) = *condition {
            holds
        } else {
            builder.any(lanes)
        };
        Passage { is_taken, lanes }
    }

    fn leave_block(&mut self, block: usize) {
        let flow = &self.subject.body.control.flow;
        let holds = flow.blocks[block]
            .terminator()
            .branch_condition()
            .map(|condition| self.form_of(condition));
        let fails = holds.as_ref().map(|form| match *form {
            Form::Uniform(bit) => Form::Uniform(self.builder.not(bit)),
            _ => Form::Vector(
                self.builder
                    .not(self.vector(form, self.module.integer_type(1))),
            ),
        });
        for (&to, condition) in flow.successors[block].iter().zip([holds, fails]) {
            self.take_edge(to, self.passage(condition.as_ref()));
        }
    }

    /// Where the lanes keep together, an edge that is not taken may set the phis too. The one that is comes later.
    fn take_edge(&self, to: usize, passage: Passage) {
        let junction = &self.junctions[&to];
        let bit = self.module.integer_type(1);
        let is_reached = self.builder.binary(
            LLVMOr,
            self.read(&junction.is_reached).uniform(),
            passage.is_taken,
        );
        self.write_cell(&junction.is_reached, &Form::Uniform(is_reached));
        if let Some(lanes) = &junction.lanes {
            let more =
                self.builder
                    .binary(LLVMOr, self.vector(&self.read(lanes), bit), passage.lanes);
            self.write_cell(lanes, &Form::Vector(more));
        }
        let here = self.subject.body.control.flow.blocks[self.block];
        for (phi, cell) in &junction.phis {
            let (_, value) = phi
                .incoming()
                .into_iter()
                .find(|&(from, _)| from == here)
                .expect("each edge has a value");
            if junction.blends {
                self.blend_into(cell, &self.form_of(value), passage.lanes);
            } else {
                self.write_cell(cell, &self.form_of(value));
            }
        }
    }
}
