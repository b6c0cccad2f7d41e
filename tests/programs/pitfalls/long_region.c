// A region so long that its plans are cut into pieces, which pass values on and may leave early.
// lifts: relax
#include "../check.h"

#define STAGE(k)                                                                                                       \
  for (int i = 0; i < n; i++)                                                                                          \
    b[i] = a[i] * 0.5 + a[i + 1] + level;                                                                              \
  for (int i = 0; i < n; i++)                                                                                          \
    a[i] = b[i] * 0.25 + k, large += a[i] > 1.5;                                                                       \
  level = large * 1e-3 + seen[k & 3], seen[large & 3] += 1;                                                            \
  if (large > limit)                                                                                                   \
    return level;

KERNEL double relax(int n, int limit, double *a, double *b) {
  double level = 0, seen[4] = {0};
  int large = 0;
  STAGE(0) STAGE(1) STAGE(2) STAGE(3) STAGE(4) STAGE(5) STAGE(6) STAGE(7)
  return level + large;
}

int main(void) {
  EACH(limit, 200, 1000, 100000) EACH(overlaps, 0, 1) {
    double *a = doubles(301);
    printf("%.17g\n", relax(opaque(300), limit, a, overlaps ? a + 1 : doubles(300)));
    SHOW_REALS(a, 301);
  }
}
