//! Rows that fill line buffers and then read them. Some keep a buffer in ways that no reader could work out again.

use fastrand::Rng;

/// A reader looks this far to each side.
const REACH: i32 = 2;
const MOST_BUFFERS: usize = 3;
/// This leaves the time loop in the region, with a guard for each step.
const SWAP: &str = "double *old = to; to = (double *)from, from = old;";

/// Where a buffer is declared, and how long it lives.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    InFunction,
    InRow,
    OnHeap,
    OnHeapInRow,
    Static,
}

struct Buffer {
    name: String,
    storage: Storage,
    /// The subscript of the element for a column, with `@` in place of that.
    layout: &'static str,
    /// It lacks this many columns at each end.
    margin: i32,
}

/// The pieces of one function.
#[derive(Default)]
struct Text {
    before: String,
    row: String,
    row_end: String,
    after: String,
}

struct Writer {
    random: Rng,
    buffers: Vec<Buffer>,
    text: Text,
}

impl Buffer {
    fn at(&self, column: &str) -> String {
        format!("{}[{}]", self.name, self.layout.replace('@', column))
    }
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.random.u32(..chances) == 0
    }

    /// The columns for which all buffers so far can be read.
    fn margin(&self) -> i32 {
        self.buffers.last().map_or(0, |last| last.margin) + REACH
    }

    fn term(&mut self) -> String {
        let column = format!("(i + {})", self.random.i32(-REACH..=REACH));
        if !self.buffers.is_empty() && !self.one_in(3) {
            return self.buffers[self.random.usize(..self.buffers.len())].at(&column);
        }
        match self.random.u32(..16) {
            0 => format!("to[j * n + {column}]"),
            1 => "(i - j)".into(),
            2 => "other[j]".into(),
            3..6 => "other[j * n + i]".into(),
            _ => format!("from[(j + {}) * n + {column}]", self.random.i32(-1..=1)),
        }
    }

    fn value(&mut self) -> String {
        let [first, second, third] = [(); 3].map(|()| self.term());
        match self.random.u32(..4) {
            0 => format!("{first} / 3.0"),
            1 => format!("({first} > 0 ? {second} : {third} / 2.0)"),
            _ => format!("({first} + {second}) / 4.0 - {third} / 5.0"),
        }
    }

    fn columns(&mut self, margin: i32) -> String {
        if self.one_in(6) {
            format!("for (int i = n - 1 - {margin}; i >= {margin}; i--)")
        } else {
            format!("for (int i = {margin}; i < n - {margin}; i++)")
        }
    }

    fn declare(&mut self, Buffer { name, storage, .. }: &Buffer) {
        let length = self.pick(&["200", "200", "(2 * n + 2)"]);
        let on_stack = format!("double {name}[{length}];\n");
        let on_heap = format!("double *{name} = malloc({length} * sizeof(double));\n");
        let release = format!("free({name});\n");
        let text = &mut self.text;
        match storage {
            Storage::InFunction => text.before += &on_stack,
            Storage::InRow => text.row += &on_stack,
            Storage::OnHeap => {
                text.before += &on_heap;
                text.after += &release;
            }
            Storage::OnHeapInRow => {
                text.row += &on_heap;
                text.row_end += &release;
            }
            Storage::Static => text.before += &format!("static double {name}[200];\n"),
        }
    }

    fn add_buffer(&mut self) {
        use Storage::*;
        let buffer = Buffer {
            name: format!("line{}", self.buffers.len()),
            storage: self.pick(&[InFunction, InFunction, InRow, OnHeap, OnHeapInRow, Static]),
            layout: self.pick(&["@", "@", "@ + 1", "2 * @ + 1", "n - @"]),
            margin: self.margin(),
        };
        self.declare(&buffer);
        let outlives_row = !matches!(buffer.storage, InRow | OnHeapInRow);
        let columns = self.columns(buffer.margin);
        let element = buffer.at("i");
        // Each condition holds in the first row of the first step, so later ones read what that has left.
        let condition = if outlives_row && self.one_in(4) {
            self.pick(&[
                "if (step == 0)",
                "if (j < 3)",
                "if (i < n - step)",
                "if (i <= n - j)",
            ])
        } else {
            ""
        };
        let value = self.value();
        self.text.row += &format!("{columns} {condition} {element} = {value};\n");
        if self.one_in(10) {
            self.text.row += &format!("{columns} {element} -= other[i];\n");
        }
        if outlives_row && self.one_in(10) {
            let last = buffer.at("(n / 2)");
            self.text.after.insert_str(0, &format!("*to = {last};\n"));
        }
        self.buffers.push(buffer);
    }

    fn add_reader(&mut self) {
        let columns = self.columns(self.margin());
        let condition = self.pick(&["", "", "", "if (other[i] > 0)", "if (i > j)"]);
        let operator = self.pick(&["=", "=", "+="]);
        let value = self.value();
        self.text.row += &format!("{columns} {condition} to[j * n + i] {operator} {value};\n");
    }

    fn function(mut self, seed: u64) -> String {
        for _ in 0..self.random.usize(1..=MOST_BUFFERS) {
            if !self.buffers.is_empty() && self.one_in(8) {
                self.add_reader();
            }
            self.add_buffer();
        }
        self.add_reader();
        let steps = self.pick(&["1", "steps"]);
        let between_steps = self.pick(&["", "opaque(step);", SWAP]);
        let Text {
            before,
            row,
            row_end,
            after,
        } = self.text;
        format!(
            "KERNEL void rows{seed}(int n, int steps, double *to, const double *from, const double *other) {{\n{before}\
             for (int step = 0; step < {steps}; step++) {{\nfor (int j = 1; j < n - 1; j++) {{\n{row}{row_end}}}\n\
             {between_steps}}}\n{after}}}\n"
        )
    }
}

/// A test program with one function for each seed. Each is also called with its output as an input.
pub fn program(seeds: &[u64], flags: &str) -> String {
    let function = |&seed: &u64| {
        let writer = Writer {
            random: Rng::with_seed(seed),
            buffers: Vec::new(),
            text: Text::default(),
        };
        writer.function(seed)
    };
    let calls = |seed: &u64| {
        format!(
            "rows{seed}(n, 6, a, b, c), SHOW(a, n * n);\nrows{seed}(n, 2, c, b, c), SHOW(c, n * n);\n\
             rows{seed}(n, 2, b, b, a), SHOW(b, n * n);\n"
        )
    };
    let functions: String = seeds.iter().map(function).collect();
    let calls: String = seeds.iter().map(calls).collect();
    format!(
        "// Generated rows with line buffers.\n// flags: {flags} -w\n#include \"../check.h\"\n{functions}\
         __attribute__((optnone)) int main(void) {{\nEACH(n, 17, 70) {{\n\
         double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n);\n{calls}}}\n}}\n"
    )
}
