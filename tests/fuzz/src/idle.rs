//! Serial loops whose iterations mostly change nothing. The busy ones move thresholds, and write to what later ones test.

use anyhow::{Context, Result};
use fastrand::Rng;

use crate::trial::{Setting, Trial};

/// A way to walk along a row of `n` elements, with the position in `i`.
const WALKS: [&str; 6] = [
    "for (int i = 0; i < n; i++)",
    "for (int i = 1; i <= n - 2; i++)",
    "for (int i = n - 1; i >= 0; i--)",
    "for (unsigned i = 0; i < (unsigned)n; i++)",
    "for (size_t i = n; i-- > 0;)",
    "for (long i = 0, rest = n; rest > 0; i++, rest--)",
];

/// Each holds in few iterations, if the effects raise the thresholds.
const RARE: [&str; 9] = [
    "x[i] > record",
    "fabs(x[i] - 0.5) < 0.0005",
    "x[i] > best[0]",
    "x[i] * x[i] + y[i] > record + 0.95",
    "k[i] == key",
    "(k[i] ^ (int)i) % 512 == 0",
    "((k[i] + (int)i) & 1023) == (key & 7)",
    "k[i] > 990 && y[i] > 0.5f",
    "(unsigned)k[i] << (k[i] & 15) == 64",
];

/// These hold for many iterations, or for long runs of them.
const COMMON: [&str; 4] = ["y[i] > 0", "count < 9", "(i & 1024)", "j != 2"];

const EFFECTS: [&str; 9] = [
    "record = x[i] - 0.002;",
    "key = (key * 5 + 3) % 1000;",
    "log[count++ & 63] = (int)i;",
    "total = total / 2 + y[i];",
    "best[count & 3] = x[i];",
    "x[(i + 17) % n] = record + 0.001;",
    "k[(i + 1 + count % 80) % n] = key;",
    "for (int m = 0; m < count % 5; m++) log[m] += log[m + 1] & 7;",
    "if (y[i] > 0) count++; else key = (key + 1) % 1000;",
];

struct Writer(Rng);

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.0.usize(..choices.len())]
    }

    fn condition(&mut self) -> String {
        let rare = self.pick(&RARE);
        match self.0.u32(..8) {
            0 => format!("{} && ({rare})", self.pick(&COMMON)),
            1 => format!("({rare}) && {}", self.pick(&COMMON)),
            2 => format!("({rare}) || ({})", self.pick(&RARE)),
            3 => format!("({rare}) || (count < 40 && y[i] > 0)"),
            _ => rare.to_owned(),
        }
    }

    fn branch(&mut self) -> String {
        let condition = self.condition();
        let effects: Vec<_> = (0..self.0.u32(1..=3))
            .map(|_| self.pick(&EFFECTS))
            .collect();
        format!(
            "if ({condition}) {{ log[64] = log[64] / 3 + (int)i; count++; {} }}\n",
            effects.join(" ")
        )
    }

    fn function(mut self, seed: u64) -> String {
        let walk = self.pick(&WALKS);
        let branches: String = (0..self.0.u32(1..=2)).map(|_| self.branch()).collect();
        let ending = self.pick(&["", "", "last = k[i];"]);
        format!(
            "KERNEL void idle{seed}(int rows, int n, double *x, const float *y, int *k, double *best, int *log) {{\n\
             double record = 0, total = 0;\nint key = 5, count = 0, last = 0;\n\
             for (int j = 0; j < rows; j++, x += n, y += n, k += n)\n{walk} {{\n{branches}{ending}}}\n\
             printf(\"%a %a %d %d %d\\n\", record, total, key, count, last);\n}}\n"
        )
    }
}

/// A test program with one function for each seed. The second call keeps its thresholds among the elements.
pub fn program(seeds: &[u64], flags: &str) -> String {
    let function = |&seed: &u64| Writer(Rng::with_seed(seed)).function(seed);
    let calls = |seed: &u64| {
        format!(
            "x = doubles(all), k = ints(all), idle{seed}(rows, n, x, y, k, doubles(4), log);\n\
             idle{seed}(rows, n, x, y, k, x + all / 2, log), SHOW(x, all), SHOW(k, all), SHOW(log, 65);\n"
        )
    };
    let functions: String = seeds.iter().map(function).collect();
    let calls: String = seeds.iter().map(calls).collect();
    format!(
        "// Generated loops with idle iterations.\n// flags: {flags} -w\n#include \"../check.h\"\n{functions}\
         __attribute__((optnone)) int main(void) {{\nEACH(n, 5, 66, 67, 131, 700, 9000) {{\n\
         int rows = 1 + 9000 / n, all = rows * n, *k, *log = ints(65);\ndouble *x;\nfloat *y = floats(all);\n{calls}}}\n}}\n"
    )
}

/// Gridlift's fault, if there is one. The outer error is the fuzzer's own.
pub fn compare(seeds: &[u64], setting: Setting) -> Result<Result<(), String>> {
    let trial = Trial::of(&program(seeds, setting.flags()), setting)
        .with_context(|| format!("seeds from {} are invalid", seeds[0]))?;
    let lift = || -> Result<()> {
        trial.build("cpu")?;
        trial.run_on("cpu", 2).map(drop)
    };
    Ok(lift().map_err(|error| format!("{error:#}")))
}
