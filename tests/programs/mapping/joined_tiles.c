// A thread sweeps its neighbouring tiles in one go, and asks for lines beyond the end of its rows.
// lifts: smooth blend
#include "../check.h"

KERNEL void smooth(int steps, int n, double *u, double *v) {
  for (int step = 0; step < steps; step++) {
    for (int i = 1; i < n - 1; i++)
      v[i] = (u[i - 1] + u[i] + u[i + 1]) * 0.25;
    for (int i = 1; i < n - 1; i++)
      u[i] = (v[i - 1] + v[i] + v[i + 1]) * 0.25;
  }
}

/* A point that ran twice would change the result. */
KERNEL void blend(int n, const double *from, double *to) {
  for (int i = 0; i < n; i++)
    to[i] = to[i] * 0.5 + from[i];
}

__attribute__((optnone)) int main(void) {
  int sizes[] = {3, 64, 65, 257, 2050, 3464, 33000, 300001};
  for (int which = 0; which < 8; which++) {
    int n = sizes[which];
    double *u = doubles(n), *v = doubles(n);
    smooth(5, n, u, v), SHOW(u, n), SHOW(v, n);
    blend(n - 1, u, v + 1), SHOW(v, n);
  }
}
