// Loops whose start or end depends on an outer counter's remainder.
// lifts: red_black every_third
#include "../check.h"

KERNEL void red_black(int sweeps, int n, double *u) {
  for (int sweep = 0; sweep < sweeps; sweep++)
    for (int colour = 0; colour < 2; colour++)
      for (int i = 1; i < n - 1; i++)
        for (int j = 1 + (i + colour) % 2; j < n - 1; j += 2)
          u[i * n + j] = 0.25 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1]);
}

KERNEL void every_third(long n, long m, int *a) {
  for (long i = 0; i < n; i++)
    for (long j = i % 3; j < m - i / 2; j += 3)
      a[i * m + j] += 1 + j;
}

int main(void) {
  EACH(n, 8, 9, 64, 65, 67) {
    double *u = doubles(n * n);
    red_black(opaque(2), n, u);
    SHOW(u, n * n);
    int *a = ints(n * n);
    every_third(n, opaque(n), a);
    SHOW(a, n * n);
  }
}
