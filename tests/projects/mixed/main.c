/* Calls the loops of other files, and has none of its own that could be lifted. */
#include <stdio.h>
#include <stdlib.h>

#include "mixed.h"

int main(int argc, char **argv) {
  int n = argc > 1 ? atoi(argv[1]) : 3000, calls = argc > 2 ? atoi(argv[2]) : 1;
  double *u = calloc(n, sizeof *u), *v = calloc(n, sizeof *v), sum = 0;
  for (int i = 0; i < n; i++)
    u[i] = rand() % 100;
  while (calls--)
    smooth(n, 2, u, v);
#ifdef WITH_SQUARE
  square(n, v, u);
#endif
#ifdef WITH_SHIFT
  shift(n, v);
#endif
  for (int i = 0; i < n; i++)
    sum = sum * 0.999 + ((volatile double *)u)[i] + v[i];
  printf("%a\n", sum);
  free(u);
  free(v);
}
