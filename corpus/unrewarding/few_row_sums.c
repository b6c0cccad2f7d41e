// Three long sums of integers, which the plain build already runs in vectors.
#include "driver.h"

static int *cells, *sums;
static volatile int rows = 3;

KERNEL void add_up(int count, int n, const int *cells, int *sums) {
  for (int row = 0; row < count; row++) {
    int sum = 0;
    for (int i = 0; i < n; i++)
      sum += cells[row * n + i];
    sums[row] = sum;
  }
}

static void prepare(int elements) {
  cells = integers(elements, 100);
  sums = integers(3, 1);
}

static void compute(int elements) { add_up(rows, elements / 3, cells, sums); }
