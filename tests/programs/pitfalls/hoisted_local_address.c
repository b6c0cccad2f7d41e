// LLVM works out `&line[n]` before the loop that declares `line`. An iteration with a copy of its own must not read there.
// flags: -O3
// lifts: after_nothing after_a_region
#include "../check.h"

enum { LONGEST = 200 };

static inline __attribute__((always_inline)) void mirror(int n, double *to, const double *from) {
  for (int j = 1; j < n - 1; j++) {
    double line[LONGEST];
    for (int i = 2; i < n - 2; i++)
      line[n - i] = from[(j - 1) * n + i] / 3;
    for (int i = 4; i < n - 4; i++)
      to[j * n + i] = from[(j + 1) * n + i - 1] > 0 ? line[n - (i + 1)] : line[n - i] / 2;
  }
}

KERNEL void after_nothing(int n, int steps, double *to, const double *from) {
  for (int step = 0; step < steps; step++)
    mirror(n, to, from);
}

KERNEL void after_a_region(int n, int steps, double *to, double *from) {
  for (int i = 0; i < n * n; i++)
    from[i] = from[i] / 2 + 0.125;
  for (int step = 0; step < steps; step++) {
    mirror(n, to, from);
    SHOW(to, n * n);
  }
}

int main(void) {
  EACH(n, 17, 70) {
    double *to = doubles(n * n), *from = doubles(n * n);
    after_nothing(n, opaque(4), to, from);
    SHOW(to, n * n);
    after_a_region(n, opaque(2), to, from);
  }
}
