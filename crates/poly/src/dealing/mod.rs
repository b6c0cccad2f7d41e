//! Schedules a loop that deals elements out through cursors, so that each lands where it would in the source's order.
//!
//! The loop is cut into chunks. A survey counts how far each chunk moves each cursor, which gives every chunk cursors of
//! its own. It also shows which elements the loop will write, and that no two cursors reach the same. The model sees
//! neither the cursors nor the stores through them. It only has to show that the iterations are otherwise independent.

mod outputs;
mod table;

use gridlift_canon::{Cursor, Dealing, Nest};
use gridlift_ir::{
    Block, Builder, Kind, Memory, Op, Place, Polynomial, Stmt, Substitution, Type, Value,
};
use gridlift_ir::{any_stmt, logic, remove_dead, walk_mut};
use gridlift_isl::Compare;

use crate::analysis::Survey;
use crate::collisions::may_collide;
use crate::model::Model;
use crate::model::variables::{COUNTERS, OTHER_COUNTERS};
use crate::{
    Aliasing, Analysis, Check, Dimension, Footprint, Kernel, OPERATIONS, Step, footprint, inspector,
};
use outputs::Output;
use table::{Keys, Table};

/// Narrower cursors are apt to wrap around on purpose.
const FEWEST_BITS: u32 = 32;
/// With steps and strides up to this, and fewer iterations than the next, no position or offset wraps in 64 bits.
const LARGEST_STEP: i64 = 1 << 12;
const MOST_ITERATIONS: i64 = 1 << 34;
/// A key with no more values than this needs no inspector. So many cursors also suit a loop of any length.
const FEW_KEYS: i64 = 4096;
/// With fewer iterations for each cursor, the survey is more work than the loop.
const ITERATIONS_PER_KEY: i64 = 8;

/// The analysis of such a loop, if nothing else ties its iterations together.
pub fn analyse_dealing(dealing: &Dealing) -> Option<Analysis> {
    gridlift_isl::budget(OPERATIONS);
    let Dealing { nest, cursor } = dealing;
    let ty = cursor.position.ty();
    if !is_tractable(dealing) {
        return None;
    }
    let whole = nest.root()?;
    let trips = whole.trips()?;
    let outputs = Output::all(whole, cursor)?;
    let bases: Vec<_> = [cursor.place.address.base()]
        .into_iter()
        .chain(outputs.iter().map(|own| own.base))
        .collect();
    let hidden = Hidden::of(nest, bases);

    let mut model = Model::of(&hidden.nest, Aliasing::Joined).ok()?;
    let root = only_loop(&model)?;
    let nodes = model.subtree(root);
    let is_earlier = COUNTERS.at(0).less(OTHER_COUNTERS.at(0));
    if may_collide(&mut model, &nodes, &is_earlier).ok()? {
        return None;
    }
    let keys = keys(&mut model, cursor)?;
    let most_keys = (trips / ITERATIONS_PER_KEY).max(FEW_KEYS);
    model.require(
        keys.count.at_most(most_keys),
        "there are too many cursors for so few elements",
    );
    model.require(
        trips.less(ty.signed_range().1.min(MOST_ITERATIONS)),
        "an index or a count would wrap around",
    );
    let mut footprints = footprint::all(&mut model, nest).ok()?;
    let inspector =
        inspector::schedule(inspector::nest_for(&mut model, &hidden.nest, 0).ok()?, 0).ok()?;
    let mut names = footprint::array_names(&model, &footprints);
    let first_array = names.len() as u32;
    names.extend(hidden.bases.iter().map(|base| {
        base.name()
            .map_or("an array".into(), |name| name.to_string())
    }));

    let table = Table::new(*cursor, keys, trips, Memory::Array(names.len() as u32));
    names.push("scratch".into());
    let body = hidden.revealed(model.canonical(root)?.body(), first_array);
    let passes = Passes {
        counter: whole.counter,
        body,
        cursor,
        cursors: Memory::Array(first_array),
        table: &table,
    };
    let count = passes.count(&model)?;
    let mut summary = Builder::default();
    let reach = table.summarise(&mut summary);
    let mut steps = vec![Step::Parallel(passes.deal())];
    if cursor.variable.is_none() {
        steps.push(Step::Serial(table.advance_originals()));
        footprints.extend(table.footprints(&reach, first_array));
    }
    footprints.extend(
        (first_array + 1..)
            .zip(&outputs)
            .flat_map(|(array, output)| output.footprints(&reach, array))
            .filter(|footprint| footprint.run.signed() != Some(0)),
    );
    let fits = logic::all(outputs.iter().map(|output| output.fits(&reach)));
    let survey_checks = vec![
        Check {
            condition: !reach.is_any | reach.fits & fits,
            otherwise: "a cursor would wrap around",
        },
        Check {
            condition: reach.is_ordered | Value::from(outputs.is_empty()),
            otherwise: "a cursor does not stay below where the next one starts",
        },
    ];
    let survey = Survey {
        steps: vec![Step::Parallel(count)],
        summary: summary.finish(),
        checks: survey_checks,
    };

    let checks = model.finish_checks();
    let mut nest = nest.clone();
    nest.scratch.push((table.start, table.bytes()));
    let survey = Some(survey);
    Some(Analysis {
        nest,
        checks: checks.direct,
        inspector,
        inspected_checks: checks.inspected,
        survey,
        names,
        footprints,
        steps,
        obstacle: None,
        courses: Vec::new(),
    })
}

