// Intel's OpenCL runtime for CPUs crashes on the inspector of this nest if each of its four folds has its own barrier.
// flags: -O2 -march=x86-64-v3 -w
#include "../check.h"

KERNEL void nest4237(int n, int m, int p, int a_stride, unsigned *a, unsigned *b, unsigned *c, unsigned *d, int *index, double *results) {
  for (int i = 0; i < 5; i += 1) {
    for (int j = 1; j < n; j += 3) {
      for (int k = 0; k < m; k += 1) {
        if (((k + 1) % 2) >= ((j) % (n + 1))) continue;
        d[(j + 1) * a_stride + (k + 1)] = ((b[(j + 1) * a_stride + (k + 1)] & 64 ? (a[(j) * a_stride + (k + 1)] + b[(j) * a_stride + (k)]) : (b[(index[(k + i + 2 < n ? k + i + 2 : n)]) * a_stride + (((i) / 4))] - a[(j) * a_stride + (k)])) + a[(k + 2) * a_stride + (index[((m - k) / 3)])]);
      }
    }
  }
}

int main(void) {
  {
    double *results = doubles(5);
    unsigned *a = (void *)bytes(2245 * sizeof(unsigned));
    unsigned *b = (void *)bytes(2320 * sizeof(unsigned));
    unsigned *c = (void *)bytes(0 * sizeof(unsigned));
    unsigned *d = (void *)bytes(2244 * sizeof(unsigned));
    int *index = indices(31, 37);
    nest4237(opaque(63), opaque(25), opaque(16), opaque(37), (void *)(a - 38), (void *)(b - 0), (void *)(c - 0), (void *)(d - 76), (void *)(index - 0), results);
    SHOW(a, 2245);
    SHOW(b, 2320);
    SHOW(c, 0);
    SHOW(d, 2244);
    SHOW(index, 31);
    SHOW_REALS(results, 5);
  }
}
