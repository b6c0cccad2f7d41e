#include "../../check.h"

void diffuse(int n, double *to, const double *from);
void react(int n, double *u, const double *v);

KERNEL void evolve(int n, int steps, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    diffuse(n, v, u);
    react(n, u, v);
  }
}

int main(void) {
  int n = opaque(71);
  double *u = doubles(n * n);
  evolve(n, opaque(3), u, doubles(n * n));
  SHOW(u, n * n);
}
