//! Steps that have no parallel loop.

use std::rc::Rc;

use gridlift_ir::{Block, Stmt, Type, Value};
use gridlift_poly::{Dimension, Kernel};

use super::{GROUP, SHARED_BYTES};
use crate::recipes::{Context, Proposal};
use crate::schedule::{Buffer, LocalMemory, Method, Schedule, SumsInChunks};
use crate::shape::chain::Chain;
use crate::shape::long_sums::LongSums;
use crate::shape::{Reason, require};

/// The first sub-group adds. Each other thread takes one iteration of a stretch.
const STRETCH: i64 = GROUP - 32;
/// A loop of a smaller constant length does not repay the barriers.
const FEWEST_TRIPS: i64 = 32;
/// Two stretches of more would not fit in shared memory.
const MOST_TERMS: usize = 12;
/// A shorter sum ends before the launches for its chunks would.
const FEWEST_CHUNKED_TRIPS: i64 = 4096;
/// Some twenty chunks of a sum are added in order. Shorter ones would not save the time of testing more of them.
const SHORTEST_CHUNK: i64 = 96;
/// Each chunk's thread adds up the partial sums of all before it.
const MOST_CHUNKS: i64 = 8192;

fn one_point(body: &Block) -> Kernel {
    Kernel {
        dimensions: Vec::new(),
        body: body.clone(),
    }
}

/// A long loop whose results depend on their order, such as a floating-point sum. One thread must make the additions,
/// but the others can work out the terms of the next stretch meanwhile.
pub fn handover(body: &Block, context: &Context) -> Result<Proposal, Reason> {
    let chain = Chain::of(body)?;
    let terms = chain.terms();
    let length = chain.stretched();
    require(
        (1..=MOST_TERMS).contains(&terms.len()),
        "a step takes too few or too many terms",
    )?;
    require(
        length.signed().is_none_or(|trips| trips >= FEWEST_TRIPS),
        "its loop is short",
    )?;
    require(
        chain.is_parallel(context.folds),
        "its iterations meet in memory",
    )?;

    let steps = Dimension {
        index: Value::variable(Type::I64),
        count: length,
    };
    let description = format!("in order on one thread, with the terms from {STRETCH} others");
    let mut schedule = Schedule::new(&one_point(body), description).in_stretches(steps, STRETCH);
    let terms = buffers_for(&terms, &mut schedule.memory);
    let chain = Rc::new(chain);
    schedule.group_size = GROUP;
    Ok(schedule.by(Method::Handover { chain, terms }).into())
}

fn buffers_for(terms: &[Value], memory: &mut LocalMemory) -> Vec<Buffer> {
    let buffer_for = |term: &Value| {
        let ty = if term.ty().is_float() {
            term.ty()
        } else {
            Type::I64
        };
        memory.buffer(ty, 2, STRETCH)
    };
    terms.iter().map(buffer_for).collect()
}

/// The sums of a step that [`sums_in_chunks`] takes.
pub fn long_sums(body: &[Stmt]) -> Result<LongSums, Reason> {
    let sums = LongSums::of(body)?;
    let length = sums.chain.stretched().signed();
    require(
        length.is_none_or(|trips| trips >= FEWEST_CHUNKED_TRIPS),
        "its loop is short",
    )?;
    let terms = sums.chain.terms().len() as i64;
    let numbers = terms * 2 * STRETCH + sums.types().len() as i64 * GROUP;
    require(
        terms > 0 && numbers * Type::F64.bytes() < SHARED_BYTES,
        "a step takes too few or too many terms",
    )?;
    Ok(sums)
}

pub fn sums_in_chunks(body: &Block, _: &Context) -> Result<Proposal, Reason> {
    let sums = long_sums(body)?;
    let trips = sums.chain.stretched();
    let length = trips.less(FEWEST_CHUNKED_TRIPS).select(
        FEWEST_CHUNKED_TRIPS.into(),
        trips.div_ceil(MOST_CHUNKS).max(SHORTEST_CHUNK),
    );
    let description = "sums with the bits of their order, in parallel chunks";
    let mut schedule = Schedule::new(&one_point(body), description);
    schedule.group_size = GROUP;
    let memory = &mut schedule.memory;
    let method = SumsInChunks {
        length,
        most_chunks: MOST_CHUNKS,
        terms: buffers_for(&sums.chain.terms(), memory),
        distances: (sums.types().into_iter())
            .map(|ty| memory.buffer(ty, 1, GROUP))
            .collect(),
        first_failure: memory.buffer(Type::I32, 1, 1),
        sums,
    };
    Ok(schedule.by(Method::SumsInChunks(Rc::new(method))).into())
}

pub fn one_thread(body: &Block, _: &Context) -> Result<Proposal, Reason> {
    Ok(Schedule::new(&one_point(body), "one thread").into())
}
