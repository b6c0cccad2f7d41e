// Rows are summed in vectors if they are long, and in lanes if they are short. The reals are small integers, so any order is exact.
// flags: -ffast-math
// lifts: totals blocks holds_seven greatest smaller_before correlate multiply residuals
#include "../check.h"

KERNEL void totals(int rows, int n, const int *a, int *sums) {
  for (int i = 0; i < rows; i++) {
    int sum = 0;
    for (int j = 0; j < n; j++)
      sum += a[i * n + j];
    sums[i] = sum;
  }
}

/* Each sum runs over two rows. */
KERNEL void blocks(int count, int height, int n, const int *a, int *sums) {
  for (int block = 0; block < count; block++) {
    int sum = 0;
    for (int i = 0; i < height; i++)
      for (int j = 0; j < n; j++)
        sum += a[(block * height + i) * n + j];
    sums[block] = sum;
  }
}

KERNEL void holds_seven(int rows, int n, const int *a, int *flags) {
  for (int i = 0; i < rows; i++) {
    int flag = 0;
    for (int j = 0; j < n; j++)
      if (a[i * n + j] == 7)
        flag = 1;
    flags[i] = flag;
  }
}

KERNEL void greatest(int rows, int n, const int *a, int *found) {
  for (int i = 0; i < rows; i++) {
    int best = -5000;
    for (int j = 0; j < n; j++)
      if (a[i * n + j] > best)
        best = a[i * n + j];
    found[i] = best;
  }
}

KERNEL void smaller_before(int n, const int *a, int *counts) {
  for (int i = 0; i < n; i++) {
    int count = 0;
    for (int j = 0; j < i; j++)
      count += a[j] < a[i];
    counts[i] = count;
  }
}

KERNEL void correlate(int n, const double *x, double *y) {
  for (int lag = 0; lag < n; lag++) {
    double sum = 0;
    for (int j = 0; j < n - lag; j++)
      sum += x[j] * x[j + lag];
    y[lag] = sum;
  }
}

KERNEL void multiply(int rows, int n, const double *a, const double *x, double *y) {
  for (int i = 0; i < rows; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      sum += a[i * n + j] * x[j];
    y[i] = sum;
  }
}

KERNEL void residuals(int rows, int n, const double *a, double *y) {
  for (int i = 0; i < rows; i++) {
    double rest = y[i];
    for (int j = 0; j < n; j++)
      rest -= a[i * n + j];
    y[i] = rest;
  }
}

SUPPORT double *whole_numbers(int count) {
  double *numbers = doubles(count);
  for (int i = 0; i < count; i++)
    numbers[i] = 1 + next_random() % 100;
  return numbers;
}

__attribute__((optnone)) int main(void) {
  EACH(rows, 1, 3, 70) {
    EACH(n, 1, 15, 16, 37, 600) {
      int *a = ints(rows * n), *of_rows = ints(rows), *counts = ints(n);
      totals(rows, n, a, of_rows), SHOW(of_rows, rows);
      blocks(rows / 2, 2, n, a, of_rows), SHOW(of_rows, rows);
      holds_seven(rows, n, a, of_rows), SHOW(of_rows, rows);
      greatest(rows, n, a, of_rows), SHOW(of_rows, rows);
      smaller_before(n, a, counts), SHOW(counts, n);
      double *matrix = whole_numbers(rows * n), *x = whole_numbers(n), *y = doubles(rows), *lags = doubles(n);
      correlate(n, x, lags), SHOW(lags, n);
      multiply(rows, n, matrix, x, y), SHOW(y, rows);
      residuals(rows, n, matrix, y), SHOW(y, rows);
    }
  }
}
