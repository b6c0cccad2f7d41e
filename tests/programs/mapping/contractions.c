// Contractions that do not look like one at first.
// lifts: upper_triangle triangular_factor triangular_in_place two_sums min_plus
// mapped as: contraction in upper_triangle triangular_factor triangular_in_place two_sums min_plus
#include "../check.h"

KERNEL void upper_triangle(int n, int m, const float *a, float *c) {
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < m; k++)
        sum += a[i * m + k] * a[j * m + k];
      c[i * n + j] = sum;
    }
}

KERNEL void triangular_factor(int n, int m, const float *lower, const float *b, float *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      float sum = 0;
      for (int k = 0; k <= i; k++)
        sum += lower[i * n + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
}

KERNEL void triangular_in_place(int n, int m, float alpha, float a[n][n], float b[n][m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      for (int k = i + 1; k < n; k++)
        b[i][j] += a[k][i] * b[k][j];
      b[i][j] *= alpha;
    }
}

KERNEL void two_sums(int n, int p, int q, const float *a, const float *b, float *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = 1;
      for (int k = 0; k < p; k++)
        for (int l = 0; l < q; l++)
          sum += a[(i * p + k) * q + l] * b[(l * p + k) * n + j];
      c[i * n + j] = sum;
    }
}

KERNEL void min_plus(int n, const int *a, const int *b, int *c) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++)
        if (a[i * n + k] + b[k * n + j] < c[i * n + j])
          c[i * n + j] = a[i * n + k] + b[k * n + j];
}

int main(void) {
  EACH(n, 1, 48, 49, 130)
  EACH(m, 0, 5, 67) {
    float *square = floats(n * n), *b = floats(n * m), *c = floats(n * m);
    upper_triangle(n, m, b, square);
    SHOW(square, n * n);
    triangular_factor(n, m, square, b, c);
    SHOW(c, n * m);
    triangular_in_place(n, m, 0.5f * m, (void *)square, (void *)b);
    SHOW(b, n * m);
    two_sums(n, opaque(7), m, floats(n * 7 * m), floats(n * 7 * m), square);
    SHOW(square, n * n);
    int *best = ints(n * n);
    min_plus(n, ints(n * n), ints(n * n), best);
    SHOW(best, n * n);
  }
}
