//! The forms in which the vector task holds a value, the ways between them, and variables for them.

use gridlift_abi::VECTOR_LANES;
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Item, Ty};

use super::Emitter;
use crate::outer::vector::shapes::Shape;

/// What stands for one value of the scalar task.
#[derive(Clone, Debug)]
pub enum Form {
    Uniform(Item),
    Linear(Line),
    Scalars(Vec<Item>),
    Vector(Item),
}

/// The value of the first lane, and what each further lane adds. Integers have 64 bits here.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub first: Item,
    pub step: Item,
}

/// A variable that holds a form. The optimiser moves it into registers, and makes the phis.
#[derive(Clone)]
pub struct Cell {
    shape: Shape,
    ty: Ty,
    slots: Vec<Item>,
}

impl Form {
    pub fn uniform(&self) -> Item {
        let Self::Uniform(value) = *self else {
            unreachable!("the analysis has found it uniform")
        };
        value
    }
}

impl Emitter<'_> {
    /// What stands for a value in the present block.
    pub(super) fn form_of(&self, value: Item) -> Form {
        let flow = &self.subject.body.control.flow;
        let own_loop = flow.home(value).and_then(|home| flow.loop_of(home));
        if own_loop.is_some_and(|header| !flow.loops[&header].contains(&self.block)) {
            return self.read(&self.kept[&value]);
        }
        let is_constant = value.block().is_none() && !value.is_parameter();
        if is_constant {
            Form::Uniform(value)
        } else {
            self.forms[&value].clone()
        }
    }

    pub(super) fn shape_of(&self, value: Item) -> Shape {
        self.shapes.seen_from(value, self.block)
    }

    /// Has a form stand for an instruction of the present block.
    pub(super) fn define(&mut self, instruction: Item, form: Form) {
        let form = self.converted(&form, instruction.ty(), self.shapes.of_value(instruction));
        if let Some(cell) = self.kept.get(&instruction) {
            match self
                .mask()
                .filter(|_| self.shapes.leaves_at_different_times(instruction))
            {
                Some(mask) => self.blend_into(cell, &form, mask),
                None => self.write_cell(cell, &form),
            }
        }
        self.forms.insert(instruction, form);
    }

    pub(super) fn lane_of(&self, value: Item, lane: usize) -> Item {
        self.lane(&self.form_of(value), value.ty(), lane)
    }

    pub(super) fn vector_of(&self, value: Item) -> Item {
        self.vector(&self.form_of(value), value.ty())
    }

    pub(super) fn lane(&self, form: &Form, ty: Ty, lane: usize) -> Item {
        let builder = &self.builder;
        match *form {
            Form::Uniform(value) => value,
            Form::Linear(line) => {
                let value = self.along(line, lane);
                if ty.is_pointer() {
                    value
                } else {
                    builder.resize(value, ty, true)
                }
            }
            Form::Scalars(ref values) => values[lane],
            Form::Vector(vector) => builder.extract(vector, lane),
        }
    }

    /// The value some lanes after the first.
    pub(super) fn along(&self, Line { first, step }: Line, lanes: usize) -> Item {
        let builder = &self.builder;
        if lanes == 0 {
            return first;
        }
        let distance = builder.binary(LLVMMul, step, builder.word(lanes as i64));
        if first.ty().is_pointer() {
            builder.displace(first, distance)
        } else {
            builder.binary(LLVMAdd, first, distance)
        }
    }

    pub(super) fn scalars(&self, form: &Form, ty: Ty) -> Vec<Item> {
        (0..VECTOR_LANES)
            .map(|lane| self.lane(form, ty, lane))
            .collect()
    }

    pub(super) fn vector(&self, form: &Form, ty: Ty) -> Item {
        match *form {
            Form::Uniform(value) => self.builder.splat(value, VECTOR_LANES),
            Form::Vector(vector) => vector,
            Form::Linear(_) | Form::Scalars(_) => self.builder.pack(&self.scalars(form, ty)),
        }
    }

    pub(super) fn line(&self, form: &Form) -> Line {
        let step = self.builder.word(0);
        match *form {
            Form::Uniform(value) if value.ty().is_pointer() => Line { first: value, step },
            Form::Uniform(value) => Line {
                first: self.builder.resize(value, step.ty(), true),
                step,
            },
            Form::Linear(line) => line,
            Form::Scalars(_) | Form::Vector(_) => unreachable!("the analysis has found it linear"),
        }
    }

    fn converted(&self, form: &Form, ty: Ty, shape: Shape) -> Form {
        match shape {
            Shape::Uniform => Form::Uniform(form.uniform()),
            Shape::Linear(slope) => {
                let line = self.line(form);
                Form::Linear(Line {
                    step: slope.step.map_or(line.step, |step| self.builder.word(step)),
                    ..line
                })
            }
            Shape::Scalars => Form::Scalars(self.scalars(form, ty)),
            Shape::Vector => Form::Vector(self.vector(form, ty)),
        }
    }

    /// A variable whose contents are undefined from here on, so that no earlier value has to be kept for it.
    pub(super) fn cell(&self, shape: Shape, ty: Ty) -> Cell {
        let word = self.module.integer_type(64);
        let types = match shape {
            Shape::Uniform => vec![ty],
            Shape::Linear(_) => vec![if ty.is_pointer() { ty } else { word }, word],
            Shape::Scalars => vec![ty; VECTOR_LANES],
            Shape::Vector => vec![ty.vector(VECTOR_LANES)],
        };
        let slot_for = |ty: Ty| {
            let slot = self.prologue.reserve(ty);
            self.builder.store(ty.poison(), slot);
            slot
        };
        Cell {
            shape,
            ty,
            slots: types.into_iter().map(slot_for).collect(),
        }
    }

    pub(super) fn cell_with(&self, shape: Shape, ty: Ty, form: &Form) -> Cell {
        let cell = self.cell(shape, ty);
        self.write_cell(&cell, form);
        cell
    }

    pub(super) fn read(&self, cell: &Cell) -> Form {
        let values: Vec<Item> = cell
            .slots
            .iter()
            .map(|&slot| self.builder.load(slot.pointee(), slot))
            .collect();
        match cell.shape {
            Shape::Uniform => Form::Uniform(values[0]),
            Shape::Linear(_) => self.converted(
                &Form::Linear(Line {
                    first: values[0],
                    step: values[1],
                }),
                cell.ty,
                cell.shape,
            ),
            Shape::Scalars => Form::Scalars(values),
            Shape::Vector => Form::Vector(values[0]),
        }
    }

    pub(super) fn write_cell(&self, cell: &Cell, form: &Form) {
        let values = match self.converted(form, cell.ty, cell.shape) {
            Form::Uniform(value) | Form::Vector(value) => vec![value],
            Form::Linear(Line { first, step }) => vec![first, step],
            Form::Scalars(values) => values,
        };
        for (value, &slot) in values.into_iter().zip(&cell.slots) {
            self.builder.store(value, slot);
        }
    }

    /// Changes a variable only in the lanes that a mask has set.
    pub(super) fn blend_into(&self, cell: &Cell, form: &Form, mask: Item) {
        let builder = &self.builder;
        let blended = match self.read(cell) {
            Form::Vector(old) => {
                Form::Vector(builder.select(mask, self.vector(form, cell.ty), old))
            }
            Form::Scalars(old) => {
                let choose = |lane| {
                    builder.select(
                        builder.extract(mask, lane),
                        self.lane(form, cell.ty, lane),
                        old[lane],
                    )
                };
                Form::Scalars((0..VECTOR_LANES).map(choose).collect())
            }
            Form::Uniform(_) | Form::Linear(_) => {
                unreachable!("the analysis has found that it varies")
            }
        };
        self.write_cell(cell, &blended);
    }
}
