// One comparison for each pair of elements, which the plain build already makes in vectors.
#include "driver.h"

static int *keys, *result;

KERNEL int equal_pairs(int n, const int *keys) {
  int count = 0;
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++)
      count += keys[i] == keys[j];
  return count;
}

/* A pair is so light that eight count as one step. */
static int length(int elements) { return 4 * sqrt(elements); }

static void prepare(int elements) {
  keys = integers(length(elements), 256);
  result = integers(1, 1);
}

static void compute(int elements) { *result = equal_pairs(length(elements), keys); }
