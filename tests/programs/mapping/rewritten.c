// Cells that every round of an outer loop overwrites, so that nothing reads what they held before.
// lifts: refill through_row
#include "../check.h"

KERNEL void refill(int rounds, int n, double *a) {
  for (int r = 0; r < rounds; r++)
    for (int j = 0; j < n; j++)
      a[j] = r;
}

KERNEL void through_row(int rounds, int n, double *row, double *sums) {
  for (int r = 0; r < rounds; r++)
    for (int j = 0; j < n; j++) {
      row[j] = r * 0.5 + j;
      sums[j] += row[j] * row[j];
    }
}

int main(void) {
  EACH(rounds, 0, 1, 11) {
    double *a = doubles(700), *b = doubles(700);
    refill(rounds, opaque(699), a);
    SHOW_REALS(a, 700);
    through_row(rounds, opaque(700), a, b);
    SHOW_REALS(a, 700);
    SHOW_REALS(b, 700);
  }
}
