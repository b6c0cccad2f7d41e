// Statements that branch on data, write only sometimes, or compute values that nothing uses.
// flags: -g
// lifts: if_else sometimes dead_value choose private_array
#include "../check.h"

KERNEL void if_else(int n, double *a, double *b) {
  for (int i = 0; i < n; i++) {
    double merged;
    if (a[i] > 0) {
      merged = a[i] / 3;
      b[i] += 1;
    } else {
      merged = b[i] * b[i];
    }
    a[i] = merged;
  }
}

KERNEL void sometimes(int n, double *a, const int *mask) {
  for (int i = 0; i < n; i++)
    if (mask[i] % 3 == 0)
      a[i] = i;
}

KERNEL void dead_value(int n, double *a, const double *ignored) {
  for (int i = 0; i < n; i++) {
    const double *unused = ignored + i;
    (void)unused;
    a[i] -= 2;
  }
}

KERNEL void choose(int n, double *a, const int *kind) {
  for (int i = 0; i < n; i++)
    switch (kind[i] & 7) {
    case 0:
      continue;
    case 1:
    case 5:
      a[i] *= a[i];
      break;
    case 2:
      a[i] += 1;
      /* fall through */
    default:
      a[i] = -a[i];
    }
}

KERNEL void private_array(int n, double *a, const int *pick) {
  for (int i = 0; i < n; i++) {
    double powers[24];
    powers[0] = 1;
    for (int k = 1; k < 24; k++)
      powers[k] = powers[k - 1] * a[i];
    a[i] = powers[pick[i]];
  }
}

int main(void) {
  EACH(n, 0, 1, 700) {
    double *a = doubles(n), *b = doubles(n);
    if_else(n, a, b);
    private_array(n, a, indices(n, 24));
    sometimes(n, a, ints(n));
    dead_value(n, a, NULL);
    choose(n, b, ints(n));
    SHOW(a, n);
    SHOW(b, n);
  }
}
