/* Nests whose rows are independent, on arrays of any size. The first argument picks the one that runs. */
#include <stdio.h>
#include <stdlib.h>

#define NEST __attribute__((noinline))
#define PLAIN __attribute__((noinline, annotate("gridlift_skip")))

NEST long blend(long n, const double *restrict x, double *restrict y) {
  long large = 0;
  for (long i = 0; i < n; i++) {
    y[i] = 3 * x[i] + y[i];
    large += y[i] > 200;
  }
  return large;
}

NEST void sweep(int n, int m, const double *restrict x, double *restrict y) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < m - 1; j++)
      y[i * m + j] = x[(i - 1) * m + j] + x[i * m + j - 1] - x[i * m + j + 1] - x[(i + 1) * m + j];
}

NEST void product(int n, int m, const double *restrict x, const double *restrict v, double *restrict y) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < m; j++)
      sum += x[i * m + j] * v[j];
    y[i] = sum;
  }
}

/* The second nest reads backwards what the first has written, and writes only some cells. */
NEST void chain(long n, double *restrict x, double *restrict y) {
  for (long i = 0; i < n; i++)
    y[i] = x[i] * x[i] + i;
  for (long i = 0; i < n; i++)
    if (y[n - 1 - i] > x[i] * 900)
      x[i] = y[n - 1 - i];
}

PLAIN void fill(long n, double *x, unsigned state) {
  for (long i = 0; i < n; i++)
    x[i] = (state = state * 1664525 + 1013904223) >> 25;
}

PLAIN unsigned long digest(long n, const double *x) {
  unsigned long sum = 0;
  for (long i = 0; i < n; i++)
    sum = sum * 31 + (long)x[i];
  return sum;
}

PLAIN int main(int argc, char **argv) {
  if (argc < 4) return 2;
  int n = atoi(argv[2]), m = atoi(argv[3]);
  long cells = (long)n * m, large = 0;
  double *x = malloc(cells * sizeof *x), *y = malloc(cells * sizeof *y), *v = malloc(m * sizeof *v);
  fill(cells, x, 1);
  fill(cells, y, 2);
  fill(m, v, 3);
  for (char *nest = argv[1]; *nest; nest++) {
    if (*nest == 'b')
      large += blend(cells, x, y);
    if (*nest == 's')
      sweep(n, m, x, y);
    if (*nest == 'p')
      product(n, m, x, v, y);
    if (*nest == 'c')
      chain(cells, x, y);
  }
  printf("%ld %lx %lx\n", large, digest(cells, x), digest(cells, y));
}
