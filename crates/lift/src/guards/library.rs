//! The functions of libraries that a transaction can stay open through, and the memory that each touches.

use gridlift_abi::Touch;
use gridlift_llvm::{Item, Layout};
use gridlift_maths::Function;

use self::Rule::*;
use super::needs::Size::*;
use super::needs::{Need, Size};
use super::privacy::base_of;
use super::{mpi, rust_format};

/// That of a Fortran array of the highest rank.
const DESCRIPTOR_BYTES: i64 = 24 + 15 * 24;

/// What a function does with its arguments, by their positions.
#[derive(Clone, Copy)]
enum Rule {
    Reads(usize, Size),
    Writes(usize, Size),
    /// It writes somewhere in the variable that the argument points into.
    WritesVariable(usize),
    ReadsText(usize),
    /// It prints the later arguments as `printf` does.
    Formats(usize),
    /// It prints the values in a list that Rust's `format_args!` has made.
    FormatsList(usize),
    PrintsTo(usize),
    /// It prints to the `std::ostream` that is its first argument.
    PrintsToCxxStream,
    /// It prints to a standard stream or a Fortran unit.
    Publishes,
    /// It reads a clock.
    Times,
    /// The argument must be a constant, as a null pointer is.
    IsConstant(usize),
}

fn rules(name: &str) -> Option<&'static [Rule]> {
    Some(match name {
        "omp_set_num_threads" | "omp_get_num_threads" | "omp_get_max_threads" => &[],
        "omp_get_thread_num" => &[],
        "rand" | "random" | "drand48" | "lrand48" => &[],
        "_FortranASystemClockCountRate" | "_FortranASystemClockCountMax" => &[],

        "clock" | "omp_get_wtime" | "MPI_Wtime" | "mpi_wtime_" => &[Times],
        "_ZNSt6chrono3_V212steady_clock3nowEv" | "_ZNSt6chrono3_V212system_clock3nowEv" => &[Times],
        "_ZNSt3__16chrono12steady_clock3nowEv" | "_ZNSt3__16chrono12system_clock3nowEv" => &[Times],
        "_FortranACpuTime" | "_FortranASystemClockCount" => &[Times],
        "<std::time::Instant>::now" | "std::time::Instant::now" => &[Times],
        "<std::time::Instant>::elapsed" | "std::time::Instant::elapsed" => {
            &[Reads(0, Fixed(12)), Times]
        }
        "time" => &[Writes(0, Fixed(8)), Times],
        "clock_gettime" => &[Writes(1, Fixed(16)), Times],
        "gettimeofday" => &[Writes(0, Fixed(16)), Writes(1, Fixed(8)), Times],
        "getrusage" => &[Writes(1, Fixed(144)), Times],

        "memcmp" | "bcmp" => &[Reads(0, Given(2)), Reads(1, Given(2))],
        "strlen" => &[ReadsText(0)],
        "strcmp" => &[ReadsText(0), ReadsText(1)],

        "printf" => &[Formats(0), Publishes],
        "__printf_chk" => &[Formats(1), Publishes],
        "fprintf" => &[Formats(1), PrintsTo(0)],
        "__fprintf_chk" => &[Formats(2), PrintsTo(0)],
        "snprintf" => &[Formats(2), Writes(0, Given(1))],
        "__snprintf_chk" => &[Formats(4), Writes(0, Given(1))],
        "sprintf" => &[Formats(1), WritesVariable(0)],
        "__sprintf_chk" => &[Formats(3), WritesVariable(0)],
        "strcpy" | "strcat" => &[ReadsText(1), WritesVariable(0)],
        "puts" => &[ReadsText(0), Publishes],
        "putchar" => &[Publishes],
        "fputs" => &[ReadsText(0), PrintsTo(1)],
        "fputc" | "putc" => &[PrintsTo(1)],
        "fwrite" => &[Reads(0, Product(1, 2)), PrintsTo(3)],
        "fflush" => &[PrintsTo(0)],
        "std::io::stdio::_print" | "std::io::stdio::_eprint" => {
            &[IsConstant(0), FormatsList(1), Publishes]
        }

        "_ZNSolsEi" | "_ZNSolsEs" | "_ZNSo3putEc" | "_ZNSo5flushEv" => &[PrintsToCxxStream],
        "_ZSt4endlIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_" => &[PrintsToCxxStream],
        // There is one for each type of number.
        _ if name.starts_with("_ZNSo9_M_insertI") => &[PrintsToCxxStream],
        "_ZNSo5writeEPKcl"
        | "_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l" => {
            &[Reads(1, Given(2)), PrintsToCxxStream]
        }
        "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc" => {
            &[ReadsText(1), PrintsToCxxStream]
        }

        "_FortranAIsContiguous"
        | "_FortranAIsContiguousUpTo"
        | "_FortranASize"
        | "_FortranASizeDim"
        | "_FortranALboundDim" => &[Reads(0, Fixed(DESCRIPTOR_BYTES))],

        "_FortranAioBeginExternalListOutput" => &[],
        "_FortranAioBeginExternalFormattedOutput" => &[Reads(0, Given(1)), IsConstant(2)],
        "_FortranAioOutputAscii" => &[Reads(1, Given(2))],
        "_FortranAioOutputInteger8"
        | "_FortranAioOutputInteger16"
        | "_FortranAioOutputInteger32" => &[],
        "_FortranAioOutputInteger64" | "_FortranAioOutputReal32" | "_FortranAioOutputReal64" => &[],
        "_FortranAioOutputComplex32"
        | "_FortranAioOutputComplex64"
        | "_FortranAioOutputLogical" => &[],
        "_FortranAioEndIoStatement" => &[Publishes],
        _ => return None,
    })
}

