// One inner loop reads half of a symmetric matrix for two purposes: a sum, and an update.
// lifts: times_matrix
// mapped as: contraction in times_matrix
// also runs: threads
#include "../check.h"

KERNEL void times_matrix(int n, int m, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double own = b[i * m + j], sum = 0;
      for (int k = 0; k < i; k++) {
        c[k * m + j] += own * a[i * n + k];
        sum += b[k * m + j] * a[i * n + k];
      }
      c[i * m + j] = 0.5 * c[i * m + j] + own * a[i * n + i] + sum;
    }
}

// Here the sum reads what the update writes.
KERNEL void sum_of_updated(int n, int m, const double *a, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < i; k++) {
        sum += c[k * m + j] * a[i * n + k];
        c[k * m + j] += a[i * n + k] * a[j];
      }
      c[i * m + j] = sum / n;
    }
}

// Here the update uses the sum so far.
KERNEL void update_by_sum(int n, int m, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < i; k++) {
        sum += b[k * m + j] * a[i * n + k];
        c[k * m + j] += sum * a[i * n + k];
      }
      c[i * m + j] = sum;
    }
}

int main(void) {
  int m = opaque(70);
  EACH(n, 0, 1, 2, 47, 49, 130) {
    double *a = doubles(n * n + m), *b = doubles(n * m), *c = doubles(n * m);
    times_matrix(n, m, a, b, c);
    SHOW(c, n * m);
    sum_of_updated(n, m, a, c);
    SHOW(c, n * m);
    update_by_sum(n, m, a, b, c);
    SHOW(c, n * m);
    times_matrix(n, m, a, b, b);
    SHOW_REALS(b, n * m);
  }
}
