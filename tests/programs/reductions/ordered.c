// Without a flag a floating-point sum keeps its order, and the remark names the way out.
// declines on cpu: dot
// lifts: column_sums largest
// remark: --gridlift-reorder
#include "../check.h"

KERNEL double dot(int n, const double *x, const double *y) {
  double total = 0;
  for (int i = 0; i < n; i++)
    total += x[i] * y[i];
  return total;
}

KERNEL void column_sums(int n, double *sums, const double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      sums[j] += a[i * n + j];
}

KERNEL double largest(int n, const double *x) {
  double top = 0;
  for (int i = 0; i < n; i++)
    top = fmax(top, fabs(x[i]));
  return top;
}

int main(void) {
  int n = opaque(190);
  double *a = doubles(n * n), *sums = doubles(n);
  column_sums(n, sums, a);
  SHOW(sums, n);
  printf("%a\n", dot(n * n, a, doubles(n * n)));
  a[77] = NAN;
  printf("%a\n", largest(n * n, a));
}
