// Nests on which other compilers do not finish.
// lifts: convolution branch_chain
#include "../check.h"

KERNEL void convolution(int planes, float *out, const float *in, const float *w) {
  for (int o = 0; o < planes; o++)
    for (int y = 0; y < 12; y++)
      for (int x = 0; x < 512; x++)
        for (int c = 0; c < planes; c++)
          for (int dy = 0; dy < 5; dy++)
            for (int dx = 0; dx < 5; dx++)
              out[(o * 12 + y) * 512 + x] += in[(c * 16 + y + dy) * 516 + x + dx] * w[((o * planes + c) * 5 + dy) * 5 + dx];
}

#define TEST(k)                                                                                                        \
  if (i != p + (k) * 3 && (i > q - (k) || i + (k) < p))                                                                \
    a[i] = a[i] * 3 + (k);
#define FOUR(k) TEST(k) TEST(k + 1) TEST(k + 2) TEST(k + 3)

KERNEL void branch_chain(int n, int p, int q, unsigned *a) {
  for (int i = 0; i < n; i++) {
    FOUR(0) FOUR(4) FOUR(8) FOUR(12) FOUR(16) FOUR(20)
  }
}

int main(void) {
  float *out = floats(3 * 12 * 512);
  unsigned *a = (unsigned *)ints(900);
  convolution(opaque(3), out, floats(3 * 16 * 516), floats(9 * 25));
  branch_chain(opaque(900), opaque(200), opaque(230), a);
  SHOW(out, 3 * 12 * 512);
  SHOW(a, 900);
}
