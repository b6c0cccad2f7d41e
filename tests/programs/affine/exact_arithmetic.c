// Division and square roots round correctly, subnormals survive, and a square root keeps its precision.
// lifts: divide roots tiny
#include "../check.h"

KERNEL void divide(int n, float *y, const float *x) {
  for (int i = 0; i < n; i++)
    y[i] = y[i] / x[i];
}

KERNEL void roots(int n, double *wide, float *narrow, const float *x) {
  for (int i = 0; i < n; i++) {
    wide[i] = sqrt(fabsf(x[i]));
    narrow[i] = sqrtf(x[i] * x[i] + 2);
  }
}

KERNEL void tiny(int n, float *y, double *z, float small, double smaller) {
  for (int i = 0; i < n; i++) {
    y[i] *= small;
    z[i] *= smaller;
  }
}

int main(void) {
  int n = opaque(20011);
  float *x = floats(n), *y = floats(n), *narrow = floats(n);
  double *wide = doubles(n);
  divide(n, y, x);
  roots(n, wide, narrow, x);
  SHOW(y, n);
  SHOW(wide, n);
  SHOW(narrow, n);
  tiny(n, x, wide, 1e-40f, 1e-310);
  SHOW(x, n);
  SHOW(wide, n);
}
