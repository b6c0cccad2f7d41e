/* Calls with the same product of their sizes, or with the same sizes and another switch, are not all idle. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void scale(int is_on, int rows, int columns, double *cells) {
  if (is_on)
    for (int i = 0; i < rows; i++)
      for (int j = 0; j < columns; j++)
        cells[i * columns + j] = cells[i * columns + j] / 3 + i;
}

int main(int argc, char **argv) {
  int side = atoi(argv[argc - 1]);
  double *cells = calloc(side * side, sizeof *cells);
  for (int call = 0; call < 3; call++) {
    scale(1, 30, 40, cells);
    scale(0, side, side, cells);
  }
  scale(1, side, side, cells);
  FILE *status = fopen("/proc/self/status", "r");
  int threads = 0;
  for (char line[256]; fgets(line, sizeof line, status);)
    sscanf(line, "Threads: %d", &threads);
  printf("%g\n%d threads\n", cells[side + 1], threads);
}
