//! An array that is filled only to be reduced, as flang's is for `maxval(abs(a - b))`. Its readers work out its
//! elements themselves, and it is never written.

use gridlift_ir::{
    Block, Callee, Kind, Loop, Op, Polynomial, Stmt, Substitution, Value, any_stmt, logic, walk,
};

/// Loops directly inside each other, which give each element of a dense array one value.
struct Filling {
    guard: Value,
    /// Outermost first.
    levels: Vec<Level>,
    loads: Block,
    address: Value,
    element: Value,
}

#[derive(Clone, Copy)]
struct Level {
    counter: Value,
    trips: Value,
}

struct Rewritten {
    block: Block,
    /// What stands for each load of the array.
    elements: Substitution,
}

pub(crate) fn replace_temporaries(block: &mut Block) {
    replace_in(block, &mut []);
}

/// `needed` holds the values that are used after the block, and is updated.
fn replace_in(block: &mut Block, needed: &mut [Value]) {
    for stmt in block.iter_mut() {
        if let Kind::Loop(inner) = &mut stmt.kind {
            let mut trailing: Vec<_> = inner
                .carried
                .iter()
                .map(|own| own.next)
                .chain([inner.repeat])
                .collect();
            replace_in(&mut inner.body, &mut trailing);
            inner.repeat = trailing[inner.carried.len()];
            inner
                .carried
                .iter_mut()
                .zip(trailing)
                .for_each(|(own, next)| own.next = next);
        }
    }
    let arrays: Vec<_> = block
        .iter()
        .filter(|stmt| is_plain_allocation(stmt))
        .flat_map(Stmt::definitions)
        .collect();
    for array in arrays {
        let escapes = needed.iter().any(|value| value.uses(array));
        if !escapes && let Some(mut rewritten) = without_array(block, array) {
            *block = rewritten.block;
            for value in needed.iter_mut() {
                *value = rewritten.elements.value(*value);
            }
        }
    }
}

/// Whether the statement allocates memory by its size alone, as `malloc` does.
fn is_plain_allocation(stmt: &Stmt) -> bool {
    let Kind::Call {
        callee, arguments, ..
    } = &stmt.kind
    else {
        return false;
    };
    matches!(callee, Callee::Allocate(_)) && arguments.len() == 1
}

fn without_array(block: &[Stmt], array: Value) -> Option<Rewritten> {
    let users: Vec<_> = (0..block.len())
        .filter(|&position| uses(&block[position], array))
        .collect();
    let &[writer, .., release] = &users[..] else {
        return None;
    };
    let is_freed = matches!(
        block[release].kind,
        Kind::Call {
            callee: Callee::Free,
            ..
        }
    );
    let last_reader = users[users.len() - 2];
    let readers = &block[writer + 1..=last_reader];
    // With no store in between, the filling's loads would give the same again.
    (is_freed && !readers.is_empty() && !any_stmt(readers, Stmt::has_effect)).then_some(())?;
    let filling = Filling::of(&block[writer], array)?;
    let reading_loops = readers
        .iter()
        .filter(|stmt| stmt.as_loop().is_some() && uses(stmt, array));
    (reading_loops.count() == 1).then_some(())?;

    let mut elements = Substitution::default();
    let readers = filling.read_in(readers, &[], true.into(), &mut elements)?;
    (!readers.iter().any(|stmt| uses(stmt, array))).then_some(())?;
    let mut rewritten = [&block[..writer], &readers, &block[last_reader + 1..]].concat();
    elements.apply(&mut rewritten);
    Some(Rewritten {
        block: rewritten,
        elements,
    })
}

fn uses(stmt: &Stmt, array: Value) -> bool {
    let mut found = false;
    walk(std::slice::from_ref(stmt), &mut |own| {
        let values = own.operands().into_iter().chain(own.trailing_operands());
        found |= values.into_iter().any(|value| value.uses(array));
    });
    found
}

/// A value where the facts hold. A size that they show to be positive is not 0.
fn given_sizes(facts: Value, value: Value) -> Value {
    let positive = |fact: Value| {
        let [size, one] = (!fact).operands_of(Op::SLt)?;
        (one.signed() == Some(1)).then(|| !size.equals(0))
    };
    let are_not_zero = logic::all(logic::conjuncts(facts).into_iter().filter_map(positive));
    logic::given(facts, logic::given(are_not_zero, value))
}

