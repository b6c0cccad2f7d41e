//! The five kernel passes. Each is idempotent, and leaves alone what it does not understand.

pub(crate) mod ids;
pub(crate) mod implicit_inputs;
pub(crate) mod math;
pub(crate) mod ranges;
pub mod walk_order;

use std::str::FromStr;

use crate::{Error, Module};

/// One pass with its parameters, as parsed from `name<parameter;parameter>`.
#[derive(Clone, Debug)]
pub struct Pass(Choice);

#[derive(Clone, Debug)]
enum Choice {
    Ids,
    Ranges,
    ImplicitInputs(implicit_inputs::Options),
    Math(Option<math::Library>),
    WalkOrder(walk_order::Options),
}

impl Pass {
    /// Runs the pass, and returns its remarks, one line each.
    pub fn run(&self, module: Module) -> Result<Vec<String>, Error> {
        match &self.0 {
            Choice::Ids => ids::run(module).map(|()| Vec::new()),
            Choice::Ranges => ranges::run(module).map(|()| Vec::new()),
            Choice::ImplicitInputs(options) => {
                implicit_inputs::run(module, options).map(|()| Vec::new())
            }
            Choice::Math(library) => Ok(math::run(module, *library)?
                .iter()
                .map(ToString::to_string)
                .collect()),
            Choice::WalkOrder(options) => walk_order::run(module, options),
        }
    }
}

impl FromStr for Pass {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, list) = text
            .strip_suffix('>')
            .and_then(|text| text.split_once('<'))
            .unwrap_or((text, ""));
        let (mut choice, pass, accepted) = match name {
            "ids" => (Choice::Ids, "ids", "none"),
            "ranges" => (Choice::Ranges, "ranges", "none"),
            "implicit-inputs" => (
                Choice::ImplicitInputs(Default::default()),
                "implicit-inputs",
                "positive and chip=NAME",
            ),
            "math" => (Choice::Math(None), "math", "libclc"),
            "walk-order" => (
                Choice::WalkOrder(Default::default()),
                "walk-order",
                walk_order::PARAMETERS,
            ),
            _ => return Err(Error::UnknownPass(text.to_owned())),
        };
        for parameter in list.split(';').filter(|parameter| !parameter.is_empty()) {
            let known = match &mut choice {
                Choice::Ids | Choice::Ranges => None,
                Choice::ImplicitInputs(options) => options.set(parameter),
                Choice::Math(library) => {
                    (parameter == "libclc").then(|| *library = Some(math::Library::Libclc))
                }
                Choice::WalkOrder(options) => options.set(parameter),
            };
            known.ok_or_else(|| Error::UnknownParameter {
                pass,
                parameter: parameter.to_owned(),
                accepted,
            })?;
        }
        Ok(Self(choice))
    }
}

/// Drops declarations that a pass has made useless.
fn erase_unused(declarations: impl IntoIterator<Item = gridlift_llvm::Item>) {
    let distinct: std::collections::HashSet<_> = declarations.into_iter().collect();
    distinct
        .into_iter()
        .filter(|function| function.users().is_empty())
        .for_each(|function| function.erase());
}
