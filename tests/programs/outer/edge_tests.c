// An inner loop that tests for single iterations runs the others in a copy, wherever those iterations lie.
// shares: ends picked downwards in_turn
#include "../check.h"

int tracing;
#define TRACE(i) (void)(tracing && printf("%d\n", i))

KERNEL void ends(int rows, int n, int wraps, const double *x, double *y) {
  for (int i = 0; i < rows; i++) {
    TRACE(i);
    const double *row = x + i * (n + 2);
    for (int k = 1; k <= n; k++)
      y[i * n + k - 1] = row[wraps && k == 1 ? n : k - 1] - row[wraps && k == n ? 1 : k + 1] / 3;
  }
}

KERNEL void picked(int rows, int n, int one, int other, const double *x, double *y) {
  for (int i = 0; i < rows; i++) {
    TRACE(i);
    for (int k = 0; k < n; k++)
      if (k != i)
        y[i * n + k] += x[k == one ? 0 : k] * ((unsigned char)k == (unsigned char)other ? 2 : 3);
  }
}

KERNEL void downwards(int rows, int n, long one, const double *x, double *y) {
  for (int i = 0; i < rows; i++) {
    TRACE(i);
    for (long k = n - 1; k >= 0; k--)
      y[i * n + k] -= x[k == one ? 0 : k];
  }
}

KERNEL void in_turn(int rows, int n, int one, const double *x, double *y) {
  for (int i = 0; i < rows; i++) {
    TRACE(i);
    int k = 0;
    for (; k < n / 2; k++)
      y[i * n + k] *= x[k == one ? 0 : k];
    for (int middle = k; k < n; k++)
      y[i * n + k] += x[k == middle + one ? 0 : k];
  }
}

int main(void) {
  enum { ROWS = 40 };
  EACH(n, 1, 2, 37, 600) {
    double *x = doubles(ROWS * (n + 2)), *y = doubles(ROWS * n);
    EACH(one, -1, 0, 1, 17, n - 1, n) {
      ends(ROWS, n, one, x, y);
      picked(ROWS, n, one, one + 1, x, y);
      downwards(ROWS, n, one, x, y);
      in_turn(ROWS, n, one, x, y);
      SHOW(y, ROWS * n);
    }
  }
}
