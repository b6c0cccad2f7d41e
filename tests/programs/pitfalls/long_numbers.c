// A narrow counter and a remainder, on which the numbers in isl grow without bound.
// remark: too complex to analyse
#include "../check.h"

KERNEL void grow(int n, int p, int stride, double *a, double *b, const double *c, double *d, const int *index) {
  for (int i = n - 1; i >= 1; i--) {
    for (uint16_t j = p; j-- > 2;) {
      a[j + 1] = a[j + 2] * c[i * stride + j];
      double sum = 0;
      for (int k = (i + j) % 3; k < p; k++)
        sum += c[j * stride + k] + d[(j + 1) * stride + k];
      b[j + 1] = sum;
    }
    d[i + 1] = a[i] * a[index[n + 2 - i]];
  }
}

int main(void) {
  double *a = doubles(40), *b = doubles(40), *d = doubles(40 * 40);
  grow(opaque(20), opaque(30), opaque(40), a, b, doubles(40 * 40), d, indices(40, 40));
  SHOW(a, 40), SHOW(b, 40), SHOW(d, 40 * 40);
}