/// Whether the cursors lie in one array, and move in a way that cannot wrap around unnoticed.
fn is_tractable(Dealing { nest, cursor }: &Dealing) -> bool {
    let inner = nest.inner_variables();
    let base = cursor.place.address.base();
    !base.uses_any(|variable| inner.contains(variable))
        && cursor.position.ty().bits() >= FEWEST_BITS
        && cursor.step.saturating_abs() <= LARGEST_STEP
}

/// A nest in which some arrays pass for private ones, which the model leaves alone.
struct Hidden {
    nest: Nest,
    bases: Vec<Value>,
    stand_ins: Vec<Value>,
}

impl Hidden {
    fn of(nest: &Nest, bases: Vec<Value>) -> Self {
        let stand_ins: Vec<_> = bases.iter().map(|_| Value::variable(Type::PTR)).collect();
        let mut nest = nest.clone();
        walk_mut(&mut nest.body, &mut |stmt| {
            if let Some(place) = stmt.place_mut()
                && let Some(index) = bases.iter().position(|&base| base == place.address.base())
            {
                place.address = stand_ins[index].offset(place.address.base_and_offset().1);
            }
        });
        let reserve = |&result: &Value| {
            Stmt::new(
                true.into(),
                Kind::Reserve {
                    result,
                    bytes: 0,
                    memory: Memory::Private,
                },
            )
        };
        nest.body.splice(..0, stand_ins.iter().map(reserve));
        Self {
            nest,
            bases,
            stand_ins,
        }
    }

    /// The block with the real arrays, which take the numbers from `first_array` on.
    fn revealed(&self, block: &[Stmt], first_array: u32) -> Block {
        let mut block = block.to_vec();
        walk_mut(&mut block, &mut |stmt| {
            if let Some(place) = stmt.place_mut()
                && let Some(index) = self
                    .stand_ins
                    .iter()
                    .position(|&own| own == place.address.base())
            {
                place.address = self.bases[index].offset(place.address.base_and_offset().1);
                place.memory = Memory::Array(first_array + index as u32);
            }
        });
        block
    }
}

/// The nest's loop, if the model knows its iterations and nothing else has to run.
fn only_loop(model: &Model) -> Option<usize> {
    let runs = |id: &usize| {
        !matches!(
            model.nodes[*id].stmt.kind,
            Kind::Exit { .. } | Kind::Reserve { .. }
        )
    };
    let [root] = model.roots.iter().copied().filter(runs).collect::<Vec<_>>()[..] else {
        return None;
    };
    (model.nodes[root].open.is_some() && model.nodes[root].stmt.guard.is_true()).then_some(root)
}

/// Which of the cursors the loop may use.
fn keys(model: &mut Model, cursor: &Cursor) -> Option<Keys> {
    let bytes = cursor.position.ty().bytes();
    let (base, offset) = cursor.place.address.base_and_offset();
    let (varying, fixed) = model.notation.split(&Polynomial::of(offset));
    let (key, spare) = varying.divided_by_monomial(&[], bytes);
    // A cursor for each iteration leaves nothing to count.
    if !key.is_zero() && model.notation.is_affine(&key) {
        return None;
    }
    let load = model
        .nodes
        .iter()
        .position(|node| node.stmt.definitions() == [cursor.position])?;
    let scope = model.nodes[load].scope.clone();
    let own = key.to_value(Type::I64);
    let (least, greatest) = match greatest_by_form(own).filter(|&greatest| greatest < FEW_KEYS) {
        Some(greatest) => (0.into(), greatest.into()),
        None => model.extent(&key, &scope, load).ok()?,
    };
    let first = base.offset(fixed.to_value(Type::I64) + least * bytes);
    spare.is_zero().then(|| Keys {
        own: own - least,
        count: (greatest - least + 1).max(1),
        first,
    })
}

