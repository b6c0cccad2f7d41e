#include "mixed.h"

void smooth(int n, int steps, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      v[i] = (u[i - 1] + u[i] + u[i + 1]) / 3;
    for (int i = 1; i < n - 1; i++)
      u[i] = v[i];
  }
}