/// What a call of a library's function needs. `None` if nothing is known about it, or it is called in another way.
pub fn needs_of(call: Item) -> Option<Vec<Need>> {
    let callee =
        Some(call.callee()).filter(|callee| callee.is_function() && !callee.is_emitted())?;
    let symbol = callee.name();
    let arguments = call.arguments();
    if Function::from_c_name(&symbol).is_some_and(|(function, _)| !function.writes_signgam()) {
        return arguments
            .iter()
            .all(|argument| !argument.ty().is_pointer())
            .then(Vec::new);
    }
    if let Some(needs) = mpi::needs_of(&symbol, &arguments) {
        return Some(needs);
    }
    let name = rustc_demangle::try_demangle(&symbol)
        .map_or_else(|_| symbol.clone(), |path| format!("{path:#}"));
    let needs: Option<Vec<_>> = rules(&name)?
        .iter()
        .map(|rule| rule.needs(call, &arguments, callee.module().layout()))
        .collect();
    Some(needs?.concat())
}

impl Rule {
    fn needs(self, call: Item, arguments: &[Item], layout: Layout) -> Option<Vec<Need>> {
        let pointer = |position: usize| {
            arguments
                .get(position)
                .copied()
                .filter(|value| value.ty().is_pointer())
        };
        let number = |position: usize| {
            arguments
                .get(position)
                .copied()
                .filter(|n| n.ty().integer_bits().is_some())
        };
        let bytes = |touch, position, size| {
            let size = match size {
                Fixed(bytes) => Fixed(bytes),
                Given(length) => Given(number(length)?),
                Product(left, right) => Product(number(left)?, number(right)?),
            };
            Some(vec![Need::Bytes {
                touch,
                address: pointer(position)?,
                size,
            }])
        };
        match self {
            Reads(position, size) => bytes(Touch::Read, position, size),
            Writes(position, size) => bytes(Touch::Update, position, size),
            ReadsText(position) => bytes(Touch::ReadText, position, Fixed(0)),
            PrintsTo(position) => bytes(Touch::Publish, position, Fixed(0)),
            PrintsToCxxStream => bytes(Touch::PublishToCxxStream, 0, Fixed(0)),
            WritesVariable(position) => {
                let variable = base_of(pointer(position)?);
                Some(vec![Need::Bytes {
                    touch: Touch::Update,
                    address: variable,
                    size: Fixed(variable.variable_bytes(layout)?),
                }])
            }
            Publishes => Some(vec![Need::Publication]),
            Times => Some(vec![Need::Clock]),
            IsConstant(position) => arguments.get(position)?.is_constant().then(Vec::new),
            FormatsList(position) => {
                let read = |address| Need::Bytes {
                    touch: Touch::Read,
                    address,
                    size: Fixed(rust_format::VALUE_BYTES),
                };
                let addresses = rust_format::printed_values(call, pointer(position)?, layout)?;
                Some(addresses.into_iter().map(read).collect())
            }
            Formats(position) => {
                is_plain_format(&pointer(position)?.constant_text()?).then_some(())?;
                let texts = (position + 1..arguments.len())
                    .filter_map(|later| bytes(Touch::ReadText, later, Fixed(0)));
                Some(texts.flatten().collect())
            }
        }
    }
}

/// Whether a format only reads narrow strings through its arguments.
fn is_plain_format(format: &str) -> bool {
    format
        .replace("%%", "")
        .split('%')
        .skip(1)
        .all(|conversion| {
            let letters = conversion.trim_start_matches(|flag: char| !flag.is_ascii_alphabetic());
            let kind = letters.trim_start_matches(['h', 'l', 'L', 'q', 'j', 'z', 't']);
            kind.starts_with(|letter| "diouxXeEfFgGaAcp".contains(letter))
                || letters.starts_with('s')
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_that_writes_or_reads_wide_text_is_not_plain() {
        assert!(
            ["", "100%%n", "%-8s %.17g %*ld\n", "%2$p %1$zu"]
                .into_iter()
                .all(is_plain_format)
        );
        assert!(
            !["%n", "a%hhn", "%ls", "%S", "%", "%Q"]
                .into_iter()
                .any(is_plain_format)
        );
    }
}
