//! What the source calls a value or a function, as far as the names in LLVM IR tell.

use gridlift_llvm::Item;
use gridlift_llvm::Opcode::{LLVMAlloca, LLVMGetElementPtr, LLVMLoad, LLVMPHI, LLVMStore};

/// What compilers call the values that have no name in the source.
const INVENTED: &str = "add agg and arraydecay arrayidx call calloc cmp coerce cond conv dec div fneg gep idxprom inc \
    incdec indvar indvars invariant lcssa load_initial malloc mul neg or pr pre promoted ptr ref rem retval scevgep shl shr \
    spec sroa store_forwarded storemerge sub this unwrap uglygep vla xor";
/// The optimiser's own names that start with `phi`, which is also a common name for a field.
const INVENTED_PHIS: [&str; 5] = ["phi.bo", "phi.call", "phi.cast", "phi.cmp", "phi.trans"];
/// Those of them that are also given to parameters and to variables in memory. Any other is the user's there.
const INVENTED_VARIABLES: [&str; 6] = ["agg", "coerce", "ref", "retval", "this", "vla"];
/// How far names are looked for among related values.
const MOST_STEPS: u32 = 4;
/// And among how many users of each.
const MOST_USERS: usize = 4;

/// An empty string if nothing is known.
pub(crate) fn source_name(item: Item) -> String {
    find(item, MOST_STEPS).unwrap_or_default()
}

fn find(item: Item, steps: u32) -> Option<String> {
    own_name(item)
        .or_else(|| tagged_name(item, MOST_STEPS))
        .or_else(|| {
            let related = match item.opcode()? {
                LLVMLoad | LLVMGetElementPtr => vec![item.operand(0)],
                LLVMPHI => item
                    .incoming()
                    .into_iter()
                    .map(|way| way.1)
                    .filter(|value| value.is(LLVMLoad))
                    .collect(),
                // What a call returns is known by where it is kept.
                _ => item
                    .users()
                    .into_iter()
                    .filter(|user| user.is(LLVMStore))
                    .map(|user| user.operand(1))
                    .collect(),
            };
            related
                .into_iter()
                .filter(|&other| other != item)
                .find_map(|other| find(other, steps.checked_sub(1)?))
        })
}

/// Flang names no values, but tags each access with its variable, as in `dummy arg data/_QFstepEdepth`.
fn tagged_name(item: Item, steps: u32) -> Option<String> {
    let of_access =
        |access: Item| fortran_name(access.tag_name().split_once("/_Q")?.1).map(String::from);
    if !item.ty().is_pointer() {
        return item.is(LLVMLoad).then(|| of_access(item))?;
    }
    item.users()
        .into_iter()
        .take(MOST_USERS)
        .find_map(|user| match user.opcode()? {
            LLVMLoad => of_access(user),
            LLVMStore if user.operand(1) == item => of_access(user),
            LLVMGetElementPtr => tagged_name(user, steps.checked_sub(1)?),
            _ => None,
        })
}

fn own_name(item: Item) -> Option<String> {
    let symbol = item.name();
    if item.is_global_variable() {
        return global_name(item, &symbol);
    }
    let is_variable =
        item.opcode().is_none() || item.is(LLVMAlloca) || item.is(LLVMPHI) && is_promoted(&symbol);
    local_name(&symbol, is_variable)
}

/// A variable that is kept in registers gets a number after its name, or after its name and `addr`.
fn is_promoted(symbol: &str) -> bool {
    let first_suffix = symbol.split('.').skip(1).find(|part| *part != "addr");
    first_suffix.is_some_and(|suffix| suffix.starts_with(|letter: char| letter.is_ascii_digit()))
}

/// The optimiser adds suffixes to a name, even to an empty one.
fn local_name(symbol: &str, is_variable: bool) -> Option<String> {
    let name = symbol.split('.').next()?;
    if name.starts_with("_Q") {
        return fortran_name(name).map(String::from);
    }
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_invented = if is_variable {
        INVENTED_VARIABLES.contains(&stem)
    } else {
        INVENTED.split(' ').any(|word| word == stem)
    };
    let is_invented = is_invented || INVENTED_PHIS.iter().any(|start| symbol.starts_with(start));
    (!stem.is_empty() && !stem.starts_with('_') && !is_invented).then(|| name.to_owned())
}

fn global_name(global: Item, symbol: &str) -> Option<String> {
    if symbol.starts_with("_Z") || symbol.starts_with("_R") {
        // A local static has its function in front of it.
        let demangled = demangled(global);
        return Some(without_clutter(demangled.rsplit(")::").next()?));
    }
    // In C, that is `function.variable`.
    let variable = symbol
        .split('.')
        .nth(1)
        .filter(|part| part.starts_with(char::is_alphabetic) && *part != "llvm");
    let is_users = !symbol.starts_with(['.', '_']) && !symbol.starts_with("switch.");
    let is_constant_of_rusts = symbol.starts_with("alloc_") || symbol.starts_with("anon.");
    local_name(variable.filter(|_| is_users).unwrap_or(symbol), true)
        .filter(|_| !is_constant_of_rusts)
}

