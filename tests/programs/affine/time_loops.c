// A sequential loop around parallel ones is one region, however it picks its buffers.
// lifts: copy_back swapped three_buffers by_parity
// runs: copy_back 3
// runs: swapped 3
#include "../check.h"

static void smooth(int n, double *to, const double *from) {
  for (int i = 1; i < n - 1; i++)
    to[i] = 0.25 * from[i - 1] + 0.5 * from[i] + 0.25 * from[i + 1];
}

KERNEL void copy_back(int n, int steps, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    smooth(n, v, u);
    for (int i = 1; i < n - 1; i++)
      u[i] = v[i];
  }
}

KERNEL double *swapped(int n, int steps, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    smooth(n, v, u);
    double *old = u;
    u = v;
    v = old;
  }
  return u;
}

KERNEL void three_buffers(int n, int steps, double *before, double *now, double *next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      next[i] = 2 * now[i] - before[i] + 0.1 * (now[i - 1] - 2 * now[i] + now[i + 1]);
    double *spare = before;
    before = now;
    now = next;
    next = spare;
  }
}

KERNEL void by_parity(int n, int steps, double u[2][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++)
      u[(t + 1) % 2][i] = (u[t % 2][i - 1] + u[t % 2][i + 1]) / 2;
}

int main(void) {
  int n = opaque(1301);
  EACH(steps, 1, 4, 23) {
    double *u = doubles(n), *v = doubles(n), *w = doubles(n), *pair = doubles(2 * n);
    copy_back(n, steps, u, v);
    printf("%d\n", swapped(n, steps, u, v) == u);
    three_buffers(n, steps, u, v, w);
    by_parity(n, steps, (void *)pair);
    SHOW(u, n);
    SHOW(v, n);
    SHOW(w, n);
    SHOW(pair, 2 * n);
  }
}
