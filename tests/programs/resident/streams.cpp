// Output to C++ streams of files, and text made in a variable, keep the data on the device.
// A stream that writes to memory, or calls the program, sees current data.
// lifts: advance
// stays: 4
// comes home: call
#include "../check.h"
#include <fstream>
#include <iomanip>
#include <iostream>

enum { CELLS = 20000 };

KERNEL void advance(int cells, double *cell) {
  for (int i = 0; i < cells; i++)
    cell[i] = cell[i] * 0.75 + i % 7;
}

struct Peeking : std::streambuf {
  double *field;
  int_type overflow(int_type letter) override {
    field[letter] += field[CELLS - letter];
    return letter;
  }
};

struct InPlace : std::streambuf {
  InPlace(double *field) { setp(reinterpret_cast<char *>(field + 100), reinterpret_cast<char *>(field + 101) - 2); }
};

struct Commas : std::numpunct<char> {
  double *field;
  char do_decimal_point() const override { return (field[9] += field[11]) > 0 ? ',' : '.'; }
};

KERNEL void run(std::ostream &out, double *field, int steps) {
  char label[40];
  for (int step = 0; step < steps; step++) {
    advance(CELLS, field);
    sprintf(label, "step %d", step);
    strcat(label, ": ");
    out << label << std::setprecision(17) << field[step] << ' ' << step << "\n" << std::flush;
  }
}

__attribute__((optnone)) int main() {
  double *field = doubles(CELLS);
  std::ofstream file("/dev/null");
  run(std::cout, field, 60);
  run(file, field, 60);

  Peeking peeking;
  peeking.field = field;
  std::ostream calling(&peeking);
  run(calling, field, 3);
  file.tie(&calling);
  run(file, field, 3);

  InPlace in_place(field);
  std::ostream to_memory(&in_place);
  run(to_memory, field, 3);

  Commas *commas = new Commas;
  commas->field = field;
  std::cout.imbue(std::locale(std::locale::classic(), commas));
  run(std::cout, field, 3);
  SHOW(field, CELLS);
}
