// Three long recurrences, which would leave most lanes of a vector empty.
#include "driver.h"

static double *x, *y;
static volatile int lines = 3;

KERNEL void filter(int count, int n, const double *x, double *y) {
  for (int line = 0; line < count; line++)
    for (int i = 1; i < n; i++)
      y[line * n + i] = 0.5 * y[line * n + i - 1] + x[line * n + i];
}

static void prepare(int elements) {
  x = reals(elements);
  y = reals(elements);
}

static void compute(int elements) { filter(lines, elements / 3, x, y); }
