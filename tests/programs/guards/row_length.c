// Rows of `a[i * stride + j]` are independent only while `j < stride`.
// lifts: scale
// falls back: scale guard
#include "../check.h"

KERNEL void scale(int rows, int columns, int stride, double *a) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++)
      a[i * stride + j] = a[i * stride + j] * 0.5 + j;
}

int main(void) {
  EACH(stride, 90, 80, 79, 1, 0, -80, -3) {
    double *a = doubles(20000);
    scale(opaque(100), opaque(80), stride, a + 10000);
    SHOW(a, 20000);
  }
}
