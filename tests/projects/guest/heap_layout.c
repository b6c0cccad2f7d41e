/* The calls are large enough for the runtime to keep a record of them, and too small to leave the original loop. */
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 5000, CALLS = 20 };

__attribute__((noinline)) void shift(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] = x[i] * 0.5 + 1;
}

int main(void) {
  double *first = calloc(COUNT, sizeof *first);
  for (volatile int call = 0; call < CALLS; call++)
    shift(COUNT, first);
  double *volatile second = calloc(COUNT, sizeof *second);
  printf("%g, %td bytes apart\n", first[9], (char *)second - (char *)first);
}
