// The budget ends while isl reads a set.
// flags: -O3 -march=x86-64 -w
#include "../check.h"

KERNEL void nest3237(int n, int m, int p, int a_stride, unsigned *a, int b_stride, unsigned b[][b_stride], int c_stride, unsigned c[][c_stride], int d_stride, unsigned *d, int *index, double *results) {
  for (long i = (int)(n + 1) - 1; i >= (int)(0); i -= 1) {
    for (int j = 0; j < m; j += 3) {
      d[(i + 1) * d_stride + (j + 1)] += (((a[(i) * a_stride + (j)] + a[(m + 1 - j) * a_stride + (m + 2 - j)]) + d[(i + 1) * d_stride + (j + 1)]) + a[(i) * a_stride + (j + 2)]);
      c[((j + 2) / 3)][j] += ((i + p + 2 < n ? i + p + 2 : n) < ((m + 2 - j) % 4) ? ((c[i + 1][j + 1] - d[(i) * d_stride + (j + 1)]) * b[i + 2][j + 2]) : b[(m + 2 - j < m ? m + 2 - j : m)][index[j + i + 1]]);
      a[(i + 1) * a_stride + (j + 1)] = (a[(i + 2) * a_stride + (j)] * a[(i + 1) * a_stride + (j + 1)]);
    }
  }
}

int main(void) {
  {
    double *results = doubles(5);
    unsigned *a = (void *)bytes(4290 * sizeof(unsigned));
    unsigned *b = (void *)bytes(2183 * sizeof(unsigned));
    unsigned *c = (void *)bytes(1281 * sizeof(unsigned));
    unsigned *d = (void *)bytes(1549 * sizeof(unsigned));
    int *index = indices(85, 37);
    nest3237(opaque(24), opaque(63), opaque(65), opaque(66), (void *)(a - 0), opaque(37), (void *)(b - 185), opaque(61), (void *)(c - 0), opaque(62), (void *)(d - 63), (void *)(index - 1), results);
    SHOW(a, 4290);
    SHOW(b, 2183);
    SHOW(c, 1281);
    SHOW(d, 1549);
    SHOW(index, 85);
    SHOW_REALS(results, 5);
  }
}
