// Each unknown needs all those after it, and its sum starts with the one that was found last.
#include "driver.h"

static double *a, *b, *x;

KERNEL void substitute(int n, const double *a, const double *b, double *x) {
  for (int i = n - 1; i >= 0; i--) {
    x[i] = b[i];
    for (int j = i + 1; j < n; j++)
      x[i] -= a[i * n + j] * x[j];
    x[i] /= n + a[i * n + i];
  }
}

static void prepare(int elements) {
  int n = sqrt(elements);
  a = reals(n * n);
  b = reals(n);
  x = reals(n);
}

static void compute(int elements) { substitute(sqrt(elements), a, b, x); }
