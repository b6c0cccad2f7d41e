// Dependences that other parallelisers have missed.
#include "../check.h"

KERNEL void two_stores(int n, double *a, const double *b) {
  for (int i = 0; i < n - 1; i++) {
    a[i + 1] = b[i];
    a[i] = a[i] + 2 * b[i];
  }
}

KERNEL void by_own_maximum(int n, double *a) {
  double top = 0.001;
  for (int i = 0; i < n; i++)
    if (a[i] > top)
      top = a[i];
  for (int i = 0; i < n; i++)
    a[i] /= top;
}

KERNEL void read_behind(int n, double *c, double *d, const double *a) {
  for (int i = 0; i < n; i++)
    c[i] = a[i] * 2;
  for (int i = 1; i < n; i++)
    d[i] = c[i - 1] + c[n - i];
}

KERNEL void not_a_reduction(int n, double *a, const double *x) {
  for (int i = 0; i < n; i++) {
    double g = a[i];
    if (x[i] > 0)
      g = g * x[i];
    a[i] = g;
  }
}

KERNEL void symmetric_product(int n, double c[n][n], double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double below = 0;
      for (int k = 0; k < i; k++) {
        c[k][j] += b[i][j] * a[i][k];
        below += b[k][j] * a[i][k];
      }
      c[i][j] = 0.9 * c[i][j] + b[i][j] * a[i][i] + below;
    }
}

int main(void) {
  EACH(side, 1, 7, 75) {
    int n = side * side;
    double *a = doubles(n), *b = doubles(n), *c = doubles(n), *d = doubles(n);
    two_stores(n, a, b);
    by_own_maximum(n, a);
    read_behind(n, c, d, a);
    not_a_reduction(n, d, b);
    symmetric_product(side, (void *)c, (void *)a, (void *)d);
    SHOW(a, n);
    SHOW(c, n);
    SHOW(d, n);
  }
}
