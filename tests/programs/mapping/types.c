// Narrow types lift. Types that devices lack may stay on the host, but must give the same bits.
// lifts: narrow flags
#include "../check.h"

KERNEL void narrow(int n, signed char *a, unsigned short *b) {
  for (int i = 0; i < n; i++) {
    b[i] = b[i] * 31 + a[i];
    a[i] = (signed char)(b[i] >> 5);
  }
}

KERNEL void flags(int n, _Bool *set, const double *x) {
  for (int i = 0; i < n; i++)
    set[i] = x[i] > 0;
}

#define CONVERTING(name, type)                                                                                         \
  KERNEL void name(int n, double *x) {                                                                                 \
    for (int i = 0; i < n; i++)                                                                                        \
      x[i] = (double)((type)(x[i] * 3) * (type)(i % 2) / 3) / 2 + 0.4;                                                 \
  }

CONVERTING(half, _Float16)
CONVERTING(extended, long double)
CONVERTING(quadruple, __float128)
CONVERTING(int128, __int128)
CONVERTING(int3, _BitInt(3))
CONVERTING(int80, _BitInt(80))
CONVERTING(int3000, _BitInt(3000))

int main(void) {
  int n = opaque(515);
  signed char *a = (signed char *)bytes(n);
  unsigned short *b = (unsigned short *)bytes(2 * n);
  _Bool *set = fenced(n);
  narrow(n, a, b);
  flags(n, set, doubles(n));
  SHOW(a, n);
  SHOW(b, n);
  SHOW(set, n);
  void (*const kernels[])(int, double *) = {half, extended, quadruple, int128, int3, int80, int3000};
  EACH(kind, 0, 1, 2, 3, 4, 5, 6) {
    double *x = doubles(n);
    kernels[kind](n, x);
    SHOW(x, n);
  }
}
