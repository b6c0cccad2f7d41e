// Fields with a few components, each in a plane of its own whose height no loop has as its bound.
// lifts: fluxes
// mapped as: 2-D in fluxes
#include "../check.h"

KERNEL void fluxes(int rows, int n, long height, long pitch, const double *state, double *flux) {
  for (int k = 0; k < rows; k++)
    for (int i = 0; i < n; i++) {
      double density = 2 + state[k * pitch + i], speed = state[(height + k) * pitch + i] / density;
      flux[k * pitch + i] = density * speed;
      flux[(height + k) * pitch + i] = density * speed / 3;
      flux[(2 * height + k) * pitch + i] = speed - density;
    }
}

/* In the last calls the planes overlap. */
__attribute__((optnone)) int main(void) {
  EACH(height, 45, 40, 39, 1, 0) {
    int rows = 40, n = 70, pitch = 73, cells = (2 * height + rows) * pitch;
    double *flux = doubles(cells);
    fluxes(rows, n, height, pitch, doubles(cells), flux), SHOW(flux, cells);
  }
}
