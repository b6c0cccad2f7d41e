//! Loops for the path of outer loops: bodies with scratch, totals, scatters, lists, recurrences and rare branches, called with
//! arguments that now and then break an assumption, late in the loop or only at a later call.

use anyhow::{Context, Result};
use fastrand::Rng;
use gridlift_harness::Record;

use crate::trial::{REPEATS_HEADER, Setting, Trial};
use crate::{branchy, checked};

/// Two threads race on two cores, and seven get short and uneven shares.
const THREADS: [u64; 3] = [2, 3, 7];

/// Subscripts that take the counter apart. In the last two, some iterations have the same row.
const TAKEN_APART: [&str; 5] = [
    "(i / 5 + i % 5 * 32) * pitch + j",
    "(i % 4 + i / 4 % 3 * 5 + i / 12 * 15) * pitch + j",
    "((i + 2) / 12 * 15 + (i + 2) % 12 / 4 * 5 + (i + 2) % 4) * pitch + j",
    "((i + 3) / m + (i + 3) % m * 20) * pitch + j",
    "(i / 7 * 6 + i % 7) * pitch + j",
];

const HEAD: &str = "\
enum { MOST_ROWS = 160, MOST_COLUMNS = 12, CELLS = 4096, SCRATCH = 64, STORED = 6000 };
int tracing, columns;
double line[SCRATCH];
struct data { double *a, *b, *work, *bins, total; int *list, *kind, *length, last; unsigned *spy, filled; double *store; };
static inline double heavy(double x) { return 1 / (2 + x * x) + x / (3 + fabs(x)) + sqrt(1 + x * x) / 7; }
#define CALLED __attribute__((noinline)) static
CALLED unsigned draw(unsigned *seed) { return (*seed = *seed * 1664525 + 1013904223) >> 30; }
CALLED double draw_slowly(unsigned long *seed, int modulus) { return *seed = 171 * *seed % modulus; }
CALLED void append(int *count, double *list, double x) { list[(*count)++] = x; }
SUPPORT void show(struct data *d) {
  SHOW(d->a, CELLS), SHOW(d->b, CELLS), SHOW(d->work, SCRATCH), SHOW(d->bins, CELLS), SHOW(line, SCRATCH);
  SHOW(&d->total, 1), SHOW(&d->last, 1), SHOW(&d->filled, 1), SHOW(d->store, STORED);
}
SUPPORT void keep_all(struct data *d, double *result) {
  KEEP_REALS(d->a, CELLS), KEEP_REALS(d->b, CELLS), KEEP_REALS(d->work, SCRATCH), KEEP_REALS(d->bins, CELLS);
  KEEP_REALS(line, SCRATCH), KEEP_REALS(&d->total, 1), KEEP_REALS(result, 1), KEEP(d->kind, CELLS), KEEP(&d->last, 1);
  KEEP(&d->filled, 1), KEEP_REALS(d->store, STORED);
}
SUPPORT struct data fresh(void) {
  struct data d = {doubles(CELLS), doubles(CELLS), doubles(SCRATCH), doubles(CELLS), 0.5,
                   ints(CELLS), ints(CELLS), indices(CELLS, 5), -1};
  for (int i = 0; i < CELLS; i++)
    d.list[i] = i * 7 % MOST_ROWS;
  d.store = doubles(STORED);
  return d;
}
";

/// The name of the function that a seed gives.
fn name(seed: u64) -> String {
    format!("outer{seed}")
}

