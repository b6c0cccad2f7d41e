/* The argument picks what the host does between two sweeps. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline))

enum { CELLS = 6000000, SHORT = 100000, STEPS = 3 };

KERNEL void relax(int n, double *x, double shift) {
  for (int i = 0; i < n; i++)
    x[i] = x[i] / 3 + shift * i;
}

/* Its addresses are not known in advance. */
KERNEL double wander(int n, const double *x) {
  double total = 0;
  for (int i = 0, at = 0; i < 20 * n; i++) {
    total = total / 2 + x[at];
    at = (at + (total > 1e4 ? 7 : 11)) % n;
  }
  return total;
}

/* It overwrites more than the journal may hold. */
KERNEL void smooth(int n, double *x) {
  double last = 0;
  for (int i = 0; i < n; i++)
    x[i] = last = (last + x[i]) / 2;
}

/* The cores share it, but a GPU has no code for it. */
KERNEL void refine(int n, double *x) {
  for (int i = 0; i < n; i++) {
    long double value = x[i];
    for (int k = 1; k < 60; k++)
      value = value / 2 + 1 / (k + value * value);
    x[i] = value;
  }
}

/* The new array outlives the function's one region. */
KERNEL double *halved(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] += 1;
  double *half = malloc(n * sizeof *half);
  for (int i = 0; i < n; i++)
    half[i] = x[n - 1 - i] / 2;
  return half;
}

/* Each of the fields fits a small card, but not all of them together. */
KERNEL void visit_all(int fields, double *x) {
  for (int field = 0; field < fields; field++) {
    relax(SHORT, x + field * (SHORT + 4096), field);
    printf("%d\n", field);
  }
}

int main(int argc, char **argv) {
  const char *what = argv[argc - 1];
  int n = strcmp(what, "journal") ? SHORT : CELLS;
  int is_loop = !strcmp(what, "loop"), is_region = !strcmp(what, "region");
  int is_allocation = !strcmp(what, "allocation"), is_full = !strcmp(what, "full");
  double *x = calloc(CELLS, sizeof *x);
  for (int step = 0; step < STEPS; step++) {
    relax(n, x, step + 1);
    if (is_loop)
      printf("%a\n", wander(n, x));
    if (n == CELLS)
      smooth(n, x);
    if (is_region)
      refine(n, x);
    if (is_allocation) {
      double *half = halved(n, x);
      printf("%a\n", half[step]);
      free(half);
    }
    if (is_full)
      visit_all(12, x);
  }
  for (int i = 0; i < CELLS; i += 77777)
    printf("%a\n", x[i]);
}
