//! The block of memory through which a function hands a loop to the runtime.

use gridlift_llvm::{Item, Layout};

use super::scalars::Scalar;

/// The size of each entry of the state, and the alignment of each input.
pub const WORD: usize = 8;

/// A value of the user's function, and its place in the frame.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub value: Item,
    pub offset: usize,
}

/// A scalar that the user's function keeps in memory, and its place in the frame.
#[derive(Clone, Copy)]
pub struct Promoted {
    pub scalar: Scalar,
    pub offset: usize,
}

/// The first word tells how a run ended. The variables, the results, the scalars and the inputs follow.
pub struct Frame {
    /// The phis of the loop's header.
    pub variables: Vec<Field>,
    /// The loop's values that are used after it.
    pub results: Vec<Field>,
    /// What only the task keeps in variables.
    pub scalars: Vec<Promoted>,
    /// What it uses from outside.
    pub inputs: Vec<Field>,
    /// The size of all but the inputs.
    pub state_bytes: usize,
    pub bytes: usize,
}

impl Frame {
    /// Each of the values fits a word.
    pub fn new(variables: &[Item], results: &[Item], scalars: &[Scalar]) -> Self {
        let mut offsets = (WORD..).step_by(WORD);
        let mut fields = |values: &[Item]| -> Vec<Field> {
            values
                .iter()
                .zip(&mut offsets)
                .map(|(&value, offset)| Field { value, offset })
                .collect()
        };
        let state_bytes = (1 + variables.len() + results.len() + scalars.len()) * WORD;
        Self {
            variables: fields(variables),
            results: fields(results),
            scalars: (scalars.iter().zip(offsets))
                .map(|(&scalar, offset)| Promoted { scalar, offset })
                .collect(),
            inputs: Vec::new(),
            state_bytes,
            bytes: state_bytes,
        }
    }

    /// The offset of an input, which is added if it is new.
    pub fn input(&mut self, value: Item, layout: Layout) -> usize {
        if let Some(known) = self.inputs.iter().find(|field| field.value == value) {
            return known.offset;
        }
        let offset = self.bytes;
        self.inputs.push(Field { value, offset });
        self.bytes += (layout.size(value.ty()) as usize).next_multiple_of(WORD);
        offset
    }

    /// The input or the variable at an offset.
    pub fn value_at(&self, offset: usize) -> Option<Item> {
        self.inputs
            .iter()
            .chain(&self.variables)
            .find(|field| field.offset == offset)
            .map(|field| field.value)
    }
}
