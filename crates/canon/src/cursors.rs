//! One flat loop that stands for two: a column counts up and wraps, and a row goes on when it does.
//!
//! That is how the iterators of array and picture libraries work. The loop becomes one over rows around one over
//! columns, on the assumption that it starts and ends with a whole row.

use std::collections::{BTreeSet, HashSet};

use gridlift_ir::{
    Carried, Kind, Loop, Op, Polynomial, Stmt, Substitution, Type, Value, any_stmt,
    defined_variables, logic,
};

use crate::{Nest, assumption, inductions};

/// Rows are assumed to be shorter than this, so that their lengths are ordinary sizes.
const MOST_COLUMNS: i64 = 1 << 40;
/// The most loops that one is split into.
const MOST_DIMENSIONS: usize = 6;
const PARTIAL_ROWS: &str = "a cursor does not cover whole rows";

/// A flat loop, and the test by which it finds the end of a row.
struct Cursor<'a> {
    flat: &'a Loop,
    varying: HashSet<Value>,
    /// The carried value that counts along a row.
    position: Carried,
    test: Value,
    /// What the test gives in the last column.
    outcome: bool,
    /// The counter of the new inner loop, and its last value.
    column: Value,
    last_column: Value,
    /// What it takes for the test to give that outcome there, and not before.
    condition: Value,
}

/// What a carried value does along a row.
#[derive(Clone, Copy)]
enum Role {
    /// It starts afresh with each row, and is this in each column.
    Restarts(Value),
    /// It changes only from row to row.
    Holds,
    /// It passes through both loops, in this variable of the inner one.
    Passes(Value),
}

/// A loop over rows, and the condition under which it does what the flat loop does.
struct Split {
    rows: Loop,
    condition: Value,
}

/// Splits the outermost loop of a nest, once for each dimension that it hides.
pub(crate) fn split(nest: &mut Nest) {
    drop_idle_cursors(nest);
    if nest.root().is_none_or(is_time_loop) {
        return;
    }
    for _ in 1..MOST_DIMENSIONS {
        let Some(root) = nest.body.iter_mut().find(|stmt| stmt.as_loop().is_some()) else {
            return;
        };
        let flat = without_limit(without_null_tests(root.as_loop().expect("it is a loop")));
        let split = |flat: &Loop| {
            Cursor::all(flat)
                .iter()
                .find_map(|cursor| cursor.split(root.line))
        };
        let Some(Split { rows, condition }) = split(&flat).or_else(|| split(&wrapping_last(&flat)))
        else {
            return;
        };
        root.kind = Kind::Loop(Box::new(rows));
        nest.require(condition, PARTIAL_ROWS);
        nest.count_loops();
    }
}

/// A cursor in rows of one column wraps at every step, and so stays where it starts.
fn drop_idle_cursors(nest: &mut Nest) {
    let Some(Kind::Loop(root)) = nest
        .body
        .iter_mut()
        .map(|stmt| &mut stmt.kind)
        .find(|kind| matches!(kind, Kind::Loop(_)))
    else {
        return;
    };
    let is_idle = |carried: &&Carried| {
        let at_start = |value: Value| value.replaced(carried.current, carried.initial);
        let following = logic::given(
            logic::minimise(at_start(root.repeat)),
            at_start(carried.next),
        );
        carried.current.ty().is_integer()
            && carried.next.uses(carried.current)
            && following == carried.initial
    };
    let idle: Vec<_> = root
        .carried
        .iter()
        .filter(is_idle)
        .map(|carried| (carried.current, carried.initial))
        .collect();
    if !idle.is_empty() {
        inductions::substitute(root, &mut Substitution::of(idle));
        nest.count_loops();
    }
}

/// A counted loop around sweeps lifts as it is, whether or not its steps are a multiple of some period.
fn is_time_loop(root: &Loop) -> bool {
    let is_sweep = |inner: &Loop| {
        let is_long = inner.limit.and_then(Value::signed).is_none();
        let varying = inner.varying();
        let moves = |stmt: &Stmt| {
            stmt.written()
                .is_some_and(|place| place.address.uses_any(|v| varying.contains(v)))
        };
        let copies =
            |stmt: &Stmt| matches!(stmt.kind, Kind::Call { .. }) && stmt.definitions().is_empty();
        is_long && any_stmt(&inner.body, |stmt| moves(stmt) || copies(stmt))
    };
    root.limit.is_some() && any_stmt(&root.body, |stmt| stmt.as_loop().is_some_and(is_sweep))
}

