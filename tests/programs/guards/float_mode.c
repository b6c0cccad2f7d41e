// Workers take the caller's rounding mode and hand back their exceptions. A GPU cannot, so the host runs those calls.
// lifts: thirds
// falls back: thirds unavailable
#include "../check.h"
#include <fenv.h>

KERNEL void thirds(int n, double *y, const double *x) {
  for (int i = 0; i < n; i++)
    y[i] = 3 / x[i];
}

int main(void) {
  int n = opaque(100000);
  double *x = doubles(n), *y = doubles(n);
  x[n - 5] = 0;
  EACH(mode, FE_TONEAREST, FE_UPWARD, FE_TOWARDZERO) {
    fesetround(mode);
    feclearexcept(FE_ALL_EXCEPT);
    thirds(n, y, x);
    printf("%d %d\n", fegetround() == mode, mode == FE_TONEAREST || fetestexcept(FE_DIVBYZERO));
    SHOW(y, n);
  }
}
