// The same code runs in parallel on distinct arrays, and in order on arrays that overlap.
// lifts: shift
// falls back: shift guard
#include "../check.h"

KERNEL void shift(int n, double *to, const double *from) {
  for (int i = 0; i < n; i++)
    to[i] = from[i] * 0.5 + 1;
}

int main(void) {
  int n = opaque(5000);
  EACH(distance, -5000, -4999, -1, 0, 1, 4999, 5000) {
    double *a = doubles(3 * n);
    shift(n, a + n + distance, a + n);
    SHOW(a, 3 * n);
  }
}
