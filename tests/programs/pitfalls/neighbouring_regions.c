// A region whose size is a result of an earlier one. It must not reach into the earlier one for that result's operands.
// lifts: pivot
#include "../check.h"

KERNEL void pivot(size_t n, size_t first, const double *weights, double *a) {
  size_t best = 0;
  double most = weights[0];
  for (size_t i = 1; i < n; i++)
    if (fabs(weights[i]) > most)
      most = fabs(weights[i]), best = i;
  size_t end = best + first;
  printf("%zu\n", end);
  for (size_t k = 0; k < end; k++)
    a[k] = a[k] * 2 + k;
}

KERNEL void scaled(int n, const int *counts, double *a, double *b) {
  int total = 0;
  for (int i = 0; i < n; i++)
    total += counts[i];
  int end = total % 2 + (total & 255);
  for (int i = 0; i < n; i++)
    b[i] = i + end;
  printf("%d\n", end);
  for (int k = 0; k < end; k++)
    a[k] = a[k] * 2 + k;
}

int main(void) {
  EACH(n, 1, 2, 7, 300) {
    double *a = doubles(n + 300), *b = doubles(n);
    pivot(n, opaque(3), doubles(n), a);
    scaled(n, indices(n, 100), a, b);
    SHOW(a, n + 300), SHOW(b, n);
  }
}