/// Flang marks each scope of a name with a capital letter, and writes the names in lower case.
fn fortran_name(symbol: &str) -> Option<&str> {
    symbol
        .rsplit(|letter: char| letter.is_ascii_uppercase())
        .next()
        .filter(|name| !name.is_empty())
}

fn demangled(item: Item) -> String {
    rustc_demangle::try_demangle(&item.name())
        .ok()
        .filter(|name| name.as_str().starts_with("_R") || format!("{name}") != format!("{name:#}"))
        .map_or_else(|| item.demangled(), |name| format!("{name:#}"))
}

/// What the source calls a function.
pub(crate) fn function_name(function: Item) -> String {
    let symbol = function.name();
    if symbol.starts_with("_Q") {
        return symbol
            .split('.')
            .next()
            .and_then(fortran_name)
            .unwrap_or(&symbol)
            .to_owned();
    }
    if let Some(name) = symbol
        .strip_suffix('_')
        .filter(|_| function.module().is_fortran())
    {
        return name.to_owned();
    }
    // The checked forms of the C library's functions, and those of later standards.
    let plain = symbol.strip_prefix("__").and_then(|rest| {
        rest.strip_suffix("_chk")
            .or_else(|| Some(rest.strip_prefix("isoc")?.split_once('_')?.1))
    });
    plain.map_or_else(|| without_clutter(&demangled(function)), String::from)
}

/// A demangled name without its result, its parameters, its template arguments and the marks that compilers add.
fn without_clutter(demangled: &str) -> String {
    // Rust writes a method as `<Type as Trait>::method`.
    if let Some((owner, method)) = demangled
        .strip_prefix('<')
        .and_then(|rest| rest.rsplit_once(">::"))
    {
        let owner = owner
            .split([' ', '<'])
            .find(|word| word.ends_with(char::is_alphanumeric) && !word.starts_with('&'));
        return owner.map_or_else(
            || without_clutter(method),
            |owner| without_clutter(&format!("{owner}::{method}")),
        );
    }
    let mut depth = 0;
    let mut name = String::new();
    for letter in demangled
        .replace("(anonymous namespace)::", "")
        .replace("[abi:cxx11]", "")
        .chars()
    {
        let is_operator = name.contains("operator");
        match letter {
            _ if name
                .trim_end_matches(['<', '>', '(', '-'])
                .ends_with("operator")
                && "<>()-".contains(letter) =>
            {
                let is_parameters = letter == '(' && !name.ends_with("operator");
                if is_parameters {
                    break;
                }
                name.push(letter);
            }
            '<' => depth += 1,
            '>' => depth -= 1,
            '(' | '.' if depth == 0 => break,
            // A template's name follows its result.
            ' ' if depth == 0 && !is_operator => name.clear(),
            _ if depth == 0 => name.push(letter),
            _ => {}
        }
    }
    name.replace("::::", "::").trim_matches(':').to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn functions_go_by_their_names_in_the_source() {
        for (demangled, name) in [
            (
                "std::vector<int, std::allocator<int>>::resize(unsigned long)",
                "std::vector::resize",
            ),
            (
                "(anonymous namespace)::Grid::operator()(int, int)",
                "Grid::operator()",
            ),
            ("operator<<(std::ostream&, Grid const&)", "operator<<"),
            ("operator new(unsigned long)", "operator new"),
            ("unsigned int model::report<float>(float)", "model::report"),
            (
                "<model::Grid<T> as core::fmt::Debug>::fmt",
                "model::Grid::fmt",
            ),
            ("model::report::<f32>", "model::report"),
            ("helper.llvm.123", "helper"),
        ] {
            assert_eq!(super::without_clutter(demangled), name);
        }
    }

    #[test]
    fn only_the_users_names_are_kept() {
        let symbols = [
            "sum.012",
            "u2.addr",
            "_QMstateEdepth",
            "arrayidx5",
            ".0100",
            "call.i",
            "_17",
            ".phi.trans.insert",
        ];
        let names = symbols
            .into_iter()
            .filter_map(|symbol| super::local_name(symbol, false));
        assert_eq!(names.collect::<Vec<_>>(), ["sum", "u2", "depth"]);
        assert_eq!(
            ["phi", "phi.call"].map(|symbol| super::local_name(symbol, false)),
            [Some("phi".into()), None]
        );
        assert_eq!(
            [true, false].map(|is_variable| super::local_name("ptr", is_variable)),
            [Some("ptr".into()), None]
        );
    }
}