struct Writer {
    random: Rng,
    /// What the source calls the length of a row.
    columns: &'static str,
    /// The usual subscript of element `j` of an iteration's row.
    own_element: &'static str,
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// The usual spelling, or now and then one of those that make the iterations depend on each other.
    fn mostly(&mut self, usual: &'static str, others: &[&'static str]) -> &'static str {
        if self.random.usize(..12) == 0 {
            self.pick(others)
        } else {
            usual
        }
    }

    /// Element `j` of the iteration's row.
    fn own(&mut self, array: &str) -> String {
        let index = self.mostly(
            self.own_element,
            &[
                "j * MOST_ROWS + i",
                "i / 2 * pitch + j",
                "(i + j) * pitch",
                "i * pitch + 2 * j",
            ],
        );
        format!("{array}[{index}]")
    }

    fn over_row(&mut self) -> String {
        let m = self.columns;
        match self.random.usize(..10) {
            0 => format!("for (int j = {m} - 1; j >= 0; j--)"),
            1 => format!("for (unsigned char j = 0; j < {m}; j++)"),
            2 if self.random.bool() => "for (int j = 0; j < d->length[i]; j++)".to_owned(),
            3 if self.random.bool() => format!("for (int j = i % 2; j < {m}; j += 2)"),
            _ => format!("for (int j = 0; j < {m}; j++)"),
        }
    }

    fn term(&mut self) -> String {
        let read = self.pick(&[
            "b[i * pitch + j]",
            "b[i * pitch + j]",
            "b[(i + 1) * pitch + j]",
            "b[(i ? i - 1 : n - 1) * pitch + j]",
            "b[(x > 0 ? i + 1 : i) * pitch + j]",
            "b[d->list[i] + j]",
            "b[d->list[d->list[i + j]]]",
            "b[(int)fmin(fabs(x) * 9, 1e6) % 50 + j]",
        ]);
        format!("heavy({read} + x)")
    }

    fn through_scratch(&mut self) -> String {
        let m = self.columns;
        let scratch = self.pick(&["line", "work", "d->work", "local"]);
        let stride = self.pick(&["", "2 * "]);
        let read = self.mostly("j", &["j + 1", "0"]);
        let mut text = format!(
            "{} {scratch}[{stride}j] = {};\n",
            self.over_row(),
            self.term()
        );
        if self.random.bool() {
            text += &format!(
                "for (int j = 1; j < {m}; j++) {scratch}[{stride}j] += {scratch}[{stride}(j - 1)] / 3;\n"
            );
        }
        let own = self.own("a");
        text + &format!(
            "{} {own} = {own} / 2 + {scratch}[{stride}({read})];\n",
            self.over_row()
        )
    }

    fn statement(&mut self) -> String {
        match self.random.usize(..22) {
            0..4 => self.through_scratch(),
            4 | 5 => format!("{} {} = {};\n", self.over_row(), self.own("a"), self.term()),
            6 => format!(
                "{} {} += {};\n",
                self.over_row(),
                self.pick(&["sum", "d->total"]),
                self.term()
            ),
            7 => format!(
                "{} if (b[i + j] > 0) bins[d->list[i + j]] += {};\n",
                self.over_row(),
                self.term()
            ),
            8 => "bins[(int)fmin(fabs(heavy(x)) * 20, 150)] -= heavy(x / 3);\n".to_owned(),
            9 => "if (heavy(x) > 0.6) bins[200 + count++] = heavy(x / 2);\n".to_owned(),
            10 => "seed = seed * 1664525 + 1013904223, x += seed >> 30;\n".to_owned(),
            11 => {
                "bins[1000 + d->list[i]] = heavy(heavy(bins[1000 + d->list[i]] + x));\n".to_owned()
            }
            12 => "if (x > 0.5) d->last = i;\n".to_owned(),
            13 => format!(
                "if (d->kind[i] > 1000) {};\n",
                self.pick(&[
                    "show(d)",
                    "break",
                    "return sum",
                    "d->kind[i + 1] = opaque(1001)"
                ])
            ),
            14 => "while (fabs(x) > 0.1) x /= 3;\n".to_owned(),
            15 | 16 => self.by_reference(),
            17 => "if (heavy(x) > 0.6) append(&appended, bins + 600, heavy(x / 2));\n".to_owned(),
            18..21 => self.growing_list(),
            _ => "x += before, before = b[i];\n".to_owned(),
        }
    }

    /// Appends to a list that grows, is emptied or ends the loop when it is full. Its length is a variable or lies in memory.
    fn growing_list(&mut self) -> String {
        let length = self.pick(&["filled", "d->filled"]);
        let over_row = self.over_row();
        let when = self.pick(&["", "if (heavy(x) > 0.6)", "if (m > 3)", &over_row]);
        let is_full = self.pick(&["== room", ">= room"]);
        let remedy = match self.random.usize(..5) {
            0 | 1 => "room += opaque(room)".to_owned(),
            2 | 3 => format!("SHOW(d->store, room), {length} = 0"),
            _ => "return sum".to_owned(),
        };
        format!(
            "{when} {{ if ({length} {is_full}) {remedy};\n\
             d->store[{length}++] = heavy(heavy(x / 2)); }}\n"
        )
    }

    /// A seed whose address goes to a function, and now and then to a pointer through which the loop reaches it too.
    fn by_reference(&mut self) -> String {
        let interference = self.pick(&[
            "",
            "",
            "if (d->kind[i] > 1000) printf(\"%u\\n\", passed);\n",
            "if (d->kind[i] > 1000) passed = opaque(5);\n",
            "if (x > 0.9) passed++;\n",
            "x += *(unsigned char *)&passed;\n",
            "d->spy = d->kind[i] > 1000 ? &passed : (unsigned *)&d->last; x += *d->spy & 1;\n",
        ]);
        let term = "x += heavy(heavy(x + draw(&passed)));\n";
        if self.random.bool() {
            format!("{interference}{term}")
        } else {
            format!("{term}{interference}")
        }
    }

    /// A whole body of one of the kinds that only count if there is little else in the loop.
    fn lone_statement(&mut self) -> String {
        let multiplier = self.pick(&[5, 171, 16_807, 48_271]);
        let increment = self.pick(&["0", "11", "(whole % 64 == 3)", "whole * whole"]);
        let modulus = self.pick(&[
            "30269",
            "2147483647",
            "(1000 * m + 3)",
            "(m - 1 ? 4096 : 1)",
        ]);
        match self.random.usize(..4) {
            0 => format!("whole = ({multiplier} * whole + {increment}) % {modulus}, x += whole;\n"),
            1 => format!(
                "real *= {multiplier}, real -= {modulus} * (double)(long)(real / {modulus}), x += real;\n"
            ),
            2 => format!("x += draw_slowly(&slow, {modulus});\n"),
            _ => "for (int k = 0; k < 9 * d->length[i]; k++) x += b[i + k] * b[d->list[k]];\n"
                .to_owned(),
        }
    }

    fn usual_body(&mut self) -> String {
        match self.random.usize(..15) {
            0 => self.lone_statement(),
            1..6 => branchy::body(&mut self.random),
            _ => (0..self.random.usize(1..4))
                .map(|_| self.statement())
                .collect(),
        }
    }

    /// One statement that needs checks while it runs, and perhaps another of any kind on either side.
    fn checked_body(&mut self) -> String {
        let mut statements = vec![checked::statement(&mut self.random)];
        match self.random.usize(..4) {
            0 => statements.push(checked::statement(&mut self.random)),
            1 | 2 => statements.push(self.statement()),
            _ => {}
        }
        self.random.shuffle(&mut statements);
        statements.concat()
    }

    fn function(&mut self, name: &str, write_body: fn(&mut Self) -> String) -> String {
        let header = self.pick(&[
            "for (int i = 0; i < n; i++)",
            "for (int i = 0; i < n; i++)",
            "for (long i = n - 1; i >= 0; i--)",
            "for (unsigned i = 1; i <= (unsigned)n; i += 3)",
            "for (short i = 0; i != n; i++)",
        ]);
        let trace = self.pick(&[
            "if (tracing) puts(\"row\");\n",
            "if (tracing) puts(\"row\");\n",
            "",
        ]);
        let body = write_body(self);
        format!(
            "KERNEL double {name}(int n, int m, int pitch, double *a, double *b, double *work, double *bins, struct data *d) {{\n\
             double sum = 0.25, before = 0, x = 0, local[SCRATCH] = {{0}};\nint count = 0, appended = 0;\nunsigned seed = 7, passed = 3;\n\
             unsigned long whole = 9, slow = 4;\ndouble real = 13;\nunsigned filled = d->filled = 0, room = opaque(n / 4 + 1);\n\
             {header} {{\n{trace}x = b[i];\n{body}bins[3000 + i] = x;\n}}\nreturn sum + count + seed + whole + real + appended + passed + slow + filled + room + x;\n}}\n"
        )
    }

    fn calls(&mut self, name: &str) -> String {
        let mut text = "{\nstruct data d = fresh();\ndouble result = 0;\n".to_owned();
        let rows = self.random.usize(40..160);
        let columns = self.random.usize(1..12);
        for call in 0..4 {
            let late = rows - 1 - self.random.usize(..8);
            let mut arguments = [
                format!("{rows}"),
                "d.a".into(),
                "d.b".into(),
                "d.work".into(),
                "d.bins".into(),
            ];
            let mut pitch = columns + self.pick(&[0, 0, 1]);
            match if call == 0 {
                usize::MAX
            } else {
                self.random.usize(..12)
            } {
                0 => text += &format!("d.kind[{late}] = 1001;\n"),
                1 => text += &format!("d.list[{late}] = d.list[{}];\n", late - 1),
                2 => text += &format!("d.length[{late}] = MOST_COLUMNS;\n"),
                3 => arguments[2] = format!("d.a + {}", self.pick(&[0, 0, 1, pitch])),
                4 => arguments[3] = format!("d.{} + {}", self.pick(&["a", "b"]), late * pitch),
                5 => arguments[4] = format!("d.{}", self.pick(&["a", "b"])),
                6 => pitch = columns - 1,
                7 => arguments[0] = self.pick(&["0", "1", "2", "3"]).to_owned(),
                _ => {}
            }
            let [n, a, b, work, bins] = arguments;
            let result = format!(
                "{name}(opaque({n}), columns = opaque({columns}), opaque({pitch}), {a}, {b}, {work}, {bins}, &d)"
            );
            text += &format!("keep_all(&d, &result);\nREPEATEDLY(\"{name}\") result = {result};\n");
            text += &format!("printf(\"{name} %a\\n\", result), show(&d);\n");
        }
        text + "}\n"
    }
}

