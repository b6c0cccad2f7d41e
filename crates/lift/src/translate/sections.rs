//! What flang's library does with an array section that is an argument: test it for gaps, pack it, or take its norm.
//!
//! Each call is translated for the rank and the size of element that the descriptor is seen to be given. For any
//! other the call stays, which [`super::cells`] rules out as a rule.

use std::collections::HashSet;

use gridlift_ir::reals::is_equal;
use gridlift_ir::{Builder, Callee, Kind, Memory, Op, Type, Value, logic};
use gridlift_llvm::Item;

use super::descriptors::{
    ALLOCATABLE, ATTRIBUTE, DIMENSIONS, ELEMENT_BYTES, EXTENT, LAST_NUMERIC_TYPE, MOST_RANK, RANK,
    STRIDE, TYPE, is_numeric, word_of,
};
use super::{Parts, Translator};

/// The functions that are translated here. None keeps the address of a descriptor.
pub(super) const FUNCTIONS: [&str; 5] = [IS_CONTIGUOUS, COPY_IN, COPY_OUT, NORMS[0], NORMS[1]];
pub const COPY_IN: &str = "_FortranACopyInAssign";
pub const COPY_OUT: &str = "_FortranACopyOutAssign";
pub const IS_CONTIGUOUS: &str = "_FortranAIsContiguous";
pub const NORMS: [&str; 2] = ["_FortranANorm2_4", "_FortranANorm2_8"];

/// A descriptor, as read for its likely rank and size of element.
struct Section {
    /// Whether it has those, and is of numbers.
    is_as_expected: Value,
    start: Value,
    element_bytes: i64,
    extents: Vec<Value>,
    strides: Vec<Value>,
}

impl Translator<'_> {
    pub(super) fn section_call(
        &mut self,
        call: Item,
        name: &str,
        arguments: &[Value],
        results: &[Type],
    ) -> Option<Parts> {
        // Between loops, the library's own pass over a whole array is better than one thread of a device.
        if self.callers.is_empty() && !is_in_loop(call) {
            return None;
        }
        let (is_done, values) = match (name, arguments, results) {
            (IS_CONTIGUOUS, [_], [Type::BOOL]) => {
                let section = self.section(call.operand(0))?;
                (section.is_as_expected, vec![section.is_contiguous()])
            }
            (COPY_IN, &[temporary, original, _, _], []) => {
                let section = self.section(call.operand(1))?;
                (self.copy_in(&section, original, temporary)?, Vec::new())
            }
            (COPY_OUT, [_, _, _, _], []) => (self.copy_out(call)?, Vec::new()),
            // On other machines the library may have been built with fused multiply-adds.
            (_, &[_, _, _, dimension], &[ty])
                if ty.is_float() && self.context.function.is_for_x86() =>
            {
                let section = self
                    .section(call.operand(0))
                    .filter(|section| section.element_bytes == ty.bytes())?;
                let is_done = section.is_as_expected & dimension.equals(0);
                (is_done, vec![self.norm(&section, is_done, ty)])
            }
            _ => return None,
        };
        let others: Parts = results.iter().map(|&ty| Value::variable(ty)).collect();
        let callee = Callee::Named(name.into());
        self.push(
            !is_done,
            Kind::Call {
                callee,
                arguments: arguments.to_vec(),
                results: others.clone(),
            },
        );
        Some(
            values
                .into_iter()
                .zip(others)
                .map(|(value, other)| is_done.select(value, other))
                .collect(),
        )
    }

    fn section(&mut self, descriptor: Item) -> Option<Section> {
        let rank = self
            .likely_field(descriptor, RANK)
            .filter(|rank| (1..=MOST_RANK).contains(rank))?;
        let element_bytes = self
            .likely_field(descriptor, ELEMENT_BYTES)
            .filter(|&bytes| word_of(bytes).is_some())?;
        self.likely_field(descriptor, TYPE)
            .filter(|code| (1..=LAST_NUMERIC_TYPE).contains(code))?;

        let address = self.scalar(descriptor).ok()?;
        let mut field =
            |when: Value, offset: i64, ty: Type| self.read(when, address.offset(offset), ty);
        let always = true.into();
        let is_as_expected = field(always, RANK, Type::I8).equals(rank)
            & field(always, ELEMENT_BYTES, Type::I64).equals(element_bytes)
            & is_numeric(field(always, TYPE, Type::I8));
        let start = field(always, 0, Type::PTR);
        let mut of_each_dimension = |offset: i64| -> Vec<Value> {
            (1..=rank)
                .map(|dimension| field(is_as_expected, DIMENSIONS * dimension + offset, Type::I64))
                .collect()
        };
        let extents = of_each_dimension(EXTENT);
        let strides = of_each_dimension(STRIDE);
        Some(Section {
            is_as_expected,
            start,
            element_bytes,
            extents,
            strides,
        })
    }

    /// Makes `temporary` describe a packed copy of the section, which `original` describes. Returns where it does.
    fn copy_in(&mut self, section: &Section, original: Value, temporary: Value) -> Option<Value> {
        let word = word_of(section.element_bytes)?;
        let mut b = Builder::default();
        let mut strides = vec![Value::from(section.element_bytes)];
        for (dimension, extent) in section.extents.iter().enumerate() {
            strides.push(strides[dimension] * (*extent).max(0));
        }
        let bytes = strides.pop()?;
        let start = b.call(
            Callee::Allocate("malloc".into()),
            &[bytes.max(1)],
            Type::PTR,
        );

        let descriptor_bytes = DIMENSIONS * (strides.len() as i64 + 1);
        b.call_void(
            Callee::Copy,
            &[temporary, original, descriptor_bytes.into(), 8.into()],
        );
        b.store(Memory::Host, temporary, start);
        b.store(
            Memory::Host,
            temporary.offset(ATTRIBUTE),
            Value::constant(Type::I8, ALLOCATABLE),
        );
        for (dimension, &stride) in (1..).zip(&strides) {
            b.store(
                Memory::Host,
                temporary.offset(DIMENSIONS * dimension + STRIDE),
                stride,
            );
        }

        let packed = Section {
            start,
            strides,
            extents: section.extents.clone(),
            ..*section
        };
        copy_elements(&mut b, section, &packed, word);
        self.append(section.is_as_expected, b.finish());
        Some(section.is_as_expected)
    }

    /// Copies a temporary back, unless the first argument is null, and frees it. Returns where it does.
    fn copy_out(&mut self, call: Item) -> Option<Value> {
        let packed = self.section(call.operand(1))?;
        let mut is_done = packed.is_as_expected;
        let mut b = Builder::default();
        if !call.operand(0).is_null() {
            let section = self.section(call.operand(0))?;
            if section.element_bytes != packed.element_bytes
                || section.extents.len() != packed.extents.len()
            {
                return None;
            }
            let extents = section.extents.iter().zip(&packed.extents);
            is_done = is_done
                & section.is_as_expected
                & logic::all(extents.map(|(&own, &other)| own.equals(other)));
            copy_elements(&mut b, &packed, &section, word_of(packed.element_bytes)?);
        }
        b.call_void(Callee::Free, &[packed.start]);
        b.store(
            Memory::Host,
            self.scalar(call.operand(1)).ok()?,
            packed.start.like(0),
        );
        self.append(is_done, b.finish());
        Some(is_done)
    }

    /// `norm2`, with the library's roundings: it sums in `double`, scaled by the greatest magnitude so far.
    fn norm(&mut self, section: &Section, when: Value, ty: Type) -> Value {
        let zero = Value::from(0.0);
        let add_element = |b: &mut Builder, address: Value, state: &[Value]| {
            let &[greatest, sum] = state else {
                unreachable!("the state has two values")
            };
            let magnitude = b
                .load(Memory::Host, address, ty)
                .cast(Op::FResize, Type::F64)
                .abs();
            let is_first = is_equal(greatest, zero);
            let is_greater = greatest.less(magnitude);
            let ratio =
                is_greater.select(greatest, magnitude) / is_greater.select(magnitude, greatest);
            let square = ratio * ratio;
            let added = is_greater.select(sum * square, sum) + square;
            vec![
                (is_first | is_greater).select(magnitude, greatest),
                is_first.select(sum, added),
            ]
        };
        let mut b = Builder::default();
        let state = fold_elements(
            &mut b,
            section,
            section.extents.len(),
            section.start,
            &[zero, zero],
            &add_element,
        );
        self.append(when, b.finish());
        let root = Value::apply(Op::Intrinsic("llvm.sqrt"), Type::F64, &[state[1] + 1]);
        (state[0] * root).cast(Op::FResize, ty)
    }
}

