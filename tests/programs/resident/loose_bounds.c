// The box around `field[at]` and `field[at / 2]` ends far beyond the array, in the C library's own data.
// Those pages must stay usable under stress.
// stays: 1
#include "../check.h"

enum { SIDE = 96, CELLS = SIDE * SIDE, STEPS = 8 };

KERNEL void blend(int n, double *to, const double *from, double x) {
  for (int i = 0; i < n; i++)
    to[i] = to[i] / 2 + from[i] / 3 + x / 9;
}

KERNEL double gauge(const double *field, int at) { return field[at] - field[at / 2]; }

KERNEL double advance(int n, int steps, double *field, double *slope) {
  double x = 0.25;
  for (int step = 0; step < steps; step++) {
    blend(n, field, slope, x);
    for (int row = 2; row < n / SIDE; row++)
      for (int i = row * SIDE; i < row * SIDE + 1 + step; i++)
        slope[i] = gauge(field, i) / 4;
    printf("%a\n", slope[2 * SIDE]);
  }
  return x;
}

int main(void) {
  double *field = doubles(CELLS), *slope = doubles(CELLS);
  printf("%a\n", advance(opaque(CELLS), opaque(STEPS), field, slope));
  SHOW(field, CELLS);
  SHOW(slope, CELLS);
}