impl Level {
    fn of(inner: &Loop) -> Option<Self> {
        let counter = inner.counter;
        let trips = inner.trips().or_else(|| {
            let [bound, next] = (!inner.repeat)
                .operands_of(Op::Eq)
                .filter(|_| inner.limit.is_none())?;
            let is_next = |value: Value| Polynomial::of(value) == Polynomial::of(counter + 1);
            [[bound, next], [next, bound]]
                .into_iter()
                .find(|pair| is_next(pair[1]))
                .map(|pair| pair[0])
        })?;
        let varying = inner.varying();
        (!trips.uses_any(|used| varying.contains(used))).then_some(Self { counter, trips })
    }
}

impl Filling {
    fn of(outermost: &Stmt, array: Value) -> Option<Self> {
        let mut levels = Vec::new();
        let mut guard = outermost.guard;
        let mut inner = outermost.as_loop()?;
        loop {
            inner.carried.is_empty().then_some(())?;
            levels.push(Level::of(inner)?);
            match &inner.body[..] {
                [only] if let Some(next) = only.as_loop() => {
                    guard = guard & only.guard;
                    inner = next;
                }
                _ => break,
            }
        }
        let (store, loads) = inner.body.split_last()?;
        let Kind::Store { place, value } = store.kind else {
            return None;
        };
        let is_plain = |stmt: &Stmt| matches!(stmt.kind, Kind::Load { .. }) && !uses(stmt, array);
        let is_pure = loads.iter().all(is_plain) && !value.uses(array);
        let is_counter = |used: &Value| levels.iter().any(|level: &Level| level.counter == *used);
        let is_box = !guard.uses_any(is_counter)
            && !levels.iter().any(|level| level.trips.uses_any(is_counter));
        (is_pure && is_box && store.guard.is_true() && place.address.base() == array)
            .then_some(())?;
        Some(Self {
            guard,
            levels,
            loads: loads.to_vec(),
            address: place.address,
            element: value,
        })
    }

    /// A block that lies in the loops `around`, with the array's elements worked out in place of their loads.
    fn read_in(
        &self,
        block: &[Stmt],
        around: &[Level],
        facts: Value,
        elements: &mut Substitution,
    ) -> Option<Block> {
        let mut rewritten = Block::new();
        for stmt in block {
            let mut stmt = stmt.clone();
            let inside = facts & stmt.guard;
            match &mut stmt.kind {
                Kind::Load { result, place } if place.address.base() == self.address.base() => {
                    (result.ty() == self.element.ty()).then_some(())?;
                    let mut point = self.point_at(place.address, around, inside)?;
                    let result = *result;
                    // Where the filling has not run, the element is undefined.
                    let unmatched = self.levels.iter().skip(around.len());
                    let has_run = self.guard & logic::all(unmatched.map(|own| !own.trips.less(1)));
                    let guard = stmt.guard & given_sizes(inside, has_run);
                    let loads = point.copy(&self.loads).into_iter();
                    rewritten.extend(loads.map(|load| Stmt {
                        guard: guard & load.guard,
                        ..load
                    }));
                    elements.insert(result, point.value(self.element));
                    continue;
                }
                Kind::Loop(inner) => {
                    let level = Level::of(inner)?;
                    inner.body =
                        self.read_in(&inner.body, &[around, &[level]].concat(), inside, elements)?;
                }
                _ => {}
            }
            rewritten.push(stmt);
        }
        Some(rewritten)
    }

    /// The filling's counters for the element at an address. That is the first, or the one that the loops around are at.
    fn point_at(&self, address: Value, around: &[Level], facts: Value) -> Option<Substitution> {
        let known = |value: Value| Polynomial::of(given_sizes(facts, value));
        let mut point = Substitution::default();
        let mut pitch = Polynomial::of(self.element.ty().bytes().into());
        let mut dense = Polynomial::default();
        for (depth, level) in self.levels.iter().enumerate().rev() {
            dense = dense + pitch.clone() * Polynomial::of(level.counter);
            pitch = pitch * known(level.trips);
            let counter = match around.get(depth) {
                Some(own) => (known(own.trips) == known(level.trips)).then_some(own.counter)?,
                None => 0.into(),
            };
            point.insert(level.counter, counter);
        }
        let is_dense = known(self.address.base_and_offset().1) == dense;
        (is_dense && known(point.value(self.address)) == known(address)).then_some(point)
    }
}
