// Factorisations and triangular solves, at sizes on each side of a block of pivots.
// lifts: by_pivots by_rows from_the_end cholesky_by_columns solve_many cholesky_in_place
// mapped as: contraction in by_pivots by_rows from_the_end cholesky_by_columns solve_many cholesky_in_place
// mapped as: short runs in by_pivots from_the_end cholesky_in_place
#include "../check.h"

KERNEL void by_pivots(int n, int lda, double *a) {
  for (int k = 0; k < n; k++) {
    for (int i = k + 1; i < n; i++)
      a[i + k * lda] /= a[k + k * lda];
    for (int j = k + 1; j < n; j++)
      for (int i = k + 1; i < n; i++)
        a[i + j * lda] -= a[i + k * lda] * a[k + j * lda];
  }
}

KERNEL void by_rows(int n, double a[n][n]) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      double rest = a[i][j];
      for (int k = 0; k < j; k++)
        rest -= a[i][k] * a[k][j];
      a[i][j] = rest / a[j][j];
    }
    for (int j = i; j < n; j++)
      for (int k = 0; k < i; k++)
        a[i][j] -= a[i][k] * a[k][j];
  }
}

KERNEL void from_the_end(long n, float *a) {
  for (long k = n - 1; k > 0; k--)
    for (long i = 0; i < k; i++) {
      a[i * n + k] /= a[k * n + k];
      for (long j = 0; j < k; j++)
        a[i * n + j] -= a[i * n + k] * a[k * n + j];
    }
}

KERNEL void cholesky_by_columns(int n, const double *a, double *l, double *diagonal) {
  for (int j = 0; j < n; j++) {
    double square = a[j * n + j];
    for (int k = 0; k < j; k++)
      square -= l[j * n + k] * l[j * n + k];
    diagonal[j] = sqrt(square);
    for (int i = j + 1; i < n; i++) {
      double rest = a[i * n + j];
      for (int k = 0; k < j; k++)
        rest -= l[i * n + k] * l[j * n + k];
      l[i * n + j] = rest / diagonal[j];
    }
  }
}

KERNEL void cholesky_in_place(int n, double a[n][n]) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      for (int k = 0; k < j; k++)
        a[i][j] -= a[i][k] * a[j][k];
      a[i][j] /= a[j][j];
    }
    for (int k = 0; k < i; k++)
      a[i][i] -= a[i][k] * a[i][k];
    a[i][i] = sqrt(a[i][i]);
  }
}

KERNEL void solve_many(int n, int m, const double *l, double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      for (int k = 0; k < i; k++)
        b[i * m + j] -= l[i * n + k] * b[k * m + j];
      b[i * m + j] /= l[i * n + i];
    }
}

SUPPORT double *dominant(int n, int pitch) {
  double *a = doubles(n * pitch);
  for (int i = 0; i < n; i++)
    a[i * pitch + i] += 2 * n;
  return a;
}

int main(void) {
  EACH(n, 0, 1, 2, 47, 48, 49, 50, 96, 97, 200) {
    double *a = dominant(n, n + 3), *l = doubles(n * n), *diagonal = doubles(n), *b = doubles(n * 70);
    by_pivots(n, n + 3, a);
    SHOW(a, n * (n + 3));
    by_rows(n, (void *)(a = dominant(n, n)));
    SHOW(a, n * n);
    cholesky_by_columns(n, a = dominant(n, n), l, diagonal);
    SHOW(l, n * n), SHOW(diagonal, n);
    cholesky_in_place(n, (void *)a);
    SHOW(a, n * n);
    solve_many(n, opaque(70), a, b);
    SHOW(b, n * 70);
    float *f = floats(n * n);
    for (int i = 0; i < opaque(n); i++)
      f[i * n + i] += 2 * n;
    from_the_end(n, f);
    SHOW(f, n * n);
  }
}
