#include "../../check.h"

KERNEL void annotated(int n, double *a) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    a[i] = a[i] * 3 + i;
}

KERNEL void one_row(int n, double *row) {
  for (int j = 0; j < n; j++)
    row[j] = 1 / (2 + row[j] * row[j]);
}

int main(void) {
  int n = opaque(5000);
  double *a = doubles(8 * n);
  annotated(8 * n, a);
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < 8; i++)
    one_row(n, a + i * n);
  SHOW(a, 8 * n);
}