/// A test program with two loops for each seed. The second needs checks while it runs.
pub fn program(seeds: &[u64], flags: &str) -> String {
    let mut functions = String::new();
    let mut calls = String::new();
    for &seed in seeds {
        let mut random = Rng::with_seed(seed);
        let columns = if random.bool() { "m" } else { "columns" };
        let own_element = match seed % 4 {
            0 => TAKEN_APART[(seed / 4) as usize % TAKEN_APART.len()],
            _ => "i * pitch + j",
        };
        let mut writer = Writer {
            random,
            columns,
            own_element,
        };
        functions += &writer.function(&name(seed), Writer::usual_body);
        calls += &writer.calls(&name(seed));
        let second_name = format!("checked{seed}");
        functions += &writer.function(&second_name, Writer::checked_body);
        calls += &writer.calls(&second_name);
    }
    format!(
        "// Generated loops with scratch, order and rare branches.\n// flags: {flags} -w\n#include \"../check.h\"\n{REPEATS_HEADER}{HEAD}{}{functions}__attribute__((optnone)) int main(void) {{\n{calls}}}\n",
        checked::FUNCTIONS
    )
}

/// How many of a program's loops have a call that runs on several threads, and how many one that runs in vectors.
#[derive(Default)]
pub struct Counts {
    pub shared: u64,
    pub in_lanes: u64,
}

/// The counts, or Gridlift's fault. The outer error is the fuzzer's own.
pub fn compare(seeds: &[u64], setting: Setting) -> Result<Result<Counts, String>> {
    let trial = Trial::of(&program(seeds, setting.flags()), setting)
        .with_context(|| format!("seeds from {} are invalid", seeds[0]))?;
    let lift = || -> Result<Counts> {
        trial.build("cpu")?;
        let mut counts = Counts::default();
        for threads in THREADS {
            let run = trial.run_on("cpu", threads)?;
            let loops_with = |test: fn(&Record) -> bool| {
                seeds
                    .iter()
                    .filter(|&&seed| run.regions(&name(seed)).into_iter().any(test))
                    .count() as u64
            };
            counts.shared = loops_with(|record| record.threads > 1);
            counts.in_lanes = counts
                .in_lanes
                .max(loops_with(|record| record.lanes > Some(1)));
        }
        trial.run_variously()?;
        Ok(counts)
    };
    Ok(lift().map_err(|error| format!("{error:#}")))
}
