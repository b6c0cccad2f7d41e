// Each iteration has blocks of its own somewhere on the heap. The first calls have too many to evaluate one by one.
// shares: ragged spans checked_rows
// is refused: spans overlapping_spans checked_rows
// is interrupted: checked_rows
// own flags: --gridlift-targets=cpu
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <vector>

#define LOOP extern "C" __attribute__((noinline))

constexpr int MANY = 40000, FEW = 300, WIDTH = 6;

struct Column {
  std::vector<double> input, output;
};

struct Span {
  double *input, *output, *output_end;
};

// Integers of 128 bits keep the scheduler away.
static double relax(int length, const double *input, double *output) {
  double level = 0;
  unsigned __int128 noise = 1;
  for (int k = 0; k < length; k++) {
    noise = noise * noise + static_cast<uint64_t>(input[k]) + 12345;
    level = level / 3 + std::sqrt(input[k] + output[k]) + static_cast<int>(noise >> 126);
    output[k] = level;
  }
  return level;
}

LOOP double ragged(std::vector<Column> &columns) {
  double total = 0;
  for (Column &column : columns)
    total = total / 2 + relax(column.input.size(), column.input.data(), column.output.data());
  return total;
}

LOOP double spans(int count, const Span *all) {
  double total = 0;
  for (int i = 0; i < count; i++)
    total = total / 2 + relax(all[i].output_end - all[i].output, all[i].input, all[i].output);
  return total;
}

LOOP double overlapping_spans(int count, const Span *all) {
  double total = 0;
  for (int i = 0; i < count; i++)
    total = total / 4 + relax(all[i].output_end - all[i].output, all[i].input, all[i].output);
  return total;
}

LOOP void checked_rows(int count, double *const *inputs, double *const *outputs) {
  for (int i = 0; i < count; i++)
    if (relax(WIDTH, inputs[i], outputs[i]) > 100)
      std::printf("row %d is large\n", i);
}

static void show(const std::vector<Column> &columns, double total) {
  uint64_t hash = 0;
  for (const Column &column : columns)
    for (double value : column.output) {
      uint64_t bits;
      std::memcpy(&bits, &value, sizeof bits);
      hash = hash * 31 + bits;
    }
  std::printf("%llx %a\n", static_cast<unsigned long long>(hash), total);
}

__attribute__((optnone)) int main() {
  std::vector<Column> columns(MANY);
  std::vector<Span> all(MANY);
  std::vector<double *> inputs(MANY), outputs(MANY);
  for (int i = 0; i < MANY; i++) {
    Column &column = columns[i];
    column.input.resize(WIDTH + i % 9);
    column.input[1] = i % 23;
    column.output = column.input;
    inputs[i] = column.input.data();
    outputs[i] = column.output.data();
    all[i] = {inputs[i], outputs[i], outputs[i] + i % WIDTH};
  }
  show(columns, ragged(columns));
  show(columns, spans(MANY, all.data()));
  checked_rows(MANY, inputs.data(), outputs.data());
  inputs[25000][WIDTH - 1] = 1e9;
  checked_rows(MANY, inputs.data(), outputs.data());

  // Each change leaves the extremes of the tables alone, so only their entries can tell that a call no longer passes.
  spans(FEW, all.data());
  overlapping_spans(FEW, all.data());
  checked_rows(FEW, inputs.data(), outputs.data());
  const Span kept = all[155];
  all[155].input = outputs[149];
  show(columns, spans(FEW, all.data()));
  all[155] = {kept.input, outputs[149] + 4, outputs[149] + 6};
  show(columns, overlapping_spans(FEW, all.data()));
  inputs[100] = outputs[99];
  checked_rows(FEW, inputs.data(), outputs.data());
  show(columns, 0);
}
