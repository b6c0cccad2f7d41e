/* Repeats a call that is too short to repay a driver's start, until the driver's double shows a launch. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 20000 };
float a[N];

__attribute__((noinline)) void iterate(int n, int steps) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < steps; k++)
      a[i] = a[i] * 0.5f + k;
}

static int has_launched(void) {
  static char trace[1 << 16];
  FILE *file = fopen(getenv("DOUBLE_TRACE"), "r");
  size_t bytes = fread(trace, 1, sizeof trace, file);
  fclose(file);
  return memmem(trace, bytes, "cuLaunchKernel", strlen("cuLaunchKernel")) != NULL;
}

int main(int argc, char **argv) {
  while (!has_launched())
    iterate(N, argc > 1 ? atoi(argv[1]) : 2000);
}
