//! An accumulation whose short inner loops were unrolled, as those over a 3×3 filter are, with one step in each iteration again.

use gridlift_ir::{
    Carried, Kind, Loop, Place, Polynomial, Stmt, Substitution, Type, Value, defined_variables,
};
use gridlift_poly::Kernel;

/// Each step finds its addresses by a chain of this many choices at most.
const MOST_STEPS: usize = 49;

/// The same kernel, if its first loop can be rolled up.
pub fn rerolled(kernel: &Kernel) -> Option<Kernel> {
    let mut varying = defined_variables(&kernel.body);
    let mut kernel = kernel.clone();
    varying.extend(kernel.dimensions.iter().map(|dimension| dimension.index));
    let inner = kernel.body.iter_mut().find_map(|stmt| {
        if let Kind::Loop(inner) = &mut stmt.kind {
            Some(inner)
        } else {
            None
        }
    })?;
    let trips = inner.trips()?;
    let [carried] = inner.carried[..] else {
        return None;
    };
    let steps = steps(carried.current, carried.next)
        .filter(|steps| (2..=MOST_STEPS).contains(&steps.len()))?;
    let plain = |stmt: &Stmt| match stmt.kind {
        Kind::Load { result, place } if stmt.guard.is_true() => Some((result, place)),
        _ => None,
    };
    let loads: Vec<_> = inner.body.iter().map(plain).collect::<Option<_>>()?;
    let loads_of = |step: Value| loads.iter().copied().filter(move |load| step.uses(load.0));

    let count = steps.len() as i64;
    let counter = inner.counter.renewed();
    let mut body = Vec::new();
    let mut renamed: Vec<_> = steps.iter().map(|_| Substitution::default()).collect();
    for (result, place) in loads_of(steps[0]) {
        let mut offset = Value::from(0);
        for (number, (&step, renamed)) in steps.iter().zip(&mut renamed).enumerate() {
            let (own, distance) = loads_of(step).find_map(|(own, other)| {
                let distance = (Polynomial::of(other.address) - Polynomial::of(place.address))
                    .to_value(Type::I64);
                let is_alike = (other.memory, other.align, own.ty())
                    == (place.memory, place.align, result.ty());
                (is_alike && !distance.uses_any(|variable| varying.contains(variable)))
                    .then_some((own, distance))
            })?;
            renamed.insert(own, result);
            offset = (counter % count)
                .equals(number as i64)
                .select(distance, offset);
        }
        let address = place
            .address
            .replaced(inner.counter, counter / count)
            .offset(offset);
        let is_direct = !address.uses_any(|variable| {
            *variable == carried.current || loads.iter().any(|load| load.0 == *variable)
        });
        is_direct.then_some(())?;
        body.push(Stmt::new(
            true.into(),
            Kind::Load {
                result,
                place: Place { address, ..place },
            },
        ));
    }
    steps
        .iter()
        .zip(&mut renamed)
        .all(|(&step, renamed)| renamed.value(step) == steps[0])
        .then_some(())?;
    let next = steps[0].replaced(inner.counter, counter / count);
    **inner = Loop {
        carried: vec![Carried { next, ..carried }],
        ..Loop::counted(counter, trips.max(0) * count, body)
    };
    Some(kernel)
}

/// The chain of operations from a carried value to its next one, each as if it came first.
fn steps(current: Value, mut next: Value) -> Option<Vec<Value>> {
    let mut found = Vec::new();
    while next != current {
        let (_, operands) = next.operation()?;
        let &[previous] = &operands
            .iter()
            .copied()
            .filter(|operand| operand.uses(current))
            .collect::<Vec<_>>()[..]
        else {
            return None;
        };
        found.push(next.replaced(previous, current));
        next = previous;
    }
    found.reverse();
    Some(found)
}
