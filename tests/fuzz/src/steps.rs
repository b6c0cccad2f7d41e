//! Time steps whose data stays on the device: regions with random host accesses and calls between them.
//!
//! They run with the stale pages protected, so a missing guard faults, and again with a device that keeps losing its results.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use crate::trial::{Setting, Trial};

/// With 0 the device loses nothing.
const LOSS_PERIODS: [u64; 3] = [0, 3, 11];

/// The loops of the host's carry a value from each iteration to the next, so that they stay on the host.
const HEAD: &str = "\
enum { SIDE = 96, CELLS = SIDE * SIDE };
struct fields { double *a, *b, *c, *d; };
struct pair { double values[6]; };
KERNEL void blend(int n, double *to, const double *from, double x) { for (int i = 0; i < n; i++) to[i] = to[i] / 2 + from[i] / 3 + x / 9; }
KERNEL void shift(int n, double *to, const double *from, double x) { for (int i = 0; i < n; i++) to[i] = from[n - 1 - i] / 2 - x / 9; }
KERNEL void sometimes(int n, double *to, const double *from, double x) { for (int i = 0; i < n; i++) if (from[i] > 0) to[i] = from[i] / 5 - x / 9; }
KERNEL void alternate(int n, double *to, const double *from, double x) { for (int i = 0; i < n / 2; i++) to[2 * i] = from[i] / 2 + x / 9; }
KERNEL void interior(int n, double *to, const double *from, double x) {
  for (int i = 1; i < n / SIDE - 1; i++)
    for (int j = 1; j < SIDE - 1; j++) to[i * SIDE + j] = (from[(i - 1) * SIDE + j] + from[i * SIDE + j + 1] + x) / 3;
}
int *spread_cells, *crowded_cells;
KERNEL void deposit(int n, double *to, const double *from, const int *cell) { for (int i = 0; i < n; i++) to[cell[i]] += from[i] / 7; }
KERNEL void checked(int n, double *to, const double *from, double limit) {
  for (int i = 0; i < n; i++) { if (i == 4000 && from[i] > limit) printf(\"%a\\n\", to[i - 1]); to[i] = to[i] / 2 - from[i] / 3; }
}
KERNEL int positives(int n, const double *from) { int count = 0; for (int i = 0; i < n; i++) count += from[i] > 0; return count; }
static void (*const kernels[])(int, double *, const double *, double) = {blend, shift, sometimes, alternate, interior};
KERNEL double gauge(const double *field, int at) { return field[at] - field[at / 2]; }
KERNEL void poke(double *field, int at, double x) { field[at] = x / 2; }
KERNEL double by_value(struct pair pair, double *to) { blend(pair.values[0] < 99 ? 6 : 5, to, pair.values, 1); return pair.values[5]; }
KERNEL double on_stack(int n, double *field, double x) {
  double scratch[CELLS];
  shift(n, scratch, field, x), scratch[n / 2] = x, blend(n, field, scratch, x);
  return scratch[n / 3];
}
KERNEL double on_heap(int n, double *field, double x) {
  double *scratch = malloc(n * sizeof *scratch);
  shift(n, scratch, field, x), scratch[n / 2] = x, blend(n, field, scratch, x), x = scratch[n / 3];
  free(scratch);
  return x;
}
SUPPORT double unseen(double *field, int at) { return field[at] = -field[at / 3]; }
SUPPORT struct fields fresh(void) {
  spread_cells = indices(CELLS, CELLS), crowded_cells = indices(CELLS, 9);
  return (struct fields){doubles(CELLS), doubles(CELLS), doubles(CELLS), doubles(CELLS)};
}
SUPPORT void show(struct fields *f) { SHOW(f->a, CELLS), SHOW(f->b, CELLS), SHOW(f->c, CELLS), SHOW(f->d, CELLS); }
";

struct Writer(Rng);

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.0.usize(..choices.len())]
    }

    fn two_fields(&mut self) -> [&'static str; 2] {
        let mut fields = ["f->a", "f->b", "f->c", "f->d"];
        self.0.shuffle(&mut fields);
        [fields[0], fields[1]]
    }

    /// Places at the edges of rows and pages meet more often than others.
    fn index(&mut self) -> String {
        let anywhere = self.0.usize(..9000);
        format!(
            "({} + step)",
            [anywhere, anywhere / 96 * 96, anywhere / 512 * 512, 4600][self.0.usize(..4)]
        )
    }

    fn host_loop(&mut self) -> String {
        let [to, from] = self.two_fields();
        let header = self.pick(&[
            "for (int i = step; i < n; i += SIDE)",
            "for (int i = n - 1; i > n - 700; i--)",
            "for (int i = 5; i < n; i += 3)",
            "for (int i = 0; i < n; i++)",
            "for (int i = 1; i < n; i = 3 * i + step)",
            "for (int r = 2; r < n / SIDE; r++) for (int i = r * SIDE; i < r * SIDE + 1 + step; i++)",
            "for (int i = 900; i < n && x < 0.9; i++)",
        ]);
        let body = match self.0.usize(..5) {
            0 => format!("x = x / 2 + {from}[i] / 3;"),
            1 => format!("{to}[i] = x = 0.3 - x / 2;"),
            2 => format!("{to}[i] = x = x / 2 + {to}[i - i / 7] / 3;"),
            3 => format!("{{ x = x / 3 + {from}[i] / 2; if (x > 0.1) {to}[i] = x; }}"),
            _ => format!("{{ x = x / 4 + gauge({from}, i) / 4; {to}[i] = x; }}"),
        };
        format!("{header} {body}")
    }

    fn statement(&mut self) -> String {
        let [to, from] = self.two_fields();
        let at = self.index();
        let kernel = self.pick(&["blend", "shift", "sometimes", "alternate", "interior"]);
        let length = self.pick(&["n", "n", "n - 999", "50"]);
        match self.0.usize(..28) {
            0..8 => format!("{kernel}({length}, {to}, {from}, x);"),
            8 => format!(
                "kernels[(step + {}) % 5](n, {to}, {from}, x);",
                self.0.usize(..5)
            ),
            9 => format!(
                "{kernel}(n - 500, {to} + 500, {}, x);",
                self.0.choice([to, from, from]).unwrap_or(from)
            ),
            10 => format!("x += positives(n, {from}) * 1e-5;"),
            11 => format!("x = x / 2 + {from}[{at}] / 2;"),
            12 => format!("{to}[{at}] {} x / 2;", self.pick(&["=", "-="])),
            13 => format!("poke({to}, {at}, gauge({from}, {at}));"),
            14..18 => self.host_loop(),
            18 => format!("memcpy({to}, {from}, ({length}) * sizeof(double));"),
            19 => format!("memset({to}, 0, ({length}) * sizeof(double));"),
            20 => format!("memmove({to} + 1, {to}, (({length}) - 1) * sizeof(double));"),
            21 => format!("{{ double *old = {to}; {to} = {from}, {from} = old; }}"),
            22 => format!(
                "x = {}(n, {to}, x) / 2;",
                self.pick(&["on_stack", "on_heap"])
            ),
            23 => format!("x = by_value(*(struct pair *)({from} + {at}), {to}) / 2;"),
            24 => format!("printf(\"%a %a\\n\", x, {from}[{at}]);"),
            25 => format!(
                "deposit({length}, {to}, {from}, {});",
                self.pick(&["spread_cells", "step == 1 ? crowded_cells : spread_cells"])
            ),
            26 => format!("checked(n, {to}, {from}, step == 2 ? -1e9 : 1e9);"),
            _ => format!("if (step == 2) x = unseen({to}, {at});"),
        }
    }

    fn function(&mut self, seed: u64) -> String {
        let body: Vec<String> = (0..self.0.usize(4..14)).map(|_| self.statement()).collect();
        format!(
            "KERNEL double steps{seed}(int n, int steps, struct fields *f) {{\ndouble x = 0.25;\n\
             for (int step = 0; step < steps; step++) {{\nblend(n, f->a, f->b, x);\n{}\n}}\nreturn x;\n}}\n",
            body.join("\n")
        )
    }
}

