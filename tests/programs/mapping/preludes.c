// Fills and copies before a region run where it does, unless something on the way needs them.
// lifts: cleared copied counted overlapping read_on_the_way source_changes left_early now_and_then aliased
// lifts: either partly_cleared reused cleared_sizes
// moves: cleared 80000
// moves: copied 80000
// moves: partly_cleared 100000
// falls back: aliased guard
#include "../check.h"

KERNEL void cleared(int n, const double *x, double *y) {
  memset(y, 0, n * sizeof *y);
  for (int i = 0; i < n; i++)
    y[i] += x[i] * x[i];
}

KERNEL void copied(int n, const double *x, double *y) {
  memcpy(y, x, n * sizeof *y);
  for (int i = 1; i < n - 1; i++)
    y[i] += x[i - 1] - x[i + 1];
}

KERNEL void counted(int n, const int *keys, int bin_count, int *bins) {
  for (int bin = 0; bin < bin_count; bin++)
    bins[bin] = 0;
  for (int i = 0; i < n; i++)
    bins[keys[i] & 255]++;
}

// Odd lengths, a value that is not constant, and an order that matters.
KERNEL void overlapping(int n, int value, unsigned char *a, unsigned char *b, unsigned char *c) {
  memset(a, value, n);
  memcpy(c, a, n);
  memset(b, 7, n - 2);
  for (int i = 0; i < n; i++)
    c[i] += a[i] * i + b[i];
}

KERNEL void read_on_the_way(int n, double *y, const double *within) {
  memset(y, 0x40, n * sizeof *y);
  double first = *within;
  y[n / 2] = first * 3;
  for (int i = 0; i < n; i++)
    y[i] += first * i;
}

KERNEL void source_changes(int n, double *x, double *restrict y) {
  memcpy(y, x, n * sizeof *y);
  x[3] = 5;
  for (int i = 0; i < n; i++)
    y[i] += x[i];
}

KERNEL void left_early(int n, int stop, unsigned char *a, unsigned char *b) {
  memset(a, 1, n);
  memset(b, 2, n);
  if (stop) {
    printf("%d %d\n", a[n - 1], b[0]);
    return;
  }
  for (int i = 0; i < n; i++)
    a[i] += b[i] * i;
}

// A fill of one round must not run again in the next.
KERNEL void now_and_then(int n, int rounds, double *y) {
  for (int round = 0; round < rounds; round++) {
    int is_reset = opaque(round % 3 == 0), is_skipped = opaque(round == 3);
    if (is_reset)
      memset(y, 0, n * sizeof *y);
    if (!is_skipped)
      for (int i = 0; i < n; i++)
        y[i] += i * round + 1;
    SHOW(y, n);
    y[1] = round;
  }
}

// Two regions follow one fill.
KERNEL void either(int n, int way, double *y) {
  memset(y, 0x40, n * sizeof *y);
  if (way == 1) {
    for (int i = 0; i < n; i++)
      y[i] += i;
    puts("added");
  } else if (way == 2 && n * 1.1L > way) {
    for (int i = 0; i < n; i++)
      y[i] *= i;
  }
}

KERNEL void aliased(int n, const double *x, double *y) {
  memset(y, 0x3f, n * sizeof *y);
  for (int i = 0; i < n; i++)
    y[i] += x[i];
}

// The half of the temporary that the function writes itself goes to the device, and nothing of it comes back.
KERNEL void partly_cleared(int n, const double *x, double *z) {
  double *t = malloc(n * sizeof *t);
  for (int i = n / 2; i < n; i++)
    t[i] = rand();
  memset(t, 0, n / 2 * sizeof *t);
  for (int i = 0; i < n; i++)
    t[i] += x[i];
  for (int i = 0; i < n; i++)
    z[i] = t[i] - t[n - 1 - i];
  free(t);
}

// A temporary that is already freed may have the address of an array that matters.
KERNEL double *reused(int n, int has_temporary, const double *x) {
  double *t = malloc(n * sizeof *t);
  t[0] = opaque(1);
  if (opaque(!has_temporary))
    free(t);
  double *z = malloc(n * sizeof *z);
  for (int i = 0; i < n; i++) {
    z[i] = x[i] * 2;
    if (has_temporary)
      t[i] = x[i];
  }
  for (int i = 0; i < n; i++)
    if (has_temporary)
      z[i] += t[n - 1 - i];
  if (has_temporary)
    free(t);
  return z;
}

// Before the fill, the table's first entry says that there is a length behind an invalid pointer.
KERNEL void cleared_sizes(int n, int entries, long *table, double *y) {
  memset(table, 0, entries * sizeof *table);
  for (int i = 0; i < n; i++)
    y[i] += i;
  if (table[0])
    for (long i = 0; i < *(const long *)table[0]; i++)
      y[i] *= 2;
}

int main(void) {
  int n = opaque(5000);
  double *x = doubles(n), *y = doubles(n + 1);
  cleared(n, x, y), SHOW(y, n + 1);
  copied(n, x, y), SHOW(y, n + 1);
  int *bins = ints(257);
  counted(n, ints(n), opaque(256), bins), SHOW(bins, 257);
  unsigned char *a = bytes(n), *b = bytes(n), *c = bytes(n);
  overlapping(n - 1, opaque(201), a, b, c), SHOW(a, n), SHOW(b, n), SHOW(c, n);
  overlapping(n - 7, opaque(13), a, a + 5, c), SHOW(a, n), SHOW(c, n);
  read_on_the_way(n, y, y + 9), SHOW(y, n + 1);
  source_changes(n, x, y), SHOW(y, n + 1);
  EACH(stop, 1, 0) left_early(n, stop, a, b), SHOW(a, n), SHOW(b, n);
  left_early(n - 9, opaque(1), c, c + 9), SHOW(c, n);
  now_and_then(n, opaque(6), y);
  EACH(way, 0, 1, 2) either(n, way, y), SHOW(y, n);
  aliased(n, x, y + 1), aliased(n, y, y + 1), SHOW(y, n + 1);
  partly_cleared(n, x, y), SHOW(y, n);
  EACH(has_temporary, 0, 1) show_bytes("z", reused(n, has_temporary, x), n * sizeof *x);
  long table[4] = {opaque(8)};
  cleared_sizes(n, opaque(4), table, y), SHOW(y, n);
}
