//! Loops that write through indices which collide, and whose order therefore shows in the result.

use fastrand::Rng;

/// One choice in this many may make a loop that no GPU can take.
const RARELY: u32 = 16;

const ELEMENTS: [&str; 4] = ["double", "float", "unsigned", "unsigned short"];

struct Writer {
    random: Rng,
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// `corner` is a number below 4.
    fn cell(&mut self, corner: &str) -> String {
        let array = self.pick(&["to", "to", "also"]);
        let index = self.pick(&[
            "first[4 * i + @]",
            "first[4 * i + @]",
            "second[i]",
            "second[first[4 * i + @]]",
            "2 * second[i] + 1",
            "i",
        ]);
        format!("{array}[{}]", index.replace('@', corner))
    }

    fn term(&mut self, corner: &str) -> String {
        let usual = [
            "from[i]",
            "from[first[4 * i + @]]",
            "scale",
            "(from[i] * from[second[i]])",
            "(i + @)",
        ];
        let term = if self.random.u32(..RARELY * 4) == 0 {
            "to[i]"
        } else {
            self.pick(&usual)
        };
        term.replace('@', corner)
    }

    fn write(&mut self, corner: &str) -> String {
        let forms = [
            "CELL += ONE / 3;",
            "CELL += ONE * TWO;",
            "CELL -= ONE;",
            "CELL = ONE;",
            "CELL = CELL / 2 + ONE;",
            "CELL = ONE - CELL / (3 + scale);",
            "CELL = from[i] > 9 ? CELL / 3 : CELL + TWO;",
            "CELL = CELL < ONE ? ONE : CELL;",
            "{ __auto_type old = CELL; CELL = old + ONE; own[i] = TWO; }",
        ];
        let form = match self.random.u32(..RARELY * 2) {
            0 => "{ own[i] = CELL; CELL += ONE; }",
            1 => "{ __auto_type old = CELL; to[second[i]] += 1; CELL = old + ONE; }",
            _ => self.pick(&forms),
        };
        let condition = self.pick(&[
            "",
            "",
            "",
            "if (from[i] > 7) ",
            "if (i % 3) ",
            "if (width > 2) ",
        ]);
        let text = form.replace("CELL", &self.cell(corner));
        let text = text
            .replace("ONE", &self.term(corner))
            .replace("TWO", &self.term(corner));
        format!("{condition}{text}\n")
    }

    fn statement(&mut self) -> String {
        match self.random.u32(..10) {
            0 | 1 => format!(
                "for (int j = 0; j < 4; j++) {{\n{}{}}}\n",
                self.write("j"),
                self.write("(3 - j)")
            ),
            2 => format!("for (int j = 0; j < width; j++) {}", self.write("j")),
            3 => "if (second[i] < width - 3) printf(\"met %d\\n\", i);\n".to_owned(),
            _ => {
                let corner = self.pick(&["0", "1", "3"]);
                self.write(corner)
            }
        }
    }

    fn function(mut self, seed: u64) -> String {
        let body: String = (0..self.random.usize(1..=4))
            .map(|_| self.statement())
            .collect();
        let header = self.pick(&[
            "int i = 0; i < n; i++",
            "int i = n - 1; i >= 0; i--",
            "int i = 1; i < n; i += 2",
        ]);
        let element = element_of(seed);
        format!(
            "KERNEL void scatter{seed}(int n, int width, {element} scale, const int *first, const int *second, \
             const {element} *from, {element} *to, {element} *also, {element} *own) {{\n\
             for ({header}) {{\n{body}}}\n}}\n"
        )
    }
}

fn element_of(seed: u64) -> &'static str {
    ELEMENTS[seed as usize % ELEMENTS.len()]
}

/// A test program with one function for each seed. The indices range from hardly any collisions to nothing else.
pub fn program(seeds: &[u64], flags: &str) -> String {
    let function = |&seed: &u64| {
        Writer {
            random: Rng::with_seed(seed),
        }
        .function(seed)
    };
    let calls = |&seed: &u64| {
        let element = element_of(seed);
        format!(
            "{{\n{element} *from = fenced(n * sizeof *from), *to = fenced(2 * n * sizeof *to);\n\
             {element} *also = fenced(2 * n * sizeof *also), *own = fenced(n * sizeof *own);\n\
             for (int i = 0; i < n; i++) from[i] = next_random() % 1700 / 97.0, to[i] = also[2 * i] = i % 5;\n\
             EACH(width, 0, 3, 4) scatter{seed}(n, width, 2, first, second, from, to, also, own), SHOW_ALL;\n\
             scatter{seed}(n, 2, 2, first, second, from, to, to, own), SHOW_ALL;\n}}\n"
        )
    };
    let functions: String = seeds.iter().map(function).collect();
    let calls: String = seeds.iter().map(calls).collect();
    format!(
        "// Generated writes through indices.\n// flags: {flags} -w\n#include \"../check.h\"\n\
         KERNEL void halve(int n, int *cells) {{\nfor (int i = 0; i < n; i++) cells[i] /= 2;\n}}\n{functions}\
         #define SHOW_ALL SHOW(to, 2 * n), SHOW(also, 2 * n), SHOW(own, n)\n\
         __attribute__((optnone)) int main(void) {{\nint n = opaque(700);\nEACH(cells, 700, 40, 1) {{\n\
         int *first = indices(4 * n, cells), *second = indices(n, cells);\n{calls}halve(n, second);\n}}\n}}\n"
    )
}
