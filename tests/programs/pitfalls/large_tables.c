// Remainders on which the tables in isl grow without bound.
// remark: too complex to analyse
#include "../check.h"

KERNEL void grow(int n, int m, int stride, double *a, double *b, const double *c, const double *d, const int *index) {
  for (int i = 0; i < n + 1; i++)
    for (int j = i % 3; j < m; j++) {
      int at = (i + 1) * stride + j + 1;
      b[at] += 0.2 / c[(j + 2) * stride + index[(m + 1 - j) % (m + 1)]];
      double first = j < (j + 1) % 4 ? b[at] : d[i * stride + j];
      double second = (2 * i + 1) % 2 >= (2 * i + 1) % 4 ? a[at + 1] : b[j % 4 * stride + (j + i + 1) % (n + 1)];
      a[at] = (j - a[at]) * (b[at + 1] + 0.5) + (first - second);
    }
}

int main(void) {
  double *a = doubles(40 * 40), *b = doubles(40 * 40);
  grow(opaque(9), opaque(11), opaque(40), a, b, doubles(40 * 40), doubles(40 * 40), indices(40, 20));
  SHOW_REALS(a, 40 * 40), SHOW_REALS(b, 40 * 40);
}
