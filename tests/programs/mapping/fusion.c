// Producers and consumers in one kernel, and arrays that never leave the device.
// lifts: chained summed staged shifted kept
// launches: chained 1
// launches: summed 1
// launches: shifted 2
// moves: summed 40000
// moves: staged 80000
#include "../check.h"

KERNEL void chained(int n, const double *x, double *y, double *z) {
  for (int i = 0; i < n; i++)
    y[i] = x[i] * 3 + 1;
  for (int i = 0; i < n; i++)
    z[i] = y[i] * y[i] - x[i];
}

// The temporary lives in registers.
KERNEL void summed(int n, const float *x, float *z) {
  float *t = malloc(n * sizeof *t);
  for (int i = 0; i < n; i++)
    t[i] = x[i] / 3;
  for (int i = 0; i < n; i++)
    z[i] = t[i] * t[i] + i;
  free(t);
}

// The temporary lives on the device.
KERNEL void staged(int n, const double *x, double *z) {
  double *t = malloc(n * sizeof *t);
  for (int i = 0; i < n; i++)
    t[i] = x[i] / 3;
  for (int i = 0; i < n; i++)
    z[i] = t[i] - t[n - 1 - i];
  free(t);
}

KERNEL void shifted(int n, const double *x, double *y, double *z) {
  for (int i = 0; i < n; i++)
    y[i] = x[i] * 3 + 1;
  for (int i = 0; i < n; i++)
    z[i] = y[i] - y[i + 1];
}

// The function reads its temporary afterwards.
KERNEL double kept(int n, const double *x, double *z) {
  double *t = malloc(n * sizeof *t);
  for (int i = 0; i < n; i++)
    t[i] = x[i] / 3;
  for (int i = 0; i < n; i++)
    z[i] = t[i] * t[i];
  double middle = t[opaque(n / 2)];
  free(t);
  return middle;
}

int main(void) {
  int n = opaque(5000);
  double *x = doubles(n), *y = doubles(n + 1), *z = doubles(n);
  float *w = floats(n);
  chained(n, x, y, z), SHOW(y, n), SHOW(z, n);
  summed(n, floats(n), w), SHOW(w, n);
  staged(n, x, z), SHOW(z, n);
  shifted(n, x, y, z), SHOW(y, n), SHOW(z, n);
  printf("%a\n", kept(n, x, z)), SHOW(z, n);
}
