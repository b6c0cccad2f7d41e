// A GPU gives a loop back if too many of its writes meet in one cell, or if it is about to print, and nothing is lost.
// lifts: relax
// falls back: deposit flag
// falls back: convert flag
#include "../check.h"

enum { COUNT = 5000, STEPS = 4 };

KERNEL void relax(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] = x[i] / 3 + 1;
}

KERNEL void deposit(int n, const int *cell, const double *x, double *density) {
  for (int i = 0; i < n; i++)
    density[cell[i]] += x[i];
}

KERNEL void convert(int n, const int *kind, double *x) {
  for (int i = 0; i < n; i++) {
    if (kind[i] == 7)
      printf("%d is %a\n", i, x[i]);
    x[i] *= 1 + kind[i];
  }
}

int main(void) {
  double *x = doubles(COUNT), *density = doubles(COUNT);
  int *spread = indices(COUNT, COUNT), *crowded = indices(COUNT, 3), *rare = indices(COUNT, 2000);
  for (int step = 0; step < STEPS; step++) {
    relax(COUNT, x);
    deposit(COUNT, spread, x, density);
    convert(COUNT, crowded, x);
    deposit(COUNT, crowded, x, density);
    convert(COUNT, rare, x);
  }
  SHOW(x, COUNT), SHOW(density, COUNT);
}
