//! Reads what [`gridlift_ir::text`] prints, so that a stage can be tested with text in and text out.
//!
//! `text.pest` is the grammar. Expressions are simplified as they are read, as they are whenever they are made. Each
//! statement takes its line from the text. The hints that say where a variable was loaded from are not part of the text.

mod names;
mod statements;
mod syntax;
mod values;

use std::collections::HashMap;

use gridlift_ir::{
    Facts, Kind, Program, Region, Role, Routine, Slot, Surroundings, Target, Transient, Value,
    verify, walk,
};
use pest::Parser;

pub use crate::syntax::Error;
use crate::syntax::{Grammar, Node, Parts, Result, Rule, fault, number};

/// The bytes of each slot in the record of a region that is read.
const SLOT_BYTES: i64 = 8;

/// What the names of one region or routine stand for.
#[derive(Default)]
struct Reader {
    values: HashMap<String, Value>,
    facts: Facts,
}

/// Reads one region, and verifies it.
pub fn region(text: &str) -> Result<Region> {
    let node = Grammar::parse(Rule::region_file, text)?
        .next()
        .expect("the grammar has one region");
    Reader::default().region(node)
}

/// Reads some routines, and verifies them.
pub fn program(text: &str) -> Result<Program> {
    let nodes =
        Grammar::parse(Rule::program_file, text)?.filter(|node| node.as_rule() == Rule::routine);
    let routines = nodes
        .map(|node| Reader::default().routine(node))
        .collect::<Result<_>>()?;
    Ok(Program { routines })
}

impl Reader {
    fn region(mut self, node: Node) -> Result<Region> {
        let mut parts = Parts::of(&node);
        let inputs = self.definitions(parts.next())?;
        let mut surroundings = Surroundings::default();
        while let Some(part) = parts.either(Rule::binding, Rule::transient) {
            if part.as_rule() == Rule::binding {
                self.bind(part)?;
            } else {
                surroundings.transients.push(self.transient(part)?);
            }
        }
        if let Some(prelude) = parts.inside(Rule::prelude) {
            surroundings.prelude = self.block(prelude)?;
        }
        let body = self.block(parts.next())?;
        let whole = [&surroundings.prelude[..], &body].concat();
        verify(&inputs, &whole).map_err(|malformed| fault(&node, malformed))?;

        let mut record_bytes = 0;
        let mut slot_for = |variable: Value| {
            record_bytes += SLOT_BYTES;
            Slot {
                variable,
                offset: record_bytes - SLOT_BYTES,
            }
        };
        let inputs = inputs.into_iter().map(&mut slot_for).collect();
        let mut outputs: Vec<Vec<Slot>> = Vec::new();
        walk(&body, &mut |stmt| {
            if let Kind::Exit {
                target: Target::Source(exit),
                values,
            } = &stmt.kind
            {
                outputs.resize(outputs.len().max(*exit as usize + 1), Vec::new());
                outputs[*exit as usize] = values
                    .iter()
                    .map(|value| slot_for(Value::variable(value.ty())))
                    .collect();
            }
        });
        Ok(Region {
            inputs,
            outputs,
            record_bytes,
            surroundings,
            body,
            facts: self.facts,
        })
    }

    fn transient(&self, node: Node) -> Result<Transient> {
        let mut parts = Parts::of(&node);
        let start = self.value(parts.next())?;
        let bytes = self.value(parts.next())?;
        Ok(Transient {
            start,
            bytes,
            is_blank: parts.has(Rule::blank),
        })
    }

    fn routine(mut self, node: Node) -> Result<Routine> {
        let mut parts = Parts::of(&node);
        let name = parts.next().as_str().to_owned();
        let parameters = self.definitions(parts.next())?;
        let result = parts
            .optional(Rule::ty)
            .as_ref()
            .map(values::ty)
            .transpose()?;
        let role = role(parts.next())?;
        let body = self.block(parts.next())?;
        if !self.facts.is_empty() {
            return Err(fault(
                &node,
                "only the variables of a region can have facts",
            ));
        }
        verify(&parameters, &body).map_err(|malformed| fault(&node, malformed))?;
        Ok(Routine {
            name,
            role,
            parameters,
            result,
            body,
        })
    }
}

fn role(node: Node) -> Result<Role> {
    let mut parts = Parts::of(&node);
    Ok(match node.as_rule() {
        Rule::entry => Role::Entry,
        Rule::host => Role::Host,
        Rule::bookkeeping => Role::Bookkeeping,
        Rule::fallback => Role::Fallback,
        Rule::task => Role::Task {
            vector_bytes: number(&parts.next())?,
            stays_scalar: parts.has(Rule::stays_scalar),
        },
        _ => Role::Kernel {
            group_size: number(&parts.next())?,
            resident: parts.number_in(Rule::resident)?,
            arrays: parts
                .rest()
                .map(|array| number(&array))
                .collect::<Result<_>>()?,
        },
    })
}
