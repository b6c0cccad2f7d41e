/* A time loop that launches the same two kernels at every step. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void stir(int n, int steps, unsigned *restrict a, unsigned *restrict b) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      b[i] = a[i] * 3 + a[n - 1 - i] + i;
    for (int i = 0; i < n; i++)
      a[i] = b[i] ^ b[n - 1 - i] >> 3;
  }
}

int main(int argc, char **argv) {
  if (argc < 3) return 2;
  int n = 300, steps = atoi(argv[1]);
  unsigned *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b);
  for (int calls = atoi(argv[2]); calls > 0; calls--) {
    stir(n, steps, a, b);
    printf("%u %u\n", a[0], a[n - 1]);
  }
}
