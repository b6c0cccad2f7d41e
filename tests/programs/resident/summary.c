// A loop that only the cores can share, and that reads one of many arrays, leaves the others on the GPU.
// lifts: advance
// stays: 10
#include "../check.h"

enum { CELLS = 1 << 16, FIELDS = 24, STEPS = 12 };

KERNEL static void advance(double *fields) {
  for (long i = 0; i < FIELDS * CELLS; i++)
    fields[i] = fields[i] * 0.75 + 0.125;
}

/* The total is no plain sum, and its terms are heavy enough for an outer loop. */
KERNEL static double energy(const double *field) {
  double total = 0;
  for (long i = 0; i < CELLS; i++) {
    double x = field[i];
    total = 0.5 * total + x / (3 + x) + (x * x + 1) / (5 - x) + (x * x * x + 2) / (7 + x * x) + 1 / (9 - x);
  }
  return total;
}

int main(void) {
  double *fields = doubles(FIELDS * CELLS);
  for (int step = 0; step < STEPS; step++) {
    advance(fields);
    advance(fields);
    printf("energy %.17g\n", energy(fields));
  }
  SHOW(fields, FIELDS * CELLS);
}