/// An iterator of references tells its end by a null, so its loop also ends at an element whose address is null. This
/// is the loop on the assumption that there is none.
fn without_null_tests(flat: &Loop) -> Loop {
    let mut changed = flat.clone();
    let defined = defined_variables(&flat.body);
    let is_null_test = |test: &Value| {
        let is_of_address = test.operands_of(Op::Eq).is_some_and(|[word, zero]| {
            zero.bits() == Some(0) && word.uses_any(|variable| variable.ty() == Type::PTR)
        });
        is_of_address && !test.uses_any(|variable| defined.contains(variable))
    };
    for test in logic::conjuncts(flat.repeat)
        .into_iter()
        .map(|goes_on| !goes_on)
        .filter(is_null_test)
    {
        inductions::substitute(&mut changed, &mut Substitution::of([(test, false.into())]));
        changed.body.insert(
            0,
            assumption(true.into(), !test, "an element's address is null"),
        );
    }
    changed
}

/// A cursor that is zipped with a slice ends with the shorter of the two. This is the loop on the assumption that the
/// slice is long enough.
fn without_limit(mut flat: Loop) -> Loop {
    const TOO_SHORT: &str = "a sequence ends before the cursor beside it";
    let Some(limit) = flat.limit.filter(|_| !flat.repeat.is_true()) else {
        return flat;
    };
    let finds_end = |test: &Value| {
        test.operands_of(Op::Eq).is_some_and(|[one, other]| {
            let is_counted = one.ty().is_integer() && test.uses(flat.counter);
            is_counted && Polynomial::of((one - other).replaced(flat.counter, limit - 1)).is_zero()
        })
    };
    let guards = flat.body.iter().flat_map(|stmt| logic::atoms(stmt.guard));
    let end_tests: BTreeSet<_> = guards.filter(finds_end).collect();
    // Such tests skip most of the last iteration, which only finds that the slice has ended.
    let elements = if end_tests.is_empty() {
        limit
    } else {
        limit - 1
    };
    let never = end_tests.iter().map(|&test| (test, false.into()));
    inductions::substitute(&mut flat, &mut Substitution::of(never));
    let fits = assumption(true.into(), flat.counter.less(elements), TOO_SHORT);
    flat.body.insert(0, fits);
    flat.limit = None;
    flat
}

/// Some cursors wrap at the start of the following step. This is the same loop, carrying the wrapped values as well.
fn wrapping_last(flat: &Loop) -> Loop {
    let varying = flat.varying();
    let mut counters = flat.carried.clone();
    counters.retain(|carried| carried.current.ty().is_integer());
    // Only values that depend on nothing but each other can be worked out a step ahead.
    loop {
        let own: HashSet<_> = counters.iter().map(|carried| carried.current).collect();
        counters.retain(|carried| {
            !carried
                .next
                .uses_any(|variable| varying.contains(variable) && !own.contains(variable))
        });
        if counters.len() == own.len() {
            break;
        }
    }
    let wrapped = |carried: &Carried| carried.next - Polynomial::of(carried.next).coefficient(&[]);
    let mut ahead = Substitution::default();
    let mut added = Vec::new();
    for carried in counters
        .iter()
        .filter(|carried| wrapped(carried).operation().is_some())
    {
        let new = Carried::new(wrapped(carried));
        ahead.insert(new.initial, new.current);
        added.push(new);
    }
    let mut at_start = Substitution::of(
        counters
            .iter()
            .map(|carried| (carried.current, carried.initial)),
    );
    let mut a_step_on = Substitution::of(
        counters
            .iter()
            .map(|carried| (carried.current, ahead.value(carried.next))),
    );
    let mut changed = flat.clone();
    inductions::substitute(&mut changed, &mut ahead);
    changed.carried.extend(added.into_iter().map(|new| Carried {
        initial: at_start.value(new.initial),
        next: a_step_on.value(new.initial),
        ..new
    }));
    changed
}

