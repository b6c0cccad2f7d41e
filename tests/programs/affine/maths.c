// Kernels call the device's maths library.
// lifts: chain softmax
// device tolerance: 1e-5
#include "../check.h"

KERNEL void chain(int n, float *b, const float *a) {
  for (int i = 0; i < n; i++)
    b[i] = logf(cosf(expf(a[i] - 1)));
}

KERNEL void softmax(int rows, int classes, double *p) {
  for (int r = 0; r < rows; r++) {
    double *row = p + (long)r * classes, top = row[0], total = 0;
    for (int c = 1; c < classes; c++)
      top = row[c] > top ? row[c] : top;
    for (int c = 0; c < classes; c++)
      total += row[c] = exp(row[c] - top);
    for (int c = 0; c < classes; c++)
      row[c] /= total;
  }
}

int main(void) {
  int n = opaque(999);
  float *b = floats(n);
  double *p = doubles(n * 10);
  chain(n, b, floats(n));
  softmax(n, opaque(10), p);
  SHOW_VALUES(b, n);
  SHOW_VALUES(p, n * 10);
}
