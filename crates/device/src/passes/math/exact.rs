//! Gridlift's own exact maths functions, from the template `exact.ll`.

use gridlift_llvm::{Builder, Item, Linkage, Ty};
use gridlift_maths::Precision;

use crate::{Error, Module};

const TEMPLATE: &str = include_str!("exact.ll");

/// Calls a function of the template. [`link`] supplies its body.
pub(super) fn call(builder: &Builder, name: &str, result: Ty, arguments: &[Item]) -> Item {
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let symbol = format!(
        "gridlift.{name}.f{}",
        8 * builder.module.layout().size(types[0])
    );
    builder.call_function(
        builder
            .module
            .declare_with(&symbol, result.function(&types), 0, &[]),
        arguments,
    )
}

/// Defines, as internal functions, those that the module calls.
pub(super) fn link(module: Module) -> Result<(), Error> {
    for (precision, suffix) in [(Precision::Single, ".f32"), (Precision::Double, ".f64")] {
        let ours = |function: &Item| {
            function.name().starts_with("gridlift.") && function.name().contains(suffix)
        };
        if !module.declarations().iter().any(ours) {
            continue;
        }
        let library = module.parse_part("exact.ll", &instantiate(precision))?;
        library.set_triple(&module.triple());
        library.set_layout(&module.layout_text());
        module.link(library)?;
        for function in module.definitions().into_iter().filter(ours) {
            function.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
    Ok(())
}

fn instantiate(precision: Precision) -> String {
    let names = [
        "$REAL",
        "$WORD",
        "$WIDTH",
        "$FRACTION",
        "$TOP",
        "$BOTTOM",
        "$NARROW",
        "$WIDEN",
        "$T",
    ];
    let values = match precision {
        Precision::Single => [
            "float", "i32", "32", "23", "127", "-126", "bitcast", "bitcast", "f32",
        ],
        Precision::Double => [
            "double", "i64", "64", "52", "1023", "-1022", "trunc", "zext", "f64",
        ],
    };
    let (zero, nan) = if cfg!(target_arch = "x86_64") {
        (i32::MIN, i32::MIN)
    } else {
        (-i32::MAX, i32::MAX)
    };
    let text = TEMPLATE
        .replace("$ILOGB_ZERO", &zero.to_string())
        .replace("$ILOGB_NAN", &nan.to_string());
    names
        .iter()
        .zip(values)
        .fold(text, |text, (name, value)| text.replace(name, value))
}
