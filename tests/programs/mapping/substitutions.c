// Each element needs all those before it, at sizes on each side of a block of pivots.
// lifts: by_rows in_a_variable by_columns from_the_end in_a_band
// also runs: threads
#include "../check.h"

KERNEL void by_rows(int n, const double *l, const double *b, double *x) {
  for (int i = 0; i < n; i++) {
    x[i] = b[i];
    for (int j = 0; j < i; j++)
      x[i] -= l[i * n + j] * x[j];
    x[i] /= n + l[i * n + i];
  }
}

KERNEL void in_a_variable(int n, const float *l, const float *b, float *x) {
  for (int i = 0; i < n; i++) {
    float rest = b[i];
    for (int j = 0; j < i; j++)
      rest -= l[i * n + j] * x[j];
    x[i] = rest / n;
  }
}

KERNEL void by_columns(int n, const double *l, double *x) {
  for (int j = 0; j < n; j++) {
    x[j] /= n + l[j * n + j];
    for (int i = j + 1; i < n; i++)
      x[i] -= l[j * n + i] * x[j];
  }
}

KERNEL void from_the_end(int n, const double *u, double *x) {
  for (int i = n - 1; i >= 0; i--) {
    for (int j = n - 1; j > i; j--)
      x[i] -= u[i * n + j] * x[j];
    x[i] /= n + u[i * n + i];
  }
}

// Each sum starts with the latest unknown, so nothing can be added early.
KERNEL void nearest_first(int n, const double *u, double *x) {
  for (int i = n - 1; i >= 0; i--) {
    for (int j = i + 1; j < n; j++)
      x[i] -= u[i * n + j] * x[j];
    x[i] /= n + u[i * n + i];
  }
}

KERNEL void in_a_band(int n, int width, const double *l, double *x) {
  for (int i = width; i < n; i++) {
    for (int j = i - width; j < i; j++)
      x[i] -= l[i * n + j] * x[j];
    x[i] /= n;
  }
}

int main(void) {
  EACH(n, 0, 1, 2, 47, 48, 49, 50, 96, 97, 300) {
    double *matrix = doubles(n * n), *x = doubles(n);
    float *single = floats(n);
    by_rows(n, matrix, doubles(n), x);
    SHOW(x, n);
    in_a_variable(n, floats(n * n), floats(n), single);
    SHOW(single, n);
    by_columns(n, matrix, x = doubles(n));
    SHOW(x, n);
    from_the_end(n, matrix, x = doubles(n));
    SHOW(x, n);
    nearest_first(n, matrix, x = doubles(n));
    SHOW(x, n);
    EACH(width, 1, 60) {
      in_a_band(n, width, matrix, x = doubles(n));
      SHOW(x, n);
    }
    by_rows(n, matrix, x, x);
    SHOW(x, n);
  }
}
