// `errno` is that of the last call that failed, in whichever nest and step.
// lifts: roots roots_and_powers
// device tolerance: 1e-12
#include "../check.h"
#include <errno.h>
#include <math.h>

enum { CELLS = 5000 };

KERNEL void roots(int steps, int cells, double *restrict level, double *restrict root) {
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < cells; i++)
      root[i] = sqrt(level[cells - 1 - i]);
    for (int i = 0; i < cells; i++)
      level[i] = fabs(level[i]) + (root[i] > 1);
  }
}

KERNEL void roots_and_powers(int steps, int cells, double *restrict level, double *restrict root) {
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < cells; i++)
      root[i] = sqrt(level[cells - 1 - i]) > 1;
    for (int i = 0; i < cells; i++)
      level[i] = root[i] + (exp(level[i]) > 2);
  }
}

__attribute__((optnone)) int main(void) {
  double *level = doubles(CELLS), *root = doubles(CELLS);
  for (int way = 0; way < 8; way++) {
    for (int i = 0; i < CELLS; i++)
      level[i] = 0.5;
    if (way & 1)
      level[40] = -1;
    if (way & 2)
      level[4000] = 1e9;
    errno = EINTR;
    (way & 4 ? roots_and_powers : roots)(3, CELLS, level, root);
    printf("%d\n", errno);
    SHOW(level, CELLS);
  }
}
