// The kernels for tensor cores, in their portable expansion, on each side of every tile's edge.
// own flags: --gridlift-targets=cpu,cuda,opencl:matrix-tiles
// variants: 2
// lifts: scaled centred_triangle single
// mapped as: tensor cores in scaled centred_triangle
#include "../check.h"

KERNEL void scaled(int m, int n, int p, double alpha, const double *a, const double *b, double *c) {
  for (int i = 0; i < m; i++)
    for (int k = 0; k < p; k++)
      for (int j = 0; j < n; j++)
        c[i * n + j] = fma(alpha * a[i * p + k], b[k * n + j], c[i * n + j]);
}

// A term that needs two loads cannot be copied as it is.
KERNEL void centred_triangle(int n, int p, const double *x, const double *mean, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      double sum = 0;
      for (int k = 0; k < p; k++)
        sum = fma(x[k * n + i] - mean[i], x[k * n + j], sum);
      c[i * n + j] = sum / p;
    }
}

// Tensor cores cannot take it, but copies can fill its panels.
KERNEL void single(int n, int p, const float *a, const float *b, float *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i * n + j] -= a[i * p + k] * b[k * n + j];
}

int main(void) {
  // Even sizes allow wide copies.
  EACH(n, 1, 63, 64, 65, 132)
  EACH(p, 1, 7, 8, 9, 42) {
    int m = 2 * n - 1 + p % 2;
    double *a = doubles(m * p), *b = doubles(p * n), *c = doubles(m * n);
    scaled(m, n, p, p - 0.25, a, b, c);
    SHOW(c, m * n);
    centred_triangle(n, p, b, doubles(n), c);
    SHOW(c, m * n);
    float *d = floats(n * n);
    single(n, p, floats(n * p), floats(p * n), d);
    SHOW(d, n * n);
  }
  // The steps that pad a short stretch must keep a sum of -0.0.
  double *zeros = fenced(64 * sizeof(double)), *minus = doubles(64), *c = doubles(64);
  for (int i = 0; i < opaque(64); i++)
    minus[i] = c[i] = -0.0;
  scaled(opaque(8), opaque(8), opaque(3), opaque(1), zeros, minus, c);
  SHOW(c, 64);
}
