//! Interleaves copies of a block for independent points, so that all their loads and chains are under way together.

use gridlift_ir::{Block, Carried, Kind, Loop, Stmt, Substitution, Value};

use super::at;

/// The processor overlaps shorter loops by itself, and one more loop would only cost it a wrong prediction.
pub const FEWEST_SHARED_TRIPS: i64 = 16;

/// The copies have the same statements in the same order. Their loops become one, for as long as all of them run.
pub fn jammed(copies: Vec<Block>) -> Block {
    let length = copies.first().map_or(0, Vec::len);
    let mut copies: Vec<_> = copies.into_iter().map(Vec::into_iter).collect();
    let mut block = Block::new();
    for _ in 0..length {
        let alike: Vec<_> = copies.iter_mut().filter_map(Iterator::next).collect();
        match fused(&alike) {
            Some(kind) => block.push(alike[0].with_kind(kind)),
            None => block.extend(fused_in_part(&alike).unwrap_or(alike)),
        }
    }
    block
}

fn fused(alike: &[Stmt]) -> Option<Kind> {
    let first = &alike[0];
    if alike.iter().any(|other| other.guard != first.guard) {
        return None;
    }
    if let Kind::Group(_) = first.kind {
        let bodies = alike.iter().map(|group| group.body().to_vec());
        return Some(Kind::Group(jammed(bodies.collect())));
    }
    let leader = first.as_loop()?;
    let trips = leader.trips()?;
    let mut carried = Vec::new();
    let mut bodies = Vec::new();
    for stmt in alike {
        let own = stmt.as_loop().filter(|own| own.trips() == Some(trips))?;
        let mut renamed = [stmt.clone()];
        Substitution::of([(own.counter, leader.counter)]).apply(&mut renamed);
        let own = renamed[0].as_loop()?;
        carried.extend(&own.carried);
        bodies.push(own.body.clone());
    }
    Some(Kind::Loop(Box::new(Loop {
        carried,
        body: jammed(bodies),
        ..leader.clone()
    })))
}

/// Loops of different lengths: one loop for the iterations that all have, and then the rest of each.
fn fused_in_part(alike: &[Stmt]) -> Option<Block> {
    let lengths = alike
        .iter()
        .map(|stmt| Some(stmt.guard.select(stmt.as_loop()?.trips()?, 0)));
    let shortest = lengths
        .collect::<Option<Vec<_>>>()?
        .into_iter()
        .reduce(Value::min)?;
    let shared = shortest
        .less(FEWEST_SHARED_TRIPS)
        .select(0.into(), shortest);
    let mut heads = Vec::new();
    let mut rests = Vec::new();
    for stmt in alike {
        let own = stmt.as_loop()?;
        let head = Loop {
            limit: Some(shared),
            ..own.clone()
        };
        let head = at(&[Stmt::new(true.into(), Kind::Loop(Box::new(head)))], []).pop()?;
        let continued = |(carried, initial): (&Carried, Value)| Carried {
            initial,
            ..*carried
        };
        let rest = Loop {
            limit: Some(own.trips()? - shared),
            carried: own
                .carried
                .iter()
                .zip(head.definitions())
                .map(continued)
                .collect(),
            ..own.clone()
        };
        heads.push(head);
        rests.push(stmt.with_kind(Kind::Loop(Box::new(rest))));
        let rest = rests.last_mut()?;
        Substitution::of([(own.counter, shared + own.counter)]).apply(std::slice::from_mut(rest));
    }
    rests.insert(0, Stmt::new(true.into(), fused(&heads)?));
    Some(rests)
}
