//! Settles what of a task runs in order, and how the runtime learns of each access.
//!
//! Some loops only pass with checks that slow their tasks down. Those are tried where the loop would otherwise stay serial.

use gridlift_ir::{Cause, Decline};

use super::arrays::Arrays;
use super::order::Split;
use super::source::SourceLoop;
use super::task::Task;
use super::work_lists::WorkList;
use super::{Body, leftovers, recurrences, recursion, screen};

pub struct Parts {
    pub body: Body,
    pub split: Split,
    pub arrays: Arrays,
}

impl Parts {
    pub fn of(task: Task, source: &SourceLoop) -> Result<Self, Decline> {
        let mut body = Body::of(task, source, Vec::new())?;
        screen::check_stops(&body)?;
        screen::check_count(&body)?;
        let mut first_objection = None;
        let mut work_lists = Vec::new();
        let mut has_cut = false;
        loop {
            let objection = match divide(&body, &work_lists) {
                Ok((split, arrays)) => {
                    return Ok(Self {
                        body,
                        split,
                        arrays,
                    });
                }
                Err(objection) => objection,
            };
            let is_carried = objection.cause == Cause::Carried;
            let first_objection = first_objection.get_or_insert(objection);
            if is_carried && !has_cut && leftovers::cut(&mut body.task) {
                has_cut = true;
                work_lists.clear();
            } else if work_lists.is_empty() && !body.task.may_round_otherwise() {
                // Stamps can make a loop several times slower, so the clock must be able to turn them down.
                work_lists = WorkList::all(&body);
                if work_lists.is_empty() {
                    return Err(first_objection.clone());
                }
            } else {
                return Err(first_objection.clone());
            }
            let rewritten = work_lists.iter().map(|list| list.root).collect();
            body = Body::of(body.task, source, rewritten)?;
            screen::check_count(&body)?;
        }
    }
}

fn divide(body: &Body, work_lists: &[WorkList]) -> Result<(Split, Arrays), Decline> {
    let mut split = Split::of(body, work_lists)?;
    let mut arrays = Arrays::of(body, &split, work_lists)?;
    screen::check_effect(body, &split, &arrays)?;
    while let Some(root) = recurrences::find(body, &arrays) {
        let larger = split.with_updates_of(root, body);
        split = larger.ok_or_else(|| recurrences::dependence(body, root))?;
        arrays = Arrays::of(body, &split, work_lists)?;
    }
    recursion::check_arrays(body, &arrays)?;
    Ok((split, arrays))
}
