// Trip counts that depend on data, inside an iteration and around the nests.
// lifts: collatz nearest_centre relax
// runs: relax 1
#include "../check.h"

KERNEL void collatz(int n, int *steps) {
  for (int i = 0; i < n; i++) {
    unsigned long value = i + 1;
    int count = 0;
    while (value != 1) {
      if (++count == 100)
        break;
      value = value % 2 ? 3 * value + 1 : value / 2;
    }
    steps[i] = count;
  }
}

KERNEL void nearest_centre(int n, int centres, int dimensions, const float *x, const float *c, int *label) {
  for (int i = 0; i < n; i++) {
    float best = INFINITY;
    for (int k = 0; k < centres; k++) {
      float distance = 0;
      for (int d = 0; d < dimensions; d++) {
        float gap = x[i * dimensions + d] - c[k * dimensions + d];
        distance += gap * gap;
      }
      if (distance < best) {
        best = distance;
        label[i] = k;
      }
    }
  }
}

KERNEL int relax(int n, double *u, double *v, double tolerance) {
  int sweeps = 0;
  double change;
  do {
    change = 0;
    for (int i = 1; i < n - 1; i++) {
      v[i] = (u[i - 1] + u[i] + u[i + 1]) / 3;
      change = fmax(change, fabs(v[i] - u[i]));
    }
    memcpy(u + 1, v + 1, (n - 2) * sizeof *u);
    sweeps++;
  } while (change > tolerance);
  return sweeps;
}

int main(void) {
  int n = opaque(1500), *steps = ints(n), *label = ints(n);
  double *u = doubles(n);
  collatz(n, steps);
  nearest_centre(n, opaque(9), opaque(6), floats(n * 6), floats(9 * 6), label);
  printf("%d\n", relax(n, u, doubles(n), 0.01));
  SHOW(steps, n);
  SHOW(label, n);
  SHOW(u, n);
}
