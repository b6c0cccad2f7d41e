// A GPU adds a sum in order in parallel chunks. The bits hold through ties, changes of sign, zeros and infinities.
// lifts: scale
// lifts on opencl: plain_sum dot single_sum balances relax
// also runs: cards
#include "../check.h"

enum { MOST = 60000, KINDS = 11 };

KERNEL void scale(int n, double factor, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[i] = factor * x[i];
}

KERNEL double plain_sum(int n, double total, const double *x) {
  for (int i = 0; i < n; i++)
    total += x[i];
  return total;
}

KERNEL double dot(int n, const double *x, const double *y) {
  double total = -0.0;
  for (int i = 0; i < n; i++)
    total += x[i] * y[i];
  return total;
}

KERNEL float single_sum(int n, const double *x) {
  float total = 0;
  for (int i = 0; i < n; i++)
    total -= (float)x[i];
  return total;
}

/* Several sums over a plane, one under a condition and one with two additions in a step. */
KERNEL void balances(int rows, int columns, const double *x, double *results) {
  double gains = 0, both = 1, squares = 0;
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < columns - 1; column++) {
      double here = x[row * columns + column];
      if (here > 0)
        gains += here;
      both = both + here - 0.5 * x[row * columns + column + 1];
      squares += here * here;
    }
  results[0] = gains;
  results[1] = both;
  results[2] = squares;
}

/* A sum beside stores and a maximum. */
KERNEL void relax(int rows, int columns, const double *x, double *y, double *results) {
  double squares = 0, largest = 0;
  for (int row = 1; row < rows; row++)
    for (int column = 0; column < columns; column++) {
      double change = 0.5 * (x[(row - 1) * columns + column] + x[row * columns + column]);
      y[row * columns + column] += change;
      squares += change * change;
      largest = change > largest ? change : largest;
    }
  results[0] = squares;
  results[1] = largest;
}

SUPPORT double term(int kind, int i) {
  double random = next_random() / 2147483659.0;
  switch (kind) {
  case 0: return random;
  case 1: return random - 0.5;
  case 2: return -random;
  /* Beside 2^53, every odd one is a tie. */
  case 3: return i == 0 ? 0x1p53 : next_random() % 5;
  case 4: return i == 0 ? 0x1p53 : i % 7000 == 0 ? 1 : 4;
  case 5: return i % 2 ? -1 : 1 + 0x1p-40;
  case 6: return i < 9000 ? -0.0 : i < 20000 ? 0 : exp((i - MOST) / 60.0);
  case 7: return i == 30000 ? INFINITY : random;
  case 8: return random * 0x1p-1070;
  /* The total sinks below a power of two, and comes back within one chunk. */
  case 9: return i == 0 ? 0x1p30 + 1 : i % 5000 == 17 ? -3 : i % 5000 == 40 ? 3 : random * 1e-5;
  default: return 0.1;
  }
}

SUPPORT void fill(int kind, double *x) {
  for (int i = 0; i < MOST; i++)
    x[i] = term(kind, i);
}

int main(void) {
  double *x = doubles(MOST), *y = doubles(MOST), *sums = doubles(6);
  for (int kind = 0; kind < KINDS; kind++) {
    fill(kind, x);
    EACH(n, 0, 1, 4095, 4096, 24577, MOST) {
      scale(n, -1, x, y);
      sums[3] = plain_sum(n, kind % 2 ? 0.0 : -0.0, y);
      sums[4] = dot(n, x, y);
      sums[5] = single_sum(n, x);
      balances(n / 50, 50, x, sums);
      printf("%d %d: %a %a %a", kind, n, sums[0], sums[1] == sums[1] ? sums[1] : 0, sums[2]);
      printf(" %a %a %a\n", sums[3], sums[4], sums[5]);
      relax(n / 70, 70, x, y, sums);
      SHOW_REALS(sums, 2);
      SHOW_REALS(y, n);
    }
  }
}