/// The bound on a number that a mask or a narrow type keeps from being negative.
fn greatest_by_form(key: Value) -> Option<i64> {
    let (op, operands) = key.operation()?;
    match op {
        Op::And => operands[1].signed().filter(|&mask| mask >= 0),
        Op::SExt => greatest_by_form(operands[0]),
        Op::ZExt => greatest_by_form(operands[0]).or(Some((1 << operands[0].ty().bits()) - 1)),
        _ => None,
    }
}

/// The two runs through the loop.
struct Passes<'a> {
    counter: Value,
    body: Block,
    cursor: &'a Cursor,
    /// The source's table.
    cursors: Memory,
    table: &'a Table,
}

impl Passes<'_> {
    /// The first pass, unless something that the loop writes has a say in which cursors move.
    fn count(&self, model: &Model) -> Option<Kernel> {
        let chunk = Value::variable(Type::I64);
        let cell = self.table.own_cell(chunk);
        let Cursor {
            advances, variable, ..
        } = *self.cursor;
        // A lone count is stored in every iteration, so that it can live in a register and grow by vectors.
        let runs = advances | Value::from(variable.is_some());
        let mut body = self.body.clone();
        walk_mut(&mut body, &mut |stmt| {
            stmt.guard = stmt.guard & Value::from(!stmt.has_effect())
        });
        remove_dead(&mut body, &[cell.address, advances]);
        let may_change = |stmt: &Stmt| match stmt.access() {
            Some((
                Place {
                    memory: Memory::Array(array),
                    ..
                },
                _,
            )) => model
                .arrays
                .get(array as usize)
                .is_none_or(|array| array.is_written),
            other => other.is_some(),
        };
        if any_stmt(&body, may_change) {
            return None;
        }
        let count = Value::variable(self.cursor.position.ty());
        body.push(Stmt::new(
            runs,
            Kind::Load {
                result: count,
                place: cell,
            },
        ));
        body.push(Stmt::new(
            runs,
            Kind::Store {
                place: cell,
                value: count + logic::given(runs, advances).select(count.like(1), 0),
            },
        ));
        let mut kernel = self.in_chunks(chunk, &body);
        kernel.body.splice(..0, self.table.clear(chunk));
        Some(kernel)
    }

    /// The second pass: the source's loop, with the chunk's own cursors.
    fn deal(&self) -> Kernel {
        let chunk = Value::variable(Type::I64);
        let mut cell = self.table.own_cell(chunk);
        let mut before = Builder::default();
        if self.cursor.variable.is_some() {
            // In a variable of the chunk's own, a lone cursor can live in a register.
            let ty = self.cursor.position.ty();
            let position = before.load_from(cell, ty);
            let variable = before.reserve(Memory::Private, ty.bytes());
            before.store(Memory::Private, variable, position);
            cell = Place::new(variable, Memory::Private, ty);
        }
        let mut body = self.body.clone();
        for place in body
            .iter_mut()
            .filter_map(Stmt::place_mut)
            .filter(|place| place.memory == self.cursors)
        {
            *place = cell;
        }
        let mut kernel = self.in_chunks(chunk, &body);
        kernel.body.splice(..0, before.finish());
        kernel
    }

    fn in_chunks(&self, chunk: Value, body: &[Stmt]) -> Kernel {
        let body = Builder::build(|b| {
            self.table.for_each_iteration(b, chunk, |b, iteration| {
                b.extend(Substitution::of([(self.counter, iteration)]).copy(body));
            });
        });
        Kernel {
            dimensions: vec![Dimension {
                index: chunk,
                count: self.table.chunks,
            }],
            body,
        }
    }
}

/// Some of the `run` bytes at `start`.
fn stretch(array: u32, start: Value, run: Value) -> Footprint {
    Footprint {
        array,
        writes: true,
        is_exact: false,
        start,
        run,
        dimensions: Vec::new(),
        row_offset: None,
    }
}
