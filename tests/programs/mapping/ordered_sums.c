// Sums that must keep their order, between parallel loops. On a GPU they are added in parallel chunks, or by one thread to which the others bring the terms.
// lifts: line plane stored chained
// mapped as: in parallel chunks in line plane
// mapped as: with the terms from in stored
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define NEST __attribute__((noinline))

NEST float line(int n, int steps, float *restrict x, const float *restrict y) {
  float sum = 1;
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      x[i] = x[i] / (2 + fabsf(sum)) + y[i] / (1 + t) + y[n - 1 - i] / 3;
    for (int i = 0; i < n; i++)
      sum += x[i] * y[i];
  }
  return sum;
}

NEST double plane(int n, int m, int steps, double *restrict x, const double *restrict weights) {
  double sum = 0, squares = 0;
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        x[i * m + j] = x[i * m + j] / (2 + squares) + sum / (1 + squares) - weights[j] / (1 + i);
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        if (x[i * m + j] > -0.01) {
          sum -= x[i * m + j] * weights[i];
          squares += x[i * m + j] * x[i * m + j];
        }
  }
  return sum + squares;
}

// Each row of the second nest overwrites half of the one before.
NEST double stored(int n, int m, int steps, double *restrict x, double *restrict y) {
  double sum = 0;
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        y[i * m + j] = y[i * m + j] / 3 + 1 / (1 + fabs(sum)) + x[j] / (1 + i);
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        x[i * (m / 2) + j] = x[i * (m / 2) + j] / 2 + y[i * m + j];
        sum = sum / 2 + x[i * (m / 2) + j];
      }
  }
  return sum;
}

// Here each term needs the one before, so no other thread can help.
NEST double chained(int n, int steps, double *restrict x, double *restrict y) {
  double sum = 0;
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      y[i] = y[i] / 3 + 1 / (1 + fabs(sum)) + x[n - 1 - i] / 7;
    for (int i = 2; i < n; i++) {
      x[i] = x[i - 2] / 2 + y[i];
      sum += x[i];
    }
  }
  return sum;
}

int main(void) {
  enum { MOST = 3000 };
  static double x[MOST], y[MOST];
  static float u[MOST], v[MOST];
  static volatile int sizes[][2] = {{1, 1}, {3, 0}, {1, 224}, {9, 25}, {5, 449}, {61, 37}};
  for (int size = 0; size < 6; size++) {
    int n = sizes[size][0], m = sizes[size][1];
    for (int i = 0; i < MOST; i++) {
      u[i] = x[i] = rand() % 1000 / 777.0 - 0.5;
      v[i] = y[i] = rand() % 1000 / 333.0 - 1.5;
    }
    printf("%a\n", line(n * m, 3, u, v));
    printf("%a\n", plane(n, m, 3, x, y));
    printf("%a\n", stored(n, m, 3, x, y));
    printf("%a\n", chained(n * m, 3, x, y));
  }
}
