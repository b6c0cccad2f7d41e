// One matrix product, however it is written.
// lifts: into_scalar into_memory middle_sum variable_length by_pointers
#include "../check.h"

KERNEL void into_scalar(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = c[i * n + j];
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

KERNEL void into_memory(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

KERNEL void middle_sum(size_t n, double *c, const double *a, const double *b) {
  for (size_t i = 0; i < n; i++)
    for (size_t k = 0; k < n; k++) {
      const double factor = a[i * n + k];
      for (size_t j = 0; j < n; j++)
        c[i * n + j] += factor * b[k * n + j];
    }
}

KERNEL void variable_length(int n, double c[n][n], double a[n][n], double b[n][n]) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL void by_pointers(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++, a += n)
    for (int j = 0; j < n; j++, c++) {
      const double *column = b + j;
      for (int k = 0; k < n; k++, column += n)
        *c += a[k] * *column;
    }
}

int main(void) {
  int n = opaque(70);
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n);
  into_scalar(n, c, a, b);
  into_memory(n, c, a, b);
  middle_sum(n, c, a, b);
  variable_length(n, (void *)c, (void *)a, (void *)b);
  by_pointers(n, c, a, b);
  SHOW(c, n * n);
}