/// The comparisons that choose among the alternatives of a value.
fn choosing_tests(value: Value) -> Vec<Value> {
    let mut tests = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![value];
    while let Some(choice) = pending.pop() {
        if let Some([test, chosen, otherwise]) = choice.operands_of(Op::Select)
            && seen.insert(choice)
        {
            tests.extend(logic::atoms(test));
            pending.extend([otherwise, chosen]);
        }
    }
    tests
}

impl<'a> Cursor<'a> {
    /// The carried integers that are tested against a bound to choose their own next values.
    fn all(flat: &'a Loop) -> Vec<Self> {
        let integers = flat
            .carried
            .iter()
            .filter(|carried| carried.current.ty().is_integer());
        let tested = |&position: &Carried| {
            let choices = Polynomial::of(position.next)
                .atoms()
                .flat_map(choosing_tests)
                .collect::<Vec<_>>();
            choices
                .into_iter()
                .filter_map(move |test| Self::new(flat, position, test))
        };
        integers.flat_map(tested).collect()
    }

    fn new(flat: &'a Loop, position: Carried, test: Value) -> Option<Self> {
        let (op, sides) = test
            .operation()
            .filter(|(op, _)| matches!(op, Op::Eq | Op::ULt | Op::SLt))?;
        let moves_on_left = sides[0].uses(position.current);
        let moving = sides[usize::from(!moves_on_left)];
        let other = sides[usize::from(moves_on_left)];
        let varying = flat.varying();
        let is_fixed = |value: Value| !value.uses_any(|variable| varying.contains(variable));
        if moving.ty() != position.current.ty() || !is_fixed(other) {
            return None;
        }
        let lead = (Polynomial::of(moving) - Polynomial::atom(position.current)).as_constant()?;
        let first = position.initial + lead;

        // `other < moving` first holds one step after the two are equal.
        let is_passed = op != Op::Eq && !moves_on_left;
        let bound = if is_passed { other + 1 } else { other };
        let starts_below = match op {
            Op::Eq => true.into(),
            _ if is_passed => !other.binary(op, first) & other.binary(op, bound),
            _ => !bound.binary(op, first),
        };
        let last_column = (bound - first).cast(Op::ZExt, Type::I64);
        let condition = starts_below & last_column.binary(Op::ULt, MOST_COLUMNS);
        let outcome = op == Op::Eq || is_passed;
        let column = Value::variable(Type::I64);
        Some(Self {
            flat,
            varying,
            position,
            test,
            outcome,
            column,
            last_column,
            condition,
        })
    }

    fn is_fixed(&self, value: Value) -> bool {
        !value.uses_any(|variable| *variable == self.column || self.varying.contains(variable))
    }

    fn within_row(&self, value: Value) -> Value {
        value.replaced(self.test, (!self.outcome).into())
    }

    fn at_row_end(&self, value: Value) -> Value {
        value.replaced(self.test, self.outcome.into())
    }

    /// What a carried value is at the start of the next row, if there is one.
    fn restart(&self, carried: &Carried) -> Value {
        logic::given(
            logic::minimise(self.at_row_end(self.flat.repeat)),
            self.at_row_end(carried.next),
        )
    }

    /// The position in each column of the first row.
    fn position_in_row(&self) -> Value {
        self.position.initial + self.column.resized(self.position.current.ty())
    }

    /// What a carried value is in each column, if it steps evenly from its initial value.
    fn stepped(&self, carried: &Carried) -> Option<Value> {
        let ty = Some(carried.current.ty()).filter(|ty| ty.is_integer())?;
        let next = self
            .within_row(carried.next)
            .replaced(self.position.current, self.position_in_row());
        let second = next
            .replaced(carried.current, carried.initial)
            .replaced(self.column, 0.into());
        let step = Polynomial::of(second - carried.initial).to_value(ty);
        let value = carried.initial + self.column.resized(ty) * step;
        let is_even =
            Polynomial::of(next.replaced(carried.current, value) - value - step).is_zero();
        (self.is_fixed(step) && is_even).then_some(value)
    }

