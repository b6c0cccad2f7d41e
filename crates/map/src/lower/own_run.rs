//! Keeps the runs of a tile's points side by side in scratch memory, where one vector holds the same cell of several.

use std::ops::Range;

use gridlift_ir::{Block, Builder, Kind, Place, Stmt, Type, Value};

use super::tile::Tile;
use crate::schedule::BufferedRun;
use crate::shape::strides::Along;

pub fn through_buffer(tile: &Tile, BufferedRun { run, buffer }: &BufferedRun) -> Block {
    let kernel = &tile.schedule.kernel;
    let rows = kernel.dimensions[0];
    let along = Along::new(&kernel.body, rows.index);
    let column = rows.index - tile.worker.origin(tile.schedule, rows);
    let bytes = run.ty.bytes();
    let in_row = |cell: Value| Place {
        address: run.origin.address.offset(cell * bytes),
        ..run.origin
    };
    let in_buffer = |cell: Value| tile.worker.place(*buffer, [cell - run.cells.start, column]);
    let redirected = |stmt: &Stmt| {
        let (cell, _) = run.offset_of(stmt, &along)?.divided_by_monomial(&[], bytes);
        let mut copy = stmt.clone();
        *copy.place_mut()? = in_buffer(cell.to_value(Type::I64));
        Some(copy)
    };

    let mut nest = kernel.body[run.position].clone();
    let mut body = Block::new();
    for stmt in nest.body() {
        let mut own = redirected(stmt).unwrap_or_else(|| stmt.clone());
        for inner in own.body_mut().into_iter().flatten() {
            *inner = redirected(inner).unwrap_or_else(|| inner.clone());
        }
        // Only what the inner loops write is copied back, so the other stores go to the row as well.
        let writes_through = stmt.written().is_some() && own.written() != stmt.written();
        body.extend(writes_through.then(|| stmt.clone()));
        body.push(own);
    }
    *nest.body_mut().expect("the run belongs to a loop") = body;

    let guard = nest.guard;
    let copy = |cells: &Range<i64>, from: &dyn Fn(Value) -> Place, to: &dyn Fn(Value) -> Place| {
        let mut block = Builder::build(|b| {
            let each = b.repeat(cells.end - cells.start, |b, step| {
                let cell = step + cells.start;
                let value = b.load_from(from(cell), run.ty);
                b.push(Kind::Store {
                    place: to(cell),
                    value,
                });
            });
            each.unroll = Some(1);
        });
        block[0].guard = guard;
        block
    };
    [
        &kernel.body[..run.position],
        &copy(&run.cells, &in_row, &in_buffer),
        &[nest],
        &copy(&run.rewritten, &in_buffer, &in_row),
        &kernel.body[run.position + 1..],
    ]
    .concat()
}
