// Values that reach a kernel as bounds, operands, subscripts, or through loads that do not vary.
// lifts: bound_and_operand only_in_subscript loaded_bounds loaded_subscript loaded_base loaded_and_returned
#include "../check.h"

KERNEL void bound_and_operand(long n, int m, long *a) {
  for (long i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      a[i * m + j] += n * j + m;
}

KERNEL void only_in_subscript(int n, int shift, double *a, const double *b) {
  for (int i = 0; i < n; i++)
    a[i] += b[i + shift];
}

KERNEL void loaded_bounds(const int *first, const int *end, double *a) {
  for (int i = *first; i < *end; i++)
    a[i] *= 3;
}

KERNEL void loaded_subscript(int n, const int *row, double *a, const double *b) {
  for (int i = 0; i < n; i++)
    a[i] -= b[*row * n + i];
}

KERNEL void loaded_base(int n, double *const *table) {
  for (int i = 0; i < n; i++)
    table[1][i] += table[0][i];
}

KERNEL double loaded_and_returned(int n, double *a, const double *scale) {
  for (int i = 0; i < n; i++)
    a[i] *= *scale;
  return *scale;
}

int main(void) {
  EACH(n, 3, 300) {
    double *a = doubles(n), *b = doubles(3 * n), *table[] = {b, a};
    long *wide = fenced(sizeof(long) * n * 7);
    int two = 2;
    bound_and_operand(n, opaque(7), wide);
    only_in_subscript(n, -n, a, b + 3 * n);
    loaded_bounds(&two, &n, a);
    loaded_subscript(n, &two, a, b);
    loaded_base(n, table);
    printf("%a\n", loaded_and_returned(n, a, b));
    /* Now the loop changes the value that it loads. */
    printf("%a\n", loaded_and_returned(n, a, a + 1));
    SHOW(wide, n * 7);
    SHOW(a, n);
  }
}
