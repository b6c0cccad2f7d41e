// Bounds and scalars that have given wrong answers or crashes elsewhere.
#include "../check.h"

short deep[5][6][7][9];
unsigned long long folded[6][9];

KERNEL void mixed_counters(signed char first, unsigned short limit, long long last) {
  __builtin_assume(limit <= 6);
  for (signed char a = first; a < 3; a++)
    for (unsigned short b = 0; b < limit; b++)
      for (long long c = last; c > 0; c -= 2)
        for (unsigned d = 1; d < (b > 4u ? b : 4u) + 3; d++) {
          deep[a + 2][b][c][d] += (short)(a * b - c * d);
          folded[b][d] = folded[b][d] * 3 + (unsigned)deep[a + 2][b][c][d - 1];
        }
}

KERNEL void unsigned_maximum(unsigned n, unsigned m, int *a) {
  for (unsigned i = 0; i < (n - 3 > m ? m : n - 3); i++)
    a[i] += (int)i;
}

KERNEL int never_defined(int n, int *a) {
  int found = 11;
  for (int i = 0; i < n; i++) {
    a[i] *= 3;
    for (int j = n; j < i; j++)
      found = a[j];
  }
  return found;
}

static double spread(int m, const double *work) { return work[m - 1] - work[0]; }

KERNEL void private_of_unknown_size(int n, int m, double *out) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double work[m];
      for (int k = 0; k < m; k++)
        work[k] = out[i * n + j] * k + j;
      out[i * n + j] = spread(m, work);
    }
}

int main(void) {
  mixed_counters(opaque(-2), opaque(6), opaque(6));
  SHOW(deep, 5);
  SHOW(folded, 6);
  EACH(n, 0, 2, 3, 50) {
    int *a = ints(400);
    double *out = doubles(n * n);
    unsigned_maximum(n, opaque(400), a);
    printf("%d\n", never_defined(n, a));
    private_of_unknown_size(n, opaque(13), out);
    SHOW(a, 400);
    SHOW(out, n * n);
  }
}
