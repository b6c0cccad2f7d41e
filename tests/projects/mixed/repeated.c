/* Multiplies by one matrix a hundred times, and changes one of its elements half-way. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void multiply(int n, double *y, const double *a, const double *x) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      sum += a[i * n + j] * x[j];
    y[i] = sum;
  }
}

int main(int argc, char **argv) {
  int n = argc > 1 ? atoi(argv[1]) : 1000;
  double *a = malloc(sizeof(double) * n * n), *x = calloc(n, sizeof *x), *y = calloc(n, sizeof *y);
  for (int cell = 0; cell < n * n; cell++)
    a[cell] = rand() % 7;
  for (int call = 0; call < 100; call++) {
    x[call] = 1;
    if (call == 50)
      a[n / 2 * n + 3] = 1e6;
    multiply(n, y, a, x);
    printf("%a\n", y[n / 2]);
  }
}
