//! Planes of lines that share work arrays, as in an implicit solver. In some, a plane or a line needs the one before.

use fastrand::Rng;

/// One choice in this many may tie iterations together, or leave an element unfilled.
const RARELY: u32 = 24;
/// A subscript along a line lies this far from the counter at most.
const REACH: i32 = 1;

/// A work array, with `@` in place of the position along a line.
#[derive(Clone, Copy)]
struct WorkArray {
    element: &'static str,
    /// Whether all lines of a plane have their own elements.
    spans_plane: bool,
}

const WORK_ARRAYS: [WorkArray; 5] = [
    WorkArray {
        element: "line[@]",
        spans_plane: false,
    },
    WorkArray {
        element: "pairs[2 * (@)]",
        spans_plane: false,
    },
    WorkArray {
        element: "pairs[2 * (@) + 1]",
        spans_plane: false,
    },
    WorkArray {
        element: "plane[j * n + (@)]",
        spans_plane: true,
    },
    WorkArray {
        element: "across[(@) * n + j]",
        spans_plane: true,
    },
];

struct Writer {
    random: Rng,
    /// An element of a volume, with `K`, `J` and `@` in place of its plane, line and position.
    layout: &'static str,
    /// What the statements so far have filled for the present line.
    filled: Vec<WorkArray>,
}

impl WorkArray {
    fn at(self, position: &str) -> String {
        self.element.replace('@', position)
    }
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// Mostly the usual choice.
    fn rarely<T: Copy>(&mut self, usual: T, others: &[T]) -> T {
        if self.random.u32(..RARELY) == 0 {
            self.pick(others)
        } else {
            usual
        }
    }

    fn cell(&self, volume: &str, [plane, line, position]: [&str; 3]) -> String {
        let subscript = self.layout.replace('K', plane).replace('J', line);
        format!("{volume}[{}]", subscript.replace('@', position))
    }

    fn output(&self, position: &str) -> String {
        self.cell("to", ["k", "j", position])
    }

    fn term(&mut self, reach: i32) -> String {
        let position = format!("(i + {})", self.random.i32(-reach..=reach));
        let unfilled = self.pick(&WORK_ARRAYS).at(&position);
        let other_plane = self.cell("to", ["(k - 1)", "j", "i"]);
        let other_line = self.cell("to", ["k", "(j - 1)", "i"]);
        let usual = match self.random.u32(..8) {
            0..4 if !self.filled.is_empty() => self.pick(&self.filled.clone()).at(&position),
            4 => self.output(&position),
            5 => "other[k]".to_owned(),
            _ => self.cell("from", ["k", "(j - 1)", &position]),
        };
        self.rarely(&usual, &[&unfilled, &other_plane, &other_line])
            .clone()
    }

    fn value(&mut self, reach: i32) -> String {
        let [first, second] = [(); 2].map(|()| self.term(reach));
        match self.random.u32(..3) {
            0 => format!("{first} / 3.0"),
            1 => format!("({first} > 0 ? {second} : 0.25)"),
            _ => format!("{first} / 4.0 - {second} / 5.0"),
        }
    }

    /// The header of a loop along a line. `m` is `n` in most calls.
    fn along(&mut self, margin: i32) -> String {
        let size = self.pick(&["n", "n", "m"]);
        if self.random.u32(..4) == 0 {
            format!("for (int i = {size} - 1 - {margin}; i >= {margin}; i--)")
        } else {
            format!("for (int i = {margin}; i < {size} - {margin}; i++)")
        }
    }

    fn fill(&mut self) -> String {
        let array = self.pick(&WORK_ARRAYS);
        let condition = self.rarely(
            "",
            &[
                "if (other[i] > 0)",
                "if (k < 3)",
                "if (j != 4)",
                "if (i < n - k)",
            ],
        );
        let margin = self.rarely(0, &[1]);
        let value = self.value(0);
        let element = array.at("i");
        let text = if self.random.bool() {
            format!("{} {condition} {element} = {value};\n", self.along(margin))
        } else {
            let start = format!("{} = other[j];\n", array.at("0"));
            let start = self.rarely(start.as_str(), &[""]);
            let previous = array.at("i - 1");
            format!(
                "{start}for (int i = 1; i < n; i++) {condition} {element} = {value} + {previous} / 2.0;\n"
            )
        };
        self.filled.push(array);
        text
    }

    /// A loop that changes the output or a work array, with or without its header.
    fn update(&mut self) -> (String, String) {
        let header = self.along(REACH);
        let condition = self.pick(&["", "", "if (other[i] > 0)", "if (i > j)"]);
        let target = match self.random.u32(..4) {
            0 if !self.filled.is_empty() => self.pick(&self.filled.clone()).at("i"),
            _ => self.output("i"),
        };
        let operator = self.pick(&["=", "+="]);
        let value = self.value(REACH);
        (
            header,
            format!("{condition} {target} {operator} {value};\n"),
        )
    }

    /// A loop over the lines of a plane.
    fn phase(&mut self) -> String {
        const LINES: &str = "for (int j = 1; j < n; j++)";
        self.filled.retain(|array| array.spans_plane);
        if !self.filled.is_empty() && self.random.u32(..3) == 0 {
            let (along, statement) = self.update();
            return format!("{along} {LINES} {statement}");
        }
        let mut body = String::new();
        for _ in 0..self.random.usize(1..=2) {
            body += &self.fill();
        }
        for _ in 0..self.random.usize(1..=2) {
            let (along, statement) = self.update();
            body += &format!("{along} {statement}");
        }
        format!("{LINES} {{\n{body}}}\n")
    }

    fn function(mut self, seed: u64) -> String {
        let phases: String = (0..self.random.usize(1..=3))
            .map(|_| self.phase())
            .collect();
        format!(
            "KERNEL void solve{seed}(int n, int m, double *to, const double *from, const double *other, \
             double *line, double *pairs, double *plane, double *across) {{\n\
             for (int k = 1; k < n; k++) {{\n{phases}}}\n}}\n"
        )
    }
}

/// A test program with one function for each seed. Each is also called with a shorter `m`, and with arrays that overlap.
pub fn program(seeds: &[u64], flags: &str) -> String {
    let function = |&seed: &u64| {
        let mut random = Rng::with_seed(seed);
        let layouts = [
            "(K * n + J) * n + @",
            "(K * n + @) * n + J",
            "(@ * n + K) * n + J",
        ];
        let writer = Writer {
            layout: layouts[random.usize(..layouts.len())],
            random,
            filled: Vec::new(),
        };
        writer.function(seed)
    };
    let calls = |seed: &u64| {
        format!(
            "solve{seed}(n, n, a, b, c, w, w + n, p, q), SHOW_ALL;\n\
             solve{seed}(n, n - 2, a, b, c, w, w + n, p, q), SHOW_ALL;\n\
             solve{seed}(n, n, a, b, c, w, w, p, p), SHOW_ALL;\n"
        )
    };
    let functions: String = seeds.iter().map(function).collect();
    let calls: String = seeds.iter().map(calls).collect();
    format!(
        "// Generated planes with work arrays.\n// flags: {flags} -w\n#include \"../check.h\"\n{functions}\
         #define SHOW_ALL SHOW(a, n * n * n), SHOW(w, 3 * n), SHOW(p, n * n), SHOW(q, n * n)\n\
         __attribute__((optnone)) int main(void) {{\nEACH(n, 9, 35) {{\n\
         double *a = doubles(n * n * n), *b = doubles(n * n * n), *c = doubles(n);\n\
         double *w = doubles(3 * n), *p = doubles(n * n), *q = doubles(n * n);\n{calls}}}\n}}\n"
    )
}
