/* Heat spreads through a square plate whose top edge is hot. */
#include <stdio.h>
#include <stdlib.h>

static void diffuse(int n, int steps, double *now, double *next) {
  for (int step = 0; step < steps; step++) {
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++)
        next[y * n + x] =
            0.25 * (now[(y - 1) * n + x] + now[(y + 1) * n + x] + now[y * n + x - 1] + now[y * n + x + 1]);
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++)
        now[y * n + x] = next[y * n + x];
  }
}

int main(int argc, char **argv) {
  int n = argc > 1 ? atoi(argv[1]) : 2000, steps = argc > 2 ? atoi(argv[2]) : 300;
  if (n < 3 || n > 40000) {
    fprintf(stderr, "usage: heat [side from 3 to 40000] [steps]\n");
    return 2;
  }
  double *now = calloc((size_t)n * n, sizeof *now), *next = calloc((size_t)n * n, sizeof *next);
  if (!now || !next) {
    perror("heat");
    return 1;
  }
  for (int cell = 0; cell < n * n; cell++)
    now[cell] = cell < n ? 100 : 20;

  diffuse(n, steps, now, next);

  double total = 0;
  for (int cell = 0; cell < n * n; cell++)
    total += now[cell];
  printf("mean temperature %.17g\n", total / n / n);
  free(now);
  free(next);
}
