// A region of many nests, whose guards lie in routines of their own. A later guard fails if the arrays overlap.
// lifts: chain
#include "../check.h"

#define STAGE(to, from, weight)                                                                                        \
  for (int i = 1; i < n - 1; i++)                                                                                      \
    for (int j = 0; j < m; j++)                                                                                        \
      to[i * m + j] = from[(i - 1) * m + j] * weight + from[(i + 1) * m + j];

KERNEL int chain(int n, int m, int steps, int *a, int *b, int *c, int *d, int *e) {
  int total = 0;
  for (int step = 0; step < steps; step++) {
    STAGE(b, a, 3)
    STAGE(c, b, 5)
    STAGE(d, c, 7)
    for (int i = 0; i < n * m; i++)
      total ^= d[i];
    STAGE(e, d, total % 2)
    STAGE(a, e, -1)
  }
  return total;
}

int main(void) {
  EACH(n, 0, 3, 40, 300) {
    int m = opaque(170), cells = n * m + m;
    int *a = ints(cells), *b = ints(cells), *c = ints(cells), *d = ints(cells), *e = ints(cells);
    printf("%d\n", chain(n, m, 2, a, b, c, d, e));
    SHOW(a, cells);
    printf("%d\n", chain(n, m, 1, ints(cells), b, c, c + m, e));
    SHOW(e, cells);
  }
}
