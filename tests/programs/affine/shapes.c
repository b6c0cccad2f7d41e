// Domains that are not boxes, and nests that are not perfect.
// lifts: triangle banded skip_diagonal imperfect forward_substitution contraction
#include "../check.h"

KERNEL void triangle(int n, double *a, const double *x) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      a[i * n + j] += x[i] * x[j];
}

KERNEL void banded(int n, int band, double *y, const double *a, const double *x) {
  for (int i = 0; i < n; i++) {
    int first = i - band > 0 ? i - band : 0, end = i + band + 1 < n ? i + band + 1 : n;
    for (int j = first; j < end; j++)
      y[i] += a[i * n + j] * x[j];
  }
}

KERNEL void skip_diagonal(int n, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      if (i == j)
        continue;
      a[i * n + j] *= i + j < n ? 0.5 : -0.25;
    }
}

KERNEL void imperfect(int n, double *a, double *mean) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      sum += a[i * n + j];
    mean[i] = sum / n;
    for (int j = 0; j < n; j++)
      a[i * n + j] -= mean[i];
  }
}

KERNEL void forward_substitution(int n, int sides, const double *l, double *b) {
  for (int i = 0; i < n; i++)
    for (int s = 0; s < sides; s++) {
      for (int k = 0; k < i; k++)
        b[i * sides + s] -= l[i * n + k] * b[k * sides + s];
      b[i * sides + s] /= 4 + l[i * n + i];
    }
}

KERNEL void contraction(int n, int m, double out[n][m][n], double t[n][n][m], double u[n][n]) {
  for (int a = 0; a < n; a++)
    for (int b = 0; b < m; b++)
      for (int c = 0; c < n; c++)
        for (int k = 0; k < n; k++)
          out[a][b][c] += t[a][k][b] * u[c][k];
}

int main(void) {
  EACH(n, 0, 1, 2, 17, 64, 70) {
    double *a = doubles(n * n), *x = doubles(n), *y = doubles(n), *b = doubles(n * 45), *out = doubles(n * n * 5);
    triangle(n, a, x);
    banded(n, opaque(5), y, a, x);
    skip_diagonal(n, a);
    imperfect(n, a, x);
    forward_substitution(n, opaque(45), a, b);
    if (n > 0)
      contraction(n, opaque(5), (void *)out, (void *)doubles(n * n * 5), (void *)a);
    SHOW(a, n * n);
    SHOW(x, n);
    SHOW(y, n);
    SHOW(b, n * 45);
    SHOW(out, n * n * 5);
  }
}
