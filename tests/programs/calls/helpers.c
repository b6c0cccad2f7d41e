// Callees, inlined or not, with results through pointers.
// lifts: with_outputs with_large_callee
#include "../check.h"

static void split(double value, double *whole, double *rest) {
  *whole = trunc(value * 10);
  *rest = value * 10 - *whole;
}

__attribute__((noinline)) static double series(double x, int terms) {
  double sum = 0, term = 1;
  for (int k = 1; k <= terms; k++) {
    sum += term;
    term *= x / k;
  }
  return sum;
}

KERNEL void with_outputs(int n, double *a, double *b) {
  for (int i = 0; i < n; i++) {
    double rest;
    split(a[i], &b[i], &rest);
    a[i] = rest;
  }
}

KERNEL void with_large_callee(int n, int terms, double *a) {
  for (int i = 0; i < n; i++)
    a[i] = series(a[i], terms);
}

int main(void) {
  int n = opaque(2222);
  double *a = doubles(n), *b = doubles(n);
  with_outputs(n, a, b);
  with_large_callee(n, opaque(12), a);
  SHOW(a, n);
  SHOW(b, n);
}
