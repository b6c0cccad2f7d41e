//! `memset` and `memmove` become loops over elements again.

use std::collections::HashMap;
use std::mem;

use gridlift_ir::{
    Block, Builder, Callee, Kind, Memory, Op, Place, Polynomial, Stmt, Type, Value, walk,
};

use crate::assumption;

/// Up to this many elements are moved without a loop, as when a struct is assigned.
const MOST_UNROLLED: i64 = 16;

pub(crate) fn reroll(block: &mut Block) {
    let mut elements = HashMap::new();
    walk(block, &mut |stmt| {
        elements.extend(stmt.access().map(|(place, ty)| (place.address.base(), ty)))
    });
    reroll_in(block, &elements);
}

fn reroll_in(block: &mut Block, elements: &HashMap<Value, Type>) {
    for mut stmt in mem::take(block) {
        if let Some(body) = stmt.body_mut() {
            reroll_in(body, elements);
        }
        let Kind::Call {
            callee: callee @ (Callee::Fill | Callee::Copy),
            arguments,
            ..
        } = &stmt.kind
        else {
            block.push(stmt);
            continue;
        };
        let to = arguments[0];
        let from = arguments[1];
        let bytes = arguments[2];
        let align = arguments[3].signed().unwrap_or(1);
        let divides = |unit: i64| {
            Polynomial::of(bytes)
                .divided_by_monomial(&[], unit)
                .1
                .is_zero()
        };
        let fits = |ty: &Type| divides(ty.bytes()) || bytes.bits().is_none() && align >= ty.bytes();
        let known = [to, from]
            .into_iter()
            .filter_map(|side| elements.get(&side.base()).copied());
        let ty = known
            .chain([Type::I64, Type::I32, Type::I16])
            .find(fits)
            .unwrap_or(Type::I8);
        let unit = ty.bytes();
        let exact = Polynomial::of(bytes)
            .divided_by_monomial(&[], unit)
            .0
            .to_value(Type::I64);
        let count = if divides(unit) { exact } else { bytes / unit };
        let whole = if divides(unit) {
            true.into()
        } else {
            (bytes % unit).equals(0)
        };
        block.push(assumption(
            stmt.guard,
            whole & !count.less(0),
            "a copy is not of whole elements",
        ));

        let place = |start: Value, index: Value| Place {
            align: align.min(unit) as u32,
            ..Place::new(start.offset(index * unit), Memory::Host, ty)
        };
        let source = |builder: &mut Builder, index: Value| match callee {
            Callee::Fill => (from.to_word() * 0x0101_0101_0101_0101).word_as(ty),
            _ => builder.load_from(place(from, index), ty),
        };
        let mut builder = Builder::default();
        if let Some(few @ ..=MOST_UNROLLED) = count.signed() {
            let values: Vec<_> = (0..few)
                .map(|index| (source(&mut builder, index.into()), index))
                .collect();
            for (value, index) in values.into_iter() {
                builder.push(Kind::Store {
                    place: place(to, index.into()),
                    value,
                });
            }
        } else {
            if *callee == Callee::Copy && to.base() == from.base() {
                let ahead = to.base_and_offset().1 - from.base_and_offset().1;
                let apart = ahead.less(1) | !ahead.binary(Op::SLt, bytes);
                block.push(assumption(stmt.guard, apart, "a copy overlaps its source"));
            }
            builder.repeat(count, |builder, index| {
                let value = source(builder, index);
                builder.push(Kind::Store {
                    place: place(to, index),
                    value,
                });
            });
        }
        let mut rolled = builder.finish();
        gridlift_ir::walk_mut(&mut rolled, &mut |part| part.line = stmt.line);
        block.extend(rolled.into_iter().map(|part| Stmt {
            guard: stmt.guard,
            ..part
        }));
    }
}
