// One five-point stencil, however it is written.
// lifts: flat variable_length by_rows by_pointers by_offsets
#include "../check.h"

KERNEL void flat(int n, double *v, const double *u) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      v[i * n + j] = u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1];
}

KERNEL void variable_length(int n, double v[n][n], double u[n][n]) {
  for (int j = 1; j <= n - 2; j++)
    for (int i = 1; i <= n - 2; i++)
      v[i][j] = u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1];
}

KERNEL void by_rows(size_t n, double *v, const double *u) {
  for (size_t i = 1; i + 1 < n; i++) {
    const double *above = u + (i - 1) * n, *here = above + n, *below = here + n;
    for (size_t j = 1; j + 1 < n; j++)
      v[i * n + j] = above[j] + below[j] + here[j - 1] + here[j + 1];
  }
}

KERNEL void by_pointers(int n, double *v, const double *u) {
  u += n + 1;
  v += n + 1;
  for (int i = n - 2; i > 0; i--, u += 2, v += 2)
    for (int j = n - 2; j > 0; j--, u++)
      *v++ = u[-n] + u[n] + u[-1] + u[1];
}

KERNEL void by_offsets(int n, double *v, const double *u) {
  for (int i = 1; i < n - 1; i++)
    for (int at = i * n + 1; at < (i + 1) * n - 1; at++)
      v[at] = u[at - n] + u[at + n] + u[at - 1] + u[at + 1];
}

int main(void) {
  int n = opaque(70);
  double *u = doubles(n * n), *v = doubles(n * n);
  flat(n, v, u);
  variable_length(n, (void *)u, (void *)v);
  by_rows(n, v, u);
  by_pointers(n, u, v);
  by_offsets(n, v, u);
  SHOW(v, n * n);
}
