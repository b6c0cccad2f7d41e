// Inner loops that neighbouring points leave at different times, by their own test or at a common limit.
// lifts: escape_times halvings settle
// mapped as: vector in escape_times halvings settle
#include "../check.h"

KERNEL void escape_times(int n, int limit, const double *restrict start, int *restrict steps) {
  for (int i = 0; i < n; i++) {
    double x = 0, y = 0;
    int count = 0;
    while (count < limit && x * x + y * y <= 4) {
      double next = x * x - y * y + start[i];
      y = 2 * x * y + start[i] / 3;
      x = next;
      count++;
    }
    steps[i] = count;
  }
}

// Some points never enter the loop, and a byte and a truth value pass through it.
KERNEL void halvings(int n, const double *restrict size, int *restrict found) {
  for (int i = 0; i < n; i++) {
    double rest = size[i];
    unsigned char mixed = 200;
    _Bool was_near = 0;
    int count = 0;
    for (; rest > 0.01; count++) {
      was_near |= rest * rest < 0.0004;
      mixed = (unsigned char)(mixed * 5 + count);
      rest *= 0.8;
    }
    found[i] = count * 1000 + mixed * 2 + was_near;
  }
}

// Each point has a limit of its own.
KERNEL void settle(int n, const int *restrict limit, float *restrict x, int *restrict used) {
  for (int i = 0; i < n; i++) {
    float value = x[i];
    int step = 0;
    for (; step < limit[i] && value * value > 0.001f; step++)
      value = value * (0.9f - value * value / 8);
    x[i] = value;
    used[i] = step;
  }
}

int main(void) {
  EACH(n, 1, 7, 8, 9, 1000) {
    int *counts = ints(n);
    EACH(limit, 0, 1, 2, 30) {
      escape_times(n, limit, doubles(n), counts);
      SHOW(counts, n);
    }
    halvings(n, doubles(n), counts);
    SHOW(counts, n);
    float *x = floats(n);
    settle(n, indices(n, 40), x, counts);
    SHOW(x, n), SHOW(counts, n);
  }
}
