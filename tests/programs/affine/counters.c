// Counters of every width, sign, step and direction.
// lifts: unsigned_long narrow downward strided not_equal inclusive bumped_pointer
#include "../check.h"

KERNEL void unsigned_long(size_t n, double *y, const double *x) {
  for (size_t i = 0; i < n; i++)
    y[i] += 3 * x[i];
}

KERNEL void narrow(unsigned short rows, unsigned char columns, float *a) {
  for (unsigned short i = 0; i < rows; i++)
    for (unsigned char j = 0; j < columns; j++)
      a[i * columns + j] *= i - j;
}

KERNEL void downward(int n, double *y, const double *x) {
  for (int i = n - 1; i >= 0; i--)
    y[i] = x[n - 1 - i] - y[i];
}

KERNEL void strided(long n, double *y, const double *x) {
  for (long i = 2; i < n; i += 3)
    y[i] = x[i - 1] * x[i - 2];
}

KERNEL void not_equal(unsigned n, double *y) {
  for (unsigned i = 0; i != n; ++i)
    y[i] = y[i] * i;
}

KERNEL void inclusive(int first, int last, double *y) {
  for (int i = first; i <= last; i++)
    y[i - first] += i;
}

KERNEL void bumped_pointer(double *to, const double *from, const double *end) {
  while (from != end)
    *to++ -= 0.5 * *from++;
}

int main(void) {
  EACH(n, 0, 1, 31, 32, 33, 255, 1025) {
    double *x = doubles(n), *y = doubles(n);
    float *a = floats(n * 37);
    unsigned_long(n, y, x);
    narrow(n, opaque(37), a);
    downward(n, y, x);
    strided(n, y, x);
    not_equal(n, y);
    inclusive(-7, n - 8, y);
    bumped_pointer(y, x, x + n);
    SHOW(y, n);
    SHOW(a, n * 37);
  }
}
