//! Linking the part of a device maths library that a module calls.

use std::path::{Path, PathBuf};

use gridlift_llvm::{Item, Linkage};

use crate::{Error, Module};

/// Where Debian's `libclc-22` puts a library.
pub(super) fn libclc(file: &str) -> PathBuf {
    Path::new("/usr/lib/clc").join(file)
}

/// Returns whether the module needed anything. If not, the library is never opened.
pub(super) fn link(module: Module, path: &Path) -> Result<bool, Error> {
    let is_needed = |function: &Item| !function.is_intrinsic() && !function.users().is_empty();
    if !module.declarations().iter().any(is_needed) {
        return Ok(false);
    }
    let library = module.open_library(path).map_err(|detail| Error::Library {
        file: path.to_owned(),
        detail,
    })?;
    library.set_triple(&module.triple());
    library.set_layout(&module.layout_text());
    // The linker takes a definition of this kind only if something refers to it.
    for global in library.functions().into_iter().chain(library.variables()) {
        if !global.is_declaration() && global.linkage() == Linkage::LLVMExternalLinkage {
            global.set_linkage(Linkage::LLVMLinkOnceODRLinkage);
        }
    }
    module.link(library)?;
    super::hide_all_but_kernels(module);
    // A library is built for an old chip, and a function whose settings differ from its caller's is not inlined.
    for function in module.definitions() {
        for key in [
            "target-cpu",
            "target-features",
            "denormal-fp-math",
            "denormal-fp-math-f32",
        ] {
            function.remove_text_attribute(key);
        }
    }
    Ok(true)
}
