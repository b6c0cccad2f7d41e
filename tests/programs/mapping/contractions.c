// Contractions that do not look like one at first.
// lifts: upper_triangle triangular_factor triangular_in_place two_sums two_sums_in_place small_filter min_plus
// mapped as: contraction in upper_triangle triangular_factor triangular_in_place two_sums min_plus
// mapped as: contraction in two_sums_in_place small_filter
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

KERNEL void two_sums_in_place(int n, int p, int q, float a[n][p][q], float b[p][q][n], float c[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        for (int l = 0; l < q; l++)
          c[i][j] += a[i][k][l] * b[k][l][j];
}

// The optimiser unrolls the loops over the filter.
KERNEL void small_filter(int out, int in, int n, int m, float image[in][n + 2][m + 2], float filter[out][in][3][3],
                         float result[out][n][m]) {
  for (int o = 0; o < out; o++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < m; x++) {
        float sum = 0;
        for (int c = 0; c < in; c++)
          for (int v = 0; v < 3; v++)
            for (int u = 0; u < 3; u++)
              sum += image[c][y + v][x + u] * filter[o][c][v][u];
        result[o][y][x] = sum;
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
    two_sums_in_place(n, opaque(7), m, (void *)floats(n * 7 * m), (void *)floats(n * 7 * m), (void *)square);
    SHOW(square, n * n);
    float *result = floats(n * 5 * 27);
    small_filter(n, m, opaque(5), opaque(27), (void *)floats(m * 7 * 29), (void *)floats(n * m * 9), (void *)result);
    SHOW(result, n * 5 * 27);
    int *best = ints(n * n);
    min_plus(n, ints(n * n), ints(n * n), best);
    SHOW(best, n * n);
  }
}
