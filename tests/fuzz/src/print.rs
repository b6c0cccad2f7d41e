//! Nests as a C program, in the form of `tests/programs`.

use crate::footprint::{self, Extent};
use crate::nest::*;
use crate::trial::REPEATS_HEADER;

const ARRAYS: [&str; 5] = ["a", "b", "c", "d", "index"];

/// Each call prints a hash of every array, each of which ends at an unmapped page.
pub fn program(nests: &[Nest], flags: &str) -> String {
    let functions: String = nests.iter().map(function).collect();
    let calls: String = nests
        .iter()
        .flat_map(|nest| nest.calls.iter().map(move |one| call(nest, one)))
        .collect();
    format!(
        "// flags: {flags} -w\n#include \"../check.h\"\n{REPEATS_HEADER}{functions}\n__attribute__((optnone)) int main(void) {{\n{calls}}}\n"
    )
}

fn function(nest: &Nest) -> String {
    let mut parameters = String::new();
    for (number, (array, name)) in nest.arrays.iter().zip(ARRAYS).enumerate() {
        let element = array.element.name();
        let sides = sides(nest, number);
        parameters.extend(
            sides
                .iter()
                .filter(|_| nest.model_of(number) == number)
                .map(|side| format!(", int {side}")),
        );
        parameters += &if array.nested && !sides.is_empty() {
            format!(", {element} {name}[][{}]", sides.join("]["))
        } else {
            format!(", {element} *{name}")
        };
    }
    let body = Printer {
        nest,
        arrays: &nest.arrays,
    }
    .block(&nest.body, 0, 1);
    let used: Vec<_> = Element::WRITABLE
        .into_iter()
        .filter(|element| body.contains(&scalar(*element)))
        .collect();
    let declarations: String = used
        .iter()
        .map(|element| format!("  {} {} = 1;\n", element.name(), scalar(*element)))
        .collect();
    let results: String = used
        .iter()
        .map(|element| format!("  results[{}] = {};\n", *element as u8, scalar(*element)))
        .collect();
    format!(
        "\nKERNEL void {}(int n, int m, int p{parameters}, double *results) {{\n{declarations}{body}{results}}}\n",
        nest.name()
    )
}

/// The parameters that give an array's sides, but for the outermost.
fn sides(nest: &Nest, array: usize) -> Vec<String> {
    let all = ["rows", "stride"].map(|side| format!("{}_{side}", ARRAYS[nest.model_of(array)]));
    all[3 - nest.arrays[array].dimensions..].to_vec()
}

fn scalar(element: Element) -> String {
    format!("some_{}", element.name())
}

fn call(nest: &Nest, call: &Call) -> String {
    let Some(mut extents) = footprint::extents(nest, call) else {
        return String::new();
    };
    if let Some((host, guest, shift)) = call.overlap {
        let Extent { first, end, .. } = extents[guest];
        extents[host] = Extent {
            first: extents[host].first.min(first + shift),
            end: extents[host].end.max(end + shift),
            ..extents[host]
        };
    }
    let mut setup = "    double *results = doubles(5);\n    KEEP_REALS(results, 5);\n".to_owned();
    let mut shows = String::new();
    let mut arguments = call.sizes.map(|size| format!("opaque({size})")).join(", ");
    for (number, ((array, name), extent)) in
        nest.arrays.iter().zip(ARRAYS).zip(&extents).enumerate()
    {
        if nest.model_of(number) == number {
            arguments.extend(
                [extent.rows, extent.stride][3 - array.dimensions..]
                    .iter()
                    .map(|side| format!(", opaque({side})")),
            );
        }
        if let Some((host, _, shift)) = call.overlap.filter(|(_, guest, _)| *guest == number) {
            arguments += &format!(
                ", (void *)({} + {})",
                ARRAYS[host],
                shift - extents[host].first
            );
            continue;
        }
        let element = array.element.name();
        let count = extent.end - extent.first;
        let (contents, show) = match array.element {
            Element::Double | Element::Float => (format!("{element}s({count})"), "SHOW_REALS"),
            Element::Index => (format!("indices({count}, {INDEX_LIMIT})"), "SHOW"),
            _ => (
                format!("(void *)bytes({count} * sizeof({element}))"),
                "SHOW",
            ),
        };
        let keep = if array.element.is_real() {
            "KEEP_REALS"
        } else {
            "KEEP"
        };
        setup += &format!("    {element} *{name} = {contents};\n    {keep}({name}, {count});\n");
        arguments += &format!(", (void *)({name} - {})", extent.first);
        shows += &format!("    {show}({name}, {count});\n");
    }
    let name = nest.name();
    let calls = format!("    REPEATEDLY(\"{name}\") {name}({arguments}, results);\n");
    format!("  {{\n{setup}{calls}{shows}    SHOW_REALS(results, 5);\n  }}\n")
}

struct Printer<'a> {
    nest: &'a Nest,
    arrays: &'a [Array],
}

