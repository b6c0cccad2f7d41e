// Integer reductions need no flag.
// lifts: several conditional into_struct histogram argument_of_minimum
#include "../check.h"

struct summary {
  long sum;
  int low, high;
};

KERNEL unsigned several(int n, const unsigned *a) {
  unsigned product = 1, all = ~0u, any = 0, parity = 0;
  for (int i = 0; i < n; i++) {
    product *= a[i] | 1;
    all &= a[i] | 0x5555;
    any |= a[i] & 0x707;
    parity ^= a[i];
  }
  return product + 3 * all + 5 * any + 7 * parity;
}

KERNEL int conditional(int n, const double *x) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (x[i] > 0.25)
      count++;
  return count;
}

KERNEL void into_struct(int n, const short *a, struct summary *s) {
  for (int i = 0; i < n; i++) {
    s->sum += a[i];
    s->low = a[i] < s->low ? a[i] : s->low;
    s->high = a[i] > s->high ? a[i] : s->high;
  }
}

KERNEL void histogram(int n, const int *bin, const int *weight, long *totals) {
  for (int i = 0; i < n; i++)
    totals[bin[i]] += weight[i];
}

KERNEL int argument_of_minimum(int n, const int *a) {
  int best = 1 << 30, where = -1;
  for (int i = 0; i < n; i++)
    if (a[i] < best) {
      best = a[i];
      where = i;
    }
  return where;
}

int main(void) {
  EACH(n, 0, 1, 257, 70001) {
    struct summary s = {1, 99, -99};
    long *totals = fenced(50 * sizeof(long));
    into_struct(n, (short *)bytes(2 * n), &s);
    histogram(n, indices(n, 50), ints(n), totals);
    printf("%u\n", several(n, (unsigned *)ints(n)));
    printf("%d\n", conditional(n, doubles(n)));
    printf("%d %ld %d %d\n", argument_of_minimum(n, ints(n)), s.sum, s.low, s.high);
    SHOW(totals, 50);
  }
}
