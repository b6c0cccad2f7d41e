// A reordered sum uses a fixed tree, so two runs agree.
// own flags: --gridlift-reorder
// tolerance: 1e-11
// lifts: dot
#include "../check.h"

KERNEL double dot(int n, const double *x, const double *y) {
  double total = 0;
  for (int i = 0; i < n; i++)
    total += x[i] * y[i];
  return total;
}

int main(void) {
  EACH(n, 0, 1, 1000, 300007) {
    double *x = doubles(n), *y = doubles(n), first = dot(n, x, y);
    printf("%.17g %d\n", first, first == dot(opaque(n), x, y));
  }
}
