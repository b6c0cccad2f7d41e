// Only what a loop touches may cross the bus: all around it here is unmapped, or must keep its value.
// lifts: far_offset every_other one_side negative_offset
#include "../check.h"

KERNEL void far_offset(int first, int n, double *a) {
  for (int i = first; i < first + n; i++)
    a[i] += i;
}

KERNEL void every_other(int n, double *a) {
  for (int i = 0; i < n; i++)
    a[2 * i] = i;
}

KERNEL void one_side(int n, int left, double *a, double *b) {
  for (int i = 0; i < n; i++)
    if (left)
      a[i] += 1;
    else
      b[i] += 2;
}

KERNEL void negative_offset(int n, double *end) {
  for (int i = -n; i < 0; i++)
    end[i] *= i;
}

int main(void) {
  int n = opaque(1024), far = opaque(100000000);
  double *a = doubles(n), *b = doubles(2 * n - 1);
  far_offset(far, n, (double *)((uintptr_t)a - sizeof *a * far));
  every_other(n, b);
  one_side(n, opaque(1), a, NULL);
  one_side(n, opaque(0), NULL, a);
  negative_offset(n, a + n);
  SHOW(a, n);
  SHOW(b, 2 * n - 1);
}
