//! Says why a call or a type keeps its loop out of regions, with a way out only where the user has one.

use gridlift_ir::{Cause, Decline};
use gridlift_llvm::Item;

use super::names::function_name;
use super::{at_line, unsupported};

/// How the names start in the libraries that come with the languages, with OpenMP and with MPI.
const LIBRARIES: [&str; 7] = ["_", "std::", "core::", "alloc::", "omp_", "MPI_", "mpi_"];
/// How the functions behind Fortran's intrinsic procedures and statements start.
const FORTRAN_LIBRARY: &str = "_Fortran";

/// What a call does, in words that follow "it".
pub(crate) fn describe(call: Item) -> String {
    let callee = call.callee();
    let symbol = callee.name();
    if callee.is_inline_assembly() {
        "holds inline assembly".to_owned()
    } else if !callee.is_function() {
        "calls through a pointer".to_owned()
    } else if symbol.starts_with("llvm.") {
        format!("holds {}", operation(&symbol))
    } else if let Some(entry) = symbol.strip_prefix(FORTRAN_LIBRARY) {
        in_fortran(entry.get(1..).unwrap_or_default())
    } else if is_rusts_allocator(&symbol) {
        "allocates or frees memory".to_owned()
    } else {
        format!("calls `{}`", function_name(callee))
    }
}

/// The reason for a call that cannot be translated.
pub(super) fn unknown(call: Item) -> Decline {
    let callee = call.callee();
    let symbol = callee.name();
    if symbol.starts_with("llvm.") {
        return unsupported(&operation(&symbol), call);
    }
    let what = format!("it {}{}", describe(call), at_line(call));
    if callee.is_inline_assembly() {
        return Cause::Unsupported.because(what);
    }
    if symbol.starts_with(FORTRAN_LIBRARY) || is_rusts_allocator(&symbol) {
        let is_input_or_output = symbol.starts_with("_FortranAio");
        return Cause::Call.because(if is_input_or_output {
            format!("{what}; move that out")
        } else {
            what
        });
    }
    if !callee.is_function() {
        return Cause::Call.because(format!(
            "{what}; call the function by its name, or move the call out"
        ));
    }
    let name = function_name(callee);
    Cause::Call.because(if callee.users().iter().any(|user| user.block().is_some_and(|at| at.function() == callee)) {
        format!("{what}, which is recursive")
    } else if name.starts_with("__") {
        // The compiler has put it there, so the user has no call to move.
        format!("{what}, which belongs to the language's run-time library")
    } else if is_maths(call) {
        format!("{what}, a maths function that Gridlift does not know")
    } else if is_in_another_file(callee) && !gridlift_llvm::is_linking() {
        format!("{what}, whose effects are unknown; move the call out, or build with -flto if it only computes")
    } else {
        format!("{what}, whose effects are unknown; move the call out")
    })
}

fn is_rusts_allocator(symbol: &str) -> bool {
    ["__rust_", "__rdl_"]
        .iter()
        .any(|part| symbol.contains(part))
        && symbol.contains("alloc")
}

/// Whether a call turns numbers into a number by a function of the C library's.
fn is_maths(call: Item) -> bool {
    let arguments = call.arguments();
    let takes_numbers = arguments.iter().any(|argument| argument.ty().is_real())
        && !arguments.iter().any(|argument| argument.ty().is_pointer());
    takes_numbers && call.ty().is_real() && call.callee().is_in_system_library()
}

/// Whether a function is likely to be one of the program's own, whose body this module lacks.
pub(crate) fn is_in_another_file(callee: Item) -> bool {
    let name = function_name(callee);
    let is_library = callee.is_standard()
        || callee.name().starts_with("llvm.")
        || callee.is_in_system_library()
        || LIBRARIES.iter().any(|start| name.starts_with(start));
    callee.entry_block().is_none() && !is_library
}

/// An intrinsic of LLVM's, without its prefix and the types of its operands.
pub(super) fn operation(symbol: &str) -> String {
    let is_type = |part: &&str| {
        let digits = part.trim_start_matches(['i', 'f', 'v', 'p', 'b']);
        digits.len() < part.len() && digits.starts_with(|letter: char| letter.is_ascii_digit())
    };
    let parts: Vec<_> = symbol
        .split('.')
        .skip(1)
        .filter(|part| !is_type(part))
        .collect();
    match parts[..] {
        ["x86" | "aarch64", .., last] => format!("the processor's own instruction `{last}`"),
        ["experimental", "constrained", ..] => {
            "arithmetic that must heed the floating-point environment".to_owned()
        }
        ["threadlocal", ..] => "a thread-local variable".to_owned(),
        ["stacksave" | "stackrestore"] => "a variable-length local array".to_owned(),
        _ => format!("the built-in operation `{}`", parts.join("_")),
    }
}

/// `entry` is a name such as `RandomNumber` or `SumReal8`.
fn in_fortran(entry: &str) -> String {
    const TYPES: [&str; 5] = ["Real", "Integer", "Complex", "Logical", "Character"];
    const STATEMENTS: [(&str, &str); 7] = [
        ("io", "does input or output"),
        (
            "Assign",
            "assigns a whole array or structure through Fortran's library",
        ),
        ("Allocatable", "allocates or deallocates"),
        ("Pointer", "associates, allocates or deallocates a pointer"),
        ("Stop", "may stop the program"),
        ("Character", "compares or joins strings"),
        ("Copy", "passes a section with gaps as a contiguous array"),
    ];
    if let Some((_, what)) = STATEMENTS
        .iter()
        .find(|(start, _)| entry.starts_with(start))
    {
        return (*what).to_owned();
    }
    let end = TYPES
        .iter()
        .filter_map(|name| entry.find(name))
        .filter(|&at| at > 0)
        .min()
        .unwrap_or(entry.len());
    let stem = entry[..end].split('_').next().unwrap_or_default();
    let mut name = String::new();
    for letter in ["Dim", "Direct", "Vector"]
        .iter()
        .fold(stem, |stem, form| stem.trim_end_matches(form))
        .chars()
    {
        name.extend((letter.is_ascii_uppercase() && !name.is_empty()).then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    format!("uses `{name}`, which runs in Fortran's library")
}

/// A type that regions lack, by the name that the source is likely to have for it.
pub(super) fn foreign_type(ty: gridlift_llvm::Ty) -> String {
    let name = match (ty.to_string().as_str(), ty.integer_bits()) {
        ("x86_fp80", _) => "`long double`".to_owned(),
        ("fp128", _) => "128-bit floating-point numbers".to_owned(),
        ("bfloat", _) => return "`__bf16`, which only outer loops can".to_owned(),
        (_, Some(bits)) => format!("{bits}-bit integers"),
        _ if ty.is_pointer() => "pointers into another address space".to_owned(),
        _ => return "a vector or a structure that is too large or too irregular".to_owned(),
    };
    format!("{name}, which GPUs do not have")
}