impl Section {
    /// A dimension of one element may have any stride, and so may all of an empty array.
    fn is_contiguous(&self) -> Value {
        let mut bytes = Value::from(self.element_bytes);
        let mut has_no_gaps = Value::from(true);
        for (&extent, &stride) in self.extents.iter().zip(&self.strides) {
            has_no_gaps = has_no_gaps & (stride.equals(bytes) | extent.equals(1));
            bytes = bytes * extent;
        }
        has_no_gaps | logic::any(self.extents.iter().map(|extent| extent.equals(0)))
    }
}

/// Gives the next state from an element's address and the state so far.
type Step<'a> = dyn Fn(&mut Builder, Value, &[Value]) -> Vec<Value> + 'a;

/// Passes a state through the elements of the first `rank` dimensions from `start`, in array element order.
fn fold_elements(
    b: &mut Builder,
    section: &Section,
    rank: usize,
    start: Value,
    state: &[Value],
    step: &Step,
) -> Vec<Value> {
    let Some(last) = rank.checked_sub(1) else {
        return step(b, start, state);
    };
    b.fold(section.extents[last], state, |b, index, state| {
        fold_elements(
            b,
            section,
            last,
            start.offset(index * section.strides[last]),
            state,
            step,
        )
    })
}

/// Copies between two sections of one shape, a word at a time.
fn copy_elements(b: &mut Builder, from: &Section, to: &Section, word: Type) {
    fn copy(b: &mut Builder, sides: [&Section; 2], rank: usize, starts: [Value; 2], word: Type) {
        let Some(last) = rank.checked_sub(1) else {
            for part in (0..sides[0].element_bytes).step_by(word.bytes() as usize) {
                let value = b.load(Memory::Host, starts[0].offset(part), word);
                b.store(Memory::Host, starts[1].offset(part), value);
            }
            return;
        };
        b.repeat(sides[0].extents[last], |b, index| {
            copy(
                b,
                sides,
                last,
                [0, 1].map(|side| starts[side].offset(index * sides[side].strides[last])),
                word,
            );
        });
    }
    copy(
        b,
        [from, to],
        from.extents.len(),
        [from.start, to.start],
        word,
    );
}

/// Whether an instruction can run again before its function returns.
fn is_in_loop(item: Item) -> bool {
    let Some(home) = item.block() else {
        return false;
    };
    let mut seen = HashSet::new();
    let mut pending = home.successors();
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            pending.extend(block.successors());
        }
    }
    seen.contains(&home)
}
