/* The same sizes give calls of under a microsecond at first, and calls of a third of a millisecond once the data has changed. */
#include <stdio.h>

enum { CELLS = 400 };

__attribute__((noinline)) void refine(int count, const double *from, double *to) {
  for (int i = 0; i < count; i++)
    if (from[i] > 1) {
      double root = from[i];
      for (int round = 0; round < 200; round++)
        root = 0.5 * (root + from[i] / root);
      to[i] = root;
    }
}

static double from[CELLS], to[CELLS];
static volatile int count = CELLS;

static int count_threads(void) {
  FILE *status = fopen("/proc/self/status", "r");
  int threads = 0;
  for (char line[256]; fgets(line, sizeof line, status);)
    sscanf(line, "Threads: %d", &threads);
  fclose(status);
  return threads;
}

int main(void) {
  for (volatile int call = 0; call < 50000; call++)
    refine(count, from, to);
  for (volatile int i = 0; i < CELLS; i++)
    from[i] = 4;
  /* The runtime lets up to 4,000 brief calls pass without a look. */
  for (volatile int call = 0; call < 8000 && count_threads() == 1; call++)
    refine(count, from, to);
  refine(count, from, to);
  printf("%g\n%d threads\n", to[CELLS - 1], count_threads());
}
