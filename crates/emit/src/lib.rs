//! Writes programs as the text of LLVM modules. It makes no choices: each operation has one translation.

mod descriptor;
mod memory;
mod module;
mod operations;
mod routine;

use gridlift_ir::Program;

pub use descriptor::{Descriptor, Image};

use module::{Module, Side};

/// A function attribute of the user's function, which generated code must share.
pub type Attribute = (&'static str, String);

/// The module that is linked into the user's, with the tables through which the runtime finds its parts.
pub fn host(program: &Program, descriptor: &Descriptor, attributes: &[Attribute]) -> String {
    let mut module = Module::new(Side::Host, attributes);
    program.routines.iter().for_each(|routine| routine::write(&mut module, routine));
    descriptor.write(&mut module);
    module.finish()
}

/// The vendor-neutral module that the back end compiles.
pub fn device(program: &Program) -> String {
    let mut module = Module::new(Side::Device, &[]);
    program.routines.iter().for_each(|routine| routine::write(&mut module, routine));
    module.finish()
}