impl Printer<'_> {
    fn block(&self, statements: &[Statement], depth: usize, indent: usize) -> String {
        statements
            .iter()
            .map(|statement| "  ".repeat(indent) + &self.statement(statement, depth, indent) + "\n")
            .collect()
    }

    fn statement(&self, statement: &Statement, depth: usize, indent: usize) -> String {
        let braced = |body, depth| {
            format!(
                "{{\n{}{}}}",
                self.block(body, depth, indent + 1),
                "  ".repeat(indent)
            )
        };
        match statement {
            Statement::Loop {
                counter,
                first,
                end,
                step,
                downward,
                body,
            } => {
                let name = VARIABLES[SIZES + depth];
                let first = affine(first);
                let end = affine(end);
                let head = match (downward, counter.signed) {
                    (false, _) => format!("{first}; {name} < {end}; {name} += {step}"),
                    (true, true) => {
                        format!("(int)({end}) - 1; {name} >= (int)({first}); {name} -= {step}")
                    }
                    (true, false) => format!("{end}; {name}-- > {first};"),
                };
                format!(
                    "for ({} {name} = {head}) {}",
                    counter.name,
                    braced(body, depth + 1)
                )
            }
            Statement::If {
                condition,
                then,
                otherwise,
            } => {
                let otherwise = if otherwise.is_empty() {
                    String::new()
                } else {
                    format!(" else {}", braced(otherwise, depth))
                };
                format!(
                    "if ({}) {}{otherwise}",
                    self.condition(condition),
                    braced(then, depth)
                )
            }
            Statement::Leave { condition, keyword } => {
                format!("if ({}) {keyword};", self.condition(condition))
            }
            Statement::Swap => "{ void *other = a; a = b; b = other; }".into(),
            Statement::Update {
                target,
                operator,
                value,
            } => {
                let element = target.element(self.arrays);
                let target = self.place(target);
                let value = self.value(value, element);
                match operator {
                    Update::Set => format!("{target} = {value};"),
                    Update::Add => format!("{target} += {value};"),
                    Update::Subtract => format!("{target} -= {value};"),
                    Update::Maximum => format!(
                        "{{ {} x = {value}; if (x > {target}) {target} = x; }}",
                        element.name()
                    ),
                    Update::Minimum => format!(
                        "{{ {} x = {value}; if (x < {target}) {target} = x; }}",
                        element.name()
                    ),
                }
            }
        }
    }

    fn value(&self, value: &Value, target: Element) -> String {
        let kind = if target.is_real() {
            target
        } else {
            Element::Unsigned
        };
        match value {
            Value::Read(place) if place.element(self.arrays) == kind => self.place(place),
            Value::Read(place) => format!("({}){}", kind.name(), self.place(place)),
            Value::Variable(variable) => format!("({}){}", kind.name(), VARIABLES[*variable]),
            Value::Constant(number) if kind.is_real() => format!("({})0.{number}", kind.name()),
            Value::Constant(number) => format!("{number}u"),
            Value::Binary(left, operator, right) => {
                let left = self.value(left, target);
                let right = self.value(right, target);
                if *operator == '/' && !kind.is_real() {
                    format!("({left} / ({right} | 1))")
                } else {
                    format!("({left} {operator} {right})")
                }
            }
            Value::Select(condition, then, otherwise) => {
                format!(
                    "({} ? {} : {})",
                    self.condition(condition),
                    self.value(then, target),
                    self.value(otherwise, target)
                )
            }
        }
    }

    fn condition(&self, condition: &Condition) -> String {
        match condition {
            Condition::Affine(left, relation, right) => {
                format!("{} {relation} {}", affine(left), affine(right))
            }
            Condition::Large(place) if place.element(self.arrays).is_real() => {
                format!("{} > 0", self.place(place))
            }
            Condition::Large(place) => format!("{} & 64", self.place(place)),
        }
    }

    fn place(&self, place: &Target) -> String {
        let (array, subscripts) = match place {
            Target::Cell { array, subscripts } => (*array, subscripts),
            Target::Scalar(element) => return scalar(*element),
        };
        let text = |subscript: &Subscript| match subscript {
            Subscript::Direct(at) => affine(at),
            Subscript::Indirect(at) => format!("index[{}]", affine(at)),
            Subscript::Count(_) => scalar(Element::Unsigned),
        };
        let all: Vec<_> = subscripts.iter().map(text).collect();
        let flatten = |outer: String, (side, own): (&String, &String)| {
            format!("({outer}) * {side} + ({own})")
        };
        let flat = sides(self.nest, array)
            .iter()
            .zip(&all[1..])
            .fold(all[0].clone(), flatten);
        format!(
            "{}[{}]",
            ARRAYS[array],
            if self.arrays[array].nested {
                all.join("][")
            } else {
                flat
            }
        )
    }
}

/// What is added comes before what is subtracted, so unsigned arithmetic never wraps on the way to a valid result.
fn affine(affine: &Affine) -> String {
    let term = |&(factor, variable): &(i64, usize)| match factor.abs() {
        1 => (factor < 0, VARIABLES[variable].to_owned()),
        size => (factor < 0, format!("{size} * {}", VARIABLES[variable])),
    };
    let constant = (affine.constant != 0 || affine.terms.is_empty())
        .then(|| (affine.constant < 0, affine.constant.abs().to_string()));
    let mut parts: Vec<_> = affine.terms.iter().map(term).chain(constant).collect();
    parts.sort_by_key(|(negative, _)| *negative);
    let text: String = parts
        .iter()
        .map(|(negative, part)| format!(" {} {part}", if *negative { '-' } else { '+' }))
        .collect();
    let sum = text.trim_start_matches(" + ");
    match affine.bend {
        None => sum.to_owned(),
        Some(Bend::Remainder(divisor)) => format!("(({sum}) % {divisor})"),
        Some(Bend::Quotient(divisor)) => format!("(({sum}) / {divisor})"),
        Some(Bend::Wrap(size)) => format!("(({sum}) % ({} + 1))", VARIABLES[size]),
        Some(Bend::Clamp(size)) => format!("({sum} < {0} ? {sum} : {0})", VARIABLES[size]),
    }
}
