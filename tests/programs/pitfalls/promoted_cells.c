// An element that stays in a register across a loop is loaded and stored only where the source's footprints say.
// lifts: read_in_part written_in_part set_at_first set_at_last
#include "../check.h"

// The last two elements of `a` are written and never read.
KERNEL void read_in_part(unsigned n, int rounds, int *a, const int *b, int *c) {
  for (int round = 0; round < rounds; round++) {
    for (unsigned i = 1; i < n - 1; i++)
      c[i] = b[i] * a[i - 1] + i;
    memset(a, 63, n * sizeof *a);
  }
}

// A store of the value that was there still counts, as the zeros of `b` get.
KERNEL unsigned long written_in_part(unsigned n, unsigned m, int rounds, const unsigned *a, unsigned *b) {
  unsigned long sum = 0;
  for (int round = 0; round < rounds; round++) {
    for (unsigned i = 0; i < m; i++)
      sum += a[i] * b[i];
    for (unsigned i = 0; i < n; i++)
      b[i] += b[i] * a[i];
  }
  return sum;
}

// The old value is never read, and only every other element is written.
KERNEL void set_at_first(int n, int rounds, const int *x, int *kept, int *y) {
  for (int round = 0; round < rounds; round++)
    for (int i = 0; i < n; i++) {
      if (round % 4 == 0)
        kept[2 * i] = x[i] & round;
      y[i] += kept[2 * i] + round;
    }
}

KERNEL void set_at_last(int n, int rounds, const int *x, int *kept, int *y) {
  for (int round = 0; round < rounds; round++)
    for (int i = 0; i < n; i++) {
      y[i] += kept[i] + round;
      if (round == rounds - 1)
        kept[i] &= x[i];
    }
}

int main(void) {
  int n = opaque(3001);
  int *a = ints(2 * n), *b = ints(n), *c = ints(n);
  EACH(rounds, 0, 1, 6) {
    written_in_part(n, n / 2, rounds, (unsigned *)b, (unsigned *)c), SHOW(c, n);
    printf("%lu\n", written_in_part(n / 2, n, rounds, (unsigned *)b, (unsigned *)c)), SHOW(c, n);
    c = ints(n);
    set_at_first(n, rounds, b, a, c), SHOW(a, 2 * n), SHOW(c, n);
    set_at_last(n, rounds, b, a, c), SHOW(a, 2 * n), SHOW(c, n);
    int *bits = calloc(n, sizeof *bits);
    bits[n / 2] = 1;
    read_in_part(n, rounds, a, bits, c), SHOW(a, n), SHOW(c, n);
    a = ints(2 * n), c = ints(n);
  }
}
