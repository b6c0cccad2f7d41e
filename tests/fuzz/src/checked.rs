//! Statements for outer loops that only pass by checks while they run: lists in work arrays, variables that may be left
//! over, rows of any length, and calls of recursive functions. Now and then one of those checks must fail.

use fastrand::Rng;

/// What the statements call. It follows the head of an outer loop's program.
pub const FUNCTIONS: &str = "\
CALLED double walk(const double *table, int node, double x) {
  return node > 20 || table[node] * x > 0.4 ? table[node] + x : walk(table, 2 * node, x / 2) / 3 - walk(table, 2 * node + 1, x);
}
CALLED void gather(const struct data *d, int node, double *total) {
  if (node < 9) gather(d, 2 * node, total), gather(d, 2 * node + 1, total);
  if (d->kind[node + 120] > 1000) puts(\"gather\");
  *total = *total / 2 + d->b[d->list[node]];
}
CALLED void fold(double *first, double *end, int beyond) {
  long length = end - first;
  if (length > 1) fold(first, first + length / 2, 0), fold(first + length / 2, end, beyond);
  if (length > 0) first[length - 1 + beyond] += first[0] / 3;
}
";

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

/// One statement, which may use the counter `i` and the variables `x` and `before`.
pub fn statement(random: &mut Rng) -> String {
    match random.usize(..8) {
        0..3 => work_list(random),
        3 => left_over(random),
        4 => ragged_row(random),
        _ => recursive_call(random),
    }
}

fn work_list(random: &mut Rng) -> String {
    let list = pick(random, &["line", "work", "d->work", "local"]);
    let fill = match random.usize(..4) {
        0 => format!(
            "for (int j = 0; j < m; j++) if (b[i + j] > x) {list}[found++] = heavy(b[j] + x);"
        ),
        1 => format!("for (; found < d->length[i]; found++) {list}[found] = heavy(x + found);"),
        2 => format!(
            "found = d->length[i]; for (int j = found - 1; j >= 0; j--) {list}[j] = x = heavy(x);"
        ),
        _ => format!("found = d->length[i]; __builtin_memcpy({list}, b + i, found * sizeof *b);"),
    };
    let end = pick(
        random,
        &["found", "found", "found / 2", "found + (d->kind[i] > 1000)"],
    );
    let update = pick(random, &["", "", "/= 3"]);
    format!(
        "{{ int found = 0; {fill}\nfor (int j = 0; j < {end}; j++) x = heavy(x + ({list}[j] {update})); }}\n"
    )
}

fn left_over(random: &mut Rng) -> String {
    let second = pick(
        random,
        &[
            "d->kind[i] <= 1000",
            "d->kind[i] <= 1000",
            "x > -0.9",
            "m > 2",
        ],
    );
    let around = pick(random, &["", "for (int j = 0; j < m; j++)"]);
    format!(
        "{around} {{ if (x > 0.5) before = heavy(x); else if ({second}) before = heavy(x / 3);\n\
         x = heavy(heavy(before - x)); }}\n"
    )
}

/// The list holds no starts of rows, so these overlap unless they are short or far apart.
fn ragged_row(random: &mut Rng) -> String {
    let spacing = pick(random, &["12", "12", "4"]);
    let ending = pick(random, &["", "if (d->kind[i] > 1000) break;\n"]);
    format!(
        "for (int j = 0, length = d->length[i]; j < length; j++) a[{spacing} * d->list[i] + j] += x = heavy(x);\n{ending}"
    )
}

fn recursive_call(random: &mut Rng) -> String {
    match random.usize(..3) {
        0 => {
            let table = pick(
                random,
                &["b", "b + i", "d->b", "d->a", "work", "bins + 3000"],
            );
            format!("x = heavy(walk({table}, 1, x));\n")
        }
        1 => {
            let total = pick(
                random,
                &[
                    "x",
                    "a[i * pitch]",
                    "d->total",
                    "bins[d->list[i]]",
                    "work[0]",
                ],
            );
            let start = pick(random, &["", "", "= x"]);
            format!("{total} {start}; gather(d, 1, &{total}); x = heavy(x + {total});\n")
        }
        _ => {
            let beyond = pick(random, &["0", "0", "d->kind[i] > 1000"]);
            let row = pick(
                random,
                &["(a + i * pitch)", "(a + 12 * d->list[i])", "work", "line"],
            );
            let length = pick(random, &["m", "d->length[i]"]);
            let fill = if random.bool() {
                format!("for (int j = 0; j < {length}; j++) {row}[j] = b[i + j];")
            } else {
                String::new()
            };
            format!(
                "{fill} fold({row}, {row} + {length}, {beyond});\nfor (int j = 0; j < {length}; j++) x = heavy(x + {row}[j]);\n"
            )
        }
    }
}
