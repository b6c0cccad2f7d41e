// How nests become launches: long grids, statements between nests, and nests inside a loop that is not lifted.
// lifts: long_grid between_nests then_sequential inside_opaque_loop two_products
#include "../check.h"

KERNEL void long_grid(long n, unsigned char *a) {
  for (long i = 0; i < n; i++)
    a[i] += i >> 3;
}

KERNEL void between_nests(int n, int steps, double *a, double *history) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      a[i] = a[i] * 0.5 + t;
    history[t] = a[0] - a[n - 1];
  }
}

KERNEL void then_sequential(int n, double *a, double *running) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i * n + j] += i - j;
  for (int i = 1; i < n; i++)
    running[i] = running[i - 1] * 0.5 + a[i];
}

KERNEL void inside_opaque_loop(int n, double *a) {
  while (next_random() % 8)
    for (int i = 0; i < n; i++)
      a[i] = 1 - a[i] * a[i];
}

KERNEL void two_products(int n, float *e, float *t, const float *a, const float *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      t[i * n + j] = 0;
      for (int k = 0; k < n; k++)
        t[i * n + j] += a[i * n + k] * b[k * n + j];
    }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      e[i * n + j] *= 0.5f;
      for (int k = 0; k < n; k++)
        e[i * n + j] += t[i * n + k] * a[k * n + j];
    }
}

int main(void) {
  long count = opaque(1048577 * 3);
  unsigned char *line = bytes(count);
  long_grid(count, line);
  SHOW(line, count);
  EACH(n, 1, 31, 32, 33, 127, 128, 129) {
    double *a = doubles(n * n), *history = doubles(9), *running = doubles(n);
    float *e = floats(n * n), *t = floats(n * n);
    between_nests(n * n, opaque(9), a, history);
    then_sequential(n, a, running);
    inside_opaque_loop(n * n, a);
    two_products(n, e, t, floats(n * n), floats(n * n));
    SHOW(a, n * n);
    SHOW(history, 9);
    SHOW(running, n);
    SHOW(e, n * n);
    SHOW(t, n * n);
  }
}
