// One long call whose steps mix large nests with very many tiny ones. With nothing set, the tiny ones run as they are written.
// lifts: evolve
#include "../check.h"

enum { ROUNDS = 500 };

/* The tiny nests read what the queued sweep has written, and write what the next one reads. */
KERNEL void evolve(int steps, int n, int groups, double *u, double *v, double *weights) {
  for (int step = 0; step < steps; step++) {
    for (int i = 1; i < n - 1; i++)
      v[i] = (u[i - 1] + u[i] + u[i + 1]) / 3;
    unsigned cell = step;
    for (int round = 0; round < ROUNDS; round++) {
      cell = (cell * 1103515245 + 12345) % (n - groups);
      for (int g = 0; g < groups; g++)
        weights[g] = weights[g] / 2 + v[cell + g];
      v[cell] = weights[groups - 1];
    }
    for (int i = 1; i < n - 1; i++)
      u[i] = (v[i - 1] + v[i] + v[i + 1]) / 3;
  }
}

__attribute__((optnone)) int main(void) {
  int n = 400000, groups = 10, steps = 40;
  double *u = doubles(n), *v = doubles(n), *weights = doubles(groups);
  evolve(steps, n, groups, u, v, weights), SHOW(u, n), SHOW(v, n), SHOW(weights, groups);
}
