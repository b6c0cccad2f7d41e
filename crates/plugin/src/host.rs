//! The processor that a function is compiled for.

use gridlift_emit::Processor;
use gridlift_llvm::Item;

/// What generated code takes over from the function.
const SHARED_ATTRIBUTES: [&str; 6] = [
    "target-cpu",
    "target-features",
    "tune-cpu",
    "frame-pointer",
    "denormal-fp-math",
    "denormal-fp-math-f32",
];

/// A function with any of these is compiled for something else than speed.
const SPECIAL_PURPOSES: [(&str, &str); 7] = [
    ("optnone", "its function is not optimised"),
    (
        "strictfp",
        "its function has access to the floating-point environment",
    ),
    ("sanitize_address", "a sanitizer checks its function"),
    ("sanitize_hwaddress", "a sanitizer checks its function"),
    ("sanitize_memory", "a sanitizer checks its function"),
    ("sanitize_thread", "a sanitizer checks its function"),
    (
        "noimplicitfloat",
        "its function may not use floating-point registers",
    ),
];

pub fn processor(function: Item) -> Processor {
    let attributes = SHARED_ATTRIBUTES
        .into_iter()
        .filter_map(|key| Some((key, function.text_attribute(key)?)));
    Processor {
        attributes: attributes.collect(),
        fuses: function.fuses(),
        is_x86: function.is_for_x86(),
    }
}

pub fn has_fast_maths(function: Item) -> bool {
    function
        .text_attribute("no-signed-zeros-fp-math")
        .is_some_and(|value| value == "true")
}

/// `-march=native` and `-march=znver3` do, and a level such as `-march=x86-64-v3` does not.
fn names_one_processor(function: Item) -> bool {
    let processor = function.text_attribute("target-cpu");
    processor.is_some_and(|name| !name.starts_with("x86-64"))
}

/// The sizes of vector register that the function may meet, or why it can have no region.
pub fn vector_bytes(function: Item) -> Result<&'static [u32], &'static str> {
    if let Some((_, why)) = SPECIAL_PURPOSES
        .iter()
        .find(|(attribute, _)| function.attribute(attribute).is_some())
    {
        return Err(why);
    }
    let triple = function.module().triple();
    match triple
        .split('-')
        .next()
        .filter(|_| triple.contains("-linux") && !triple.ends_with("32"))
    {
        Some("x86_64") if function.has_feature(c"+avx512f,+avx512bw,+avx512dq,+avx512vl") => {
            Ok(&[64])
        }
        Some("x86_64") if function.has_feature(c"+avx2") && names_one_processor(function) => {
            Ok(&[32])
        }
        Some("x86_64") if function.has_feature(c"+avx2") => Ok(&[32, 64]),
        Some("x86_64") if function.has_feature(c"+sse2") => Ok(&[16, 32, 64]),
        Some("aarch64") if function.has_feature(c"+neon") => Ok(&[16]),
        _ => Err("the runtime needs 64-bit Linux on x86 or Arm, with vector registers"),
    }
}