    /// Whether the position counts up by one and wraps to a fixed value, and the loop can end only with a row.
    fn walks_rows(&self) -> bool {
        let step = Polynomial::of(self.within_row(self.position.next))
            - Polynomial::atom(self.position.current);
        let changes_along_row = |variable: &Value| {
            let holds = |carried: &Carried| {
                carried.current == *variable && self.within_row(carried.next) == *variable
            };
            self.varying.contains(variable) && !self.flat.carried.iter().any(holds)
        };
        step.as_constant() == Some(1)
            && self.is_fixed(self.restart(&self.position))
            && !self.goes_on_within_row().uses_any(changes_along_row)
    }

    /// Some cursors test their row in every column.
    fn goes_on_within_row(&self) -> Value {
        logic::minimise(self.within_row(self.flat.repeat))
    }

    fn role(&self, carried: &Carried) -> Role {
        if carried.current == self.position.current {
            Role::Restarts(self.position_in_row())
        } else if let Some(value) = self
            .stepped(carried)
            .filter(|_| self.restart(carried) == carried.initial)
        {
            Role::Restarts(value)
        } else if self.within_row(carried.next) == carried.current {
            Role::Holds
        } else {
            Role::Passes(carried.current.renewed())
        }
    }

    fn split(&self, line: u32) -> Option<Split> {
        let Self {
            flat,
            position,
            column,
            last_column,
            ..
        } = *self;
        if !self.walks_rows() {
            return None;
        }
        let width = last_column + 1;
        let row = Value::variable(Type::I64);
        let roles: Vec<_> = flat
            .carried
            .iter()
            .map(|carried| self.role(carried))
            .collect();

        let test_in_body = column.equals(last_column).equals(Value::from(self.outcome));
        let mut in_body = Substitution::of([
            (self.test, test_in_body),
            (flat.counter, row * width + column),
        ]);
        let mut inner_variables = defined_variables(&flat.body);
        for (carried, &role) in flat.carried.iter().zip(&roles) {
            if let Role::Restarts(value) | Role::Passes(value) = role {
                in_body.insert(carried.current, value);
            }
            inner_variables.extend(matches!(role, Role::Passes(_)).then_some(carried.current));
        }
        let mut columns = Loop::counted(column, width, flat.body.clone());
        let goes_on = self.goes_on_within_row();
        if !goes_on.is_true() {
            columns
                .body
                .insert(0, assumption(true.into(), goes_on, PARTIAL_ROWS));
        }
        in_body.apply(&mut columns.body);

        // What a value is in the last column, if the loop over rows can work that out.
        let after_row = |in_body: &mut Substitution, value: Value| {
            let value = self.at_row_end(value);
            let is_known = !value.uses_any(|variable| inner_variables.contains(variable));
            is_known.then(|| in_body.value(value).replaced(column, last_column))
        };
        let repeat = logic::minimise(after_row(&mut in_body, flat.repeat)?);
        let mut carried_by_rows = flat.carried.clone();
        for (carried, role) in carried_by_rows.iter_mut().zip(roles) {
            let current = match role {
                Role::Passes(current) => current,
                _ if let Some(next) = after_row(&mut in_body, carried.next) => {
                    carried.next = next;
                    continue;
                }
                _ => carried.current.renewed(),
            };
            let result = carried.result.renewed();
            columns.carried.push(Carried {
                current,
                initial: carried.current,
                next: in_body.value(carried.next),
                result,
            });
            carried.next = result;
        }

        let is_whole = flat
            .limit
            .map_or(true.into(), |cells| (cells % width).equals(0));
        let condition =
            self.condition & self.restart(&position).equals(position.initial) & is_whole;
        let body = vec![Stmt {
            line,
            ..Stmt::new(true.into(), Kind::Loop(Box::new(columns)))
        }];
        let limit = flat.limit.map(|cells| cells / width);
        let rows = Loop {
            counter: row,
            limit,
            repeat,
            carried: carried_by_rows,
            body,
            unroll: None,
            may_regroup: false,
        };
        (!condition.is_false()).then_some(Split { rows, condition })
    }
}
