/* The loop that `gridlift doctor` tries on each device. Every value is exact. */
#include <stdlib.h>

__attribute__((noinline)) void scale(int n, float *y) {
  for (int i = 0; i < n; i++)
    y[i] = y[i] * 2 + (float)i;
}

int main(int argc, char **argv) {
  (void)argv;
  int n = 100000 * argc;
  float *y = calloc(n, sizeof *y);
  scale(n, y);
  scale(n, y);
  for (int i = 0; i < n; i++)
    if (((volatile float *)y)[i] != 3 * (float)i)
      return 1;
}
