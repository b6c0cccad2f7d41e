//! `implicit-inputs`: works out which IDs and pointers each AMDGPU function needs, from callees to callers.

mod body;
mod inputs;

use std::collections::HashMap;

use body::Body;
use gridlift_llvm::Item;
use inputs::*;

use crate::analysis::launch::{has_final_body, launches};
use crate::vendor::{AXES, Vendor, amd_generation, is_kernel};
use crate::{Error, Module};

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    form: Form,
    /// For functions that name no `target-cpu`.
    chip: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Form {
    /// Attributes say what is not needed.
    #[default]
    Negative,
    /// Attributes say what is needed.
    Positive,
}

impl Options {
    pub fn set(&mut self, parameter: &str) -> Option<()> {
        match parameter {
            "positive" => self.form = Form::Positive,
            _ => self.chip = parameter.strip_prefix("chip=")?.to_owned(),
        }
        Some(())
    }

    fn generation(&self, function: Item) -> u32 {
        amd_generation(
            &function
                .text_attribute("target-cpu")
                .unwrap_or_else(|| self.chip.clone()),
        )
    }
}

pub(crate) fn run(module: Module, options: &Options) -> Result<(), Error> {
    if Vendor::of(module) != Some(Vendor::Amd) {
        return Err(Error::WrongTarget {
            pass: "implicit-inputs",
            targets: "AMDGPU",
            triple: module.triple(),
        });
    }
    fold_constant_ids(module)?;
    let functions = module.definitions();
    let bodies: Vec<_> = functions
        .iter()
        .map(|&f| Body::scan(module, f, options.form, options.generation(f)))
        .collect();

    let mut needs: HashMap<_, _> = module
        .functions()
        .into_iter()
        .map(|f| (f, allowed(f)))
        .collect();
    let analysed = |&(&function, _): &(&Item, _)| {
        has_final_body(function) && (options.form == Form::Positive || !is_graphics(function))
    };
    for (&function, body) in functions.iter().zip(&bodies).filter(analysed) {
        needs.insert(
            function,
            (body.needs | sanitizer_inputs(function)) & allowed(function),
        );
    }
    // Needs only grow, so this reaches the least fixed point, through recursion too.
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (&function, body) in functions.iter().zip(&bodies) {
            let wanted = body
                .callees
                .iter()
                .fold(0, |wanted, callee| wanted | needs[callee]);
            if wanted & !needs[&function] != 0 {
                let grown = needs[&function] | wanted & allowed(function);
                changed |= needs.insert(function, grown) != Some(grown);
            }
        }
    }

    for (&function, body) in functions.iter().zip(&bodies) {
        let (names, stated) = match options.form {
            Form::Negative => (&NEGATIVE_NAMES[..], !needs[&function]),
            Form::Positive => (&POSITIVE_NAMES[..], needs[&function]),
        };
        for (input, name) in names {
            if stated & input != 0 {
                function.set_text_attribute(name, "");
            } else if options.form == Form::Negative {
                function.remove_text_attribute(name);
            }
        }
        let has_flat_addresses = options.generation(function) >= 7;
        if options.form == Form::Positive
            && is_entry(function)
            && body.makes_calls
            && has_flat_addresses
        {
            function.set_text_attribute("amdgpu-flat-scratch", "");
        }
    }
    Ok(())
}

pub(crate) fn is_version_4(module: Module) -> bool {
    module
        .flag("amdhsa_code_object_version")
        .is_some_and(|version| version < 500)
}

/// Where every launch has one thread in y or z, that ID is 0. The read goes too: it would contradict the attribute.
fn fold_constant_ids(module: Module) -> Result<(), Error> {
    let launches = launches(module)?;
    for axis in [1, 2] {
        let Some(register) = module.function(&format!("llvm.amdgcn.workitem.id.{}", AXES[axis]))
        else {
            continue;
        };
        for call in register.direct_calls() {
            if launches
                .get(&call.parent().function())
                .is_some_and(|launch| launch.group[axis].most == 1)
            {
                call.replace_by(call.ty().constant(0));
            }
        }
    }
    Ok(())
}

/// All but what a function already promises not to need. A sanitizer's later calls override the promise.
fn allowed(function: Item) -> Inputs {
    let promised = NEGATIVE_NAMES
        .iter()
        .filter(|(_, name)| function.text_attribute(name).is_some());
    promised.fold(ALL, |inputs, (input, _)| inputs & !input) | sanitizer_inputs(function)
}

fn sanitizer_inputs(function: Item) -> Inputs {
    let flags = [
        "sanitize_address",
        "sanitize_thread",
        "sanitize_memory",
        "sanitize_hwaddress",
        "sanitize_memtag",
    ];
    if flags.iter().any(|flag| function.has_attribute(flag)) {
        HIDDEN_ARGUMENTS | HOSTCALL_POINTER | FLAT_SCRATCH_INIT
    } else {
        0
    }
}

/// The conventions `amdgpu_vs`, `gs`, `ps`, `cs`, `hs`, `ls` and `es`.
const SHADER_STAGES: [u32; 7] = [87, 88, 89, 90, 93, 95, 96];
/// The conventions `amdgpu_gfx`, `cs_chain`, `cs_chain_preserve` and `gfx_whole_wave`.
const SHADER_FUNCTIONS: [u32; 4] = [100, 104, 105, 124];

fn is_entry(function: Item) -> bool {
    is_kernel(function) || SHADER_STAGES.contains(&function.convention())
}

fn is_graphics(function: Item) -> bool {
    SHADER_STAGES.contains(&function.convention())
        || SHADER_FUNCTIONS.contains(&function.convention())
}
