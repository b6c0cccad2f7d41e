// Library calls and allocations inside a region.
// lifts: with_scratch rotate lattice_boltzmann
#include "../check.h"
#include <complex.h>

KERNEL void with_scratch(int n, int steps, double *u) {
  for (int t = 0; t < steps; t++) {
    double *flux = malloc(n * sizeof *flux);
    memset(flux, 0, n * sizeof *flux);
    for (int i = 1; i < n; i++)
      flux[i] = u[i] - u[i - 1];
    for (int i = 0; i < n - 1; i++)
      u[i] += 0.2 * (flux[i + 1] - flux[i]);
    free(flux);
  }
}

KERNEL void rotate(int n, double complex *z, double complex turn) {
  for (int i = 0; i < n; i++)
    z[i] = z[i] * turn + conj(z[i]);
}

KERNEL void lattice_boltzmann(int nx, int ny, float next[9][ny][nx], float now[9][ny][nx]) {
  static const int ex[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, ey[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  static const float weight[9] = {4 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 36.f, 1 / 36.f, 1 / 36.f, 1 / 36.f};
  for (int y = 0; y < ny; y++)
    for (int x = 0; x < nx; x++) {
      float f[9], density = 0, ux = 0, uy = 0;
      for (int q = 0; q < 9; q++) {
        f[q] = now[q][(y - ey[q] + ny) % ny][(x - ex[q] + nx) % nx];
        density += f[q];
        ux += f[q] * ex[q];
        uy += f[q] * ey[q];
      }
      for (int q = 0; q < 9; q++)
        next[q][y][x] = f[q] + 0.6f * (weight[q] * (density + 3 * (ex[q] * ux + ey[q] * uy)) - f[q]);
    }
}

int main(void) {
  int n = opaque(37 * 29);
  double *u = doubles(n), *z = doubles(2 * n);
  float *next = floats(9 * n);
  with_scratch(n, opaque(6), u);
  rotate(n, (double complex *)z, u[0] + u[1] * I);
  lattice_boltzmann(opaque(37), opaque(29), (void *)next, (void *)floats(9 * n));
  SHOW(u, n);
  SHOW(z, 2 * n);
  SHOW(next, 9 * n);
}
