// A donor cell that the sign of a flux picks is one of two regular cells, so the loop needs no inspector and no gather.
// lifts: advect across_rows clamped
// mapped as: vector in advect across_rows clamped
#include "../check.h"

KERNEL void advect(int n, int m, const double *flux, const double *mass, double *out) {
  for (int k = 0; k < n; k++)
    for (int j = 2; j < m - 2; j++) {
      int is_backwards = flux[k * m + j] < 0;
      int donor = is_backwards ? j + 1 : j, upwind = is_backwards ? j + 2 : j - 1;
      out[k * m + j] = flux[k * m + j] * (mass[k * m + donor] + (mass[k * m + donor] - mass[k * m + upwind]) / 3);
    }
}

/* The donor's row is the sum of a row and the test. */
KERNEL void across_rows(long n, long m, const double *flux, const double *mass, double *out) {
  for (long k = 0; k < n - 1; k++)
    for (long j = 0; j < m; j++)
      out[k * m + j] = flux[k * m + j] * mass[(k + (flux[k * m + j] < 0)) * m + j];
}

KERNEL void clamped(int n, const double *flux, const double *mass, double *out) {
  for (int j = 1; j < n; j++)
    out[j] = flux[j] * mass[flux[j] > 0 ? j - 1 : j + 1 < n ? j + 1 : n - 1];
}

/* The data keeps the last point from looking past the end, where nothing is mapped. */
KERNEL void open_ended(int n, const double *flux, const double *mass, double *out) {
  for (int j = 0; j < n; j++)
    out[j] = mass[flux[j] > 0 ? j + 1 : j];
}

int main(void) {
  EACH(m, 5, 37, 130) {
    int n = 9, cells = n * m;
    double *flux = doubles(cells), *mass = doubles(cells), *out = doubles(cells);
    across_rows(n, m, flux, mass, out);
    SHOW(out, cells);
    advect(n, m, flux, mass, out);
    SHOW(out, cells);
    clamped(cells, flux, mass, out);
    SHOW(out, cells);
    flux[cells - 1] = -1;
    open_ended(cells, flux, mass, out);
    SHOW(out, cells);
  }
}