/// A test program with one time loop for each seed.
pub fn program(seeds: &[u64], flags: &str) -> String {
    let functions: String = seeds
        .iter()
        .map(|&seed| Writer(Rng::with_seed(seed)).function(seed))
        .collect();
    let call = |seed: &u64| {
        format!(
            "f = fresh(), printf(\"steps{seed} %a\\n\", steps{seed}(CELLS, 4, &f)), show(&f);\n"
        )
    };
    let calls: String = seeds.iter().map(call).collect();
    format!(
        "// Generated time steps, with host code between their regions.\n// flags: {flags} -w\n#include \"../check.h\"\n\
         {HEAD}{functions}__attribute__((optnone)) int main(void) {{\nstruct fields f;\n{calls}}}\n"
    )
}

/// Gridlift's fault, if there is one. The outer error is the fuzzer's own.
pub fn compare(seeds: &[u64], setting: Setting) -> Result<Result<(), String>> {
    let trial = Trial::of(&program(seeds, setting.flags()), setting)
        .with_context(|| format!("seeds from {} are invalid", seeds[0]))?;
    let lift = || -> Result<()> {
        trial.build("cpu,opencl")?;
        for period in LOSS_PERIODS {
            let run = trial.run_stressed(period)?;
            ensure!(!run.homecomings.is_empty(), "no transaction stays open");
        }
        Ok(())
    };
    Ok(lift().map_err(|error| format!("{error:#}")))
}
