//! The passes, in their order. Each has a test under its name in `tests/passes/canon`.

use gridlift_ir::{Block, Cause, Decline, Region, Value};

use crate::invariants::Reach;
use crate::reloads::Totals;
use crate::{
    Nest, Permissions, Scatters, bulk, choices, cursors, errno, fatal, first_iterations,
    inductions, invariants, large, nest, packing, positions, promotion, recomputation, reductions,
    reloads, rows, scratch, steady, strides, tidy, trips, updates,
};

/// What a nest's last passes may do.
#[derive(Clone, Copy)]
pub(crate) struct Freedom {
    pub permissions: Permissions,
    pub scatters: Scatters,
    pub postponement: reductions::Postponement,
}

/// Runs passes on a subject, and shows it to an observer after each.
struct Runner<'a, Subject> {
    subject: &'a mut Subject,
    observe: &'a mut dyn FnMut(&str, &Subject),
}

impl<Subject> Runner<'_, Subject> {
    fn pass<T>(&mut self, name: &str, run: impl FnOnce(&mut Subject) -> T) -> T {
        let result = run(self.subject);
        (self.observe)(name, self.subject);
        result
    }
}

/// Returns the condition under which the result is right.
pub(crate) fn on_region(region: &mut Region, observe: &mut dyn FnMut(&str, &Block)) -> Value {
    let Region { body, facts, .. } = region;
    let tidy_all = |body: &mut Block| tidy(body, &mut []);
    let mut run = Runner {
        subject: body,
        observe,
    };
    run.pass("tidy", tidy_all);
    run.pass("inductions", inductions::replace);
    run.pass("tidy", tidy_all);
    run.pass("first_iterations", first_iterations::merge);
    run.pass("tidy", tidy_all);
    run.pass("recomputation", recomputation::replace_temporaries);
    run.pass("pointers", inductions::rebase_pointers);
    let condition = run.pass("large_sizes", large::assume);
    run.pass("tidy", tidy_all);
    rows::note_cells(body, facts);
    nest::note_unused_results(body, facts);
    condition
}

/// Gives a nest's outermost loop a known length, and has it carry all that it keeps rewriting.
pub(crate) fn count(
    mut nest: Nest,
    totals: Totals,
    observe: &mut dyn FnMut(&str, &Nest),
) -> Result<Nest, Decline> {
    let mut run = Runner {
        subject: &mut nest,
        observe,
    };
    run.pass("fatal_calls", fatal::rule_out);
    // Sizes may be loaded only where a loop is known to run, and loops are counted only once their sizes are loaded.
    for reach in [Reach::Certain, Reach::Certain, Reach::Possible] {
        run.pass("invariants", |nest| invariants::hoist(nest, reach));
        run.pass("steady_values", steady::assume);
        run.pass("reloads", |nest| reloads::restore(nest, totals));
        run.pass("trips", Nest::count_loops);
    }
    // A size that an inner loop hands on shows as steady only once that loop is counted.
    run.pass("steady_values", steady::assume);
    run.pass("cursors", cursors::split);
    run.pass("packing", packing::assume);
    run.pass("strides", strides::assume);
    run.pass("long_loops", assume_long_loops);
    run.pass("tidy", Nest::tidy);
    run.pass("scratch", scratch::replace_allocations);
    run.pass("bulk", |nest| bulk::reroll(&mut nest.body));
    run.pass("choices", |nest| choices::split(&mut nest.body));
    run.pass("reloads", |nest| reloads::restore(nest, totals));
    run.pass("positions", positions::carry_values);
    run.pass("bounds", invariants::hoist_bounds);
    run.pass("trips_from_data", |nest| {
        trips::count_by_data(&mut nest.body)
    });
    run.pass("tidy", Nest::tidy);
    require_count(run.subject)?;
    run.pass("rows", rows::rejoin);
    run.pass("promotion", promotion::promote_root);
    Ok(nest)
}

/// Turns what still ties a counted nest's iterations together into folds and updates.
pub(crate) fn finish(
    mut nest: Nest,
    freedom: Freedom,
    observe: &mut dyn FnMut(&str, &Nest),
) -> Result<Nest, Decline> {
    let Freedom {
        permissions,
        scatters,
        postponement,
    } = freedom;
    let mut run = Runner {
        subject: &mut nest,
        observe,
    };
    run.pass("reductions", |nest| {
        reductions::extract(nest, permissions, postponement)
    })?;
    run.pass("tidy", Nest::tidy);
    run.pass("updates", |nest| {
        updates::recognise(nest, permissions, scatters)
    });
    run.pass("errno", errno::record);
    run.pass("tidy", Nest::tidy);
    Ok(nest)
}

fn assume_long_loops(nest: &mut Nest) {
    let are_long = large::assume(&mut nest.body) & large::unclamp(&mut nest.body);
    nest.require(are_long, "a loop is too short");
}

fn require_count(nest: &Nest) -> Result<(), Decline> {
    let Some(root) = nest.root().filter(|root| root.trips().is_none()) else {
        return Ok(());
    };
    Err(Cause::Uncounted.because(match root.limit {
        Some(_) => "it may end early, on a test of its data; let it run to the end and record what it finds",
        None => "its number of iterations is not known when it starts; count them first, and loop up to that count",
    }))
}
