/* The steps could be shared out with their updates in order, but each has enough cells for all threads. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void steps(int count, long rows, long columns, double *cells) {
  for (int t = 0; t < count; t++)
    for (long i = 0, j = 0; i < rows;) {
      cells[i * columns + j] = 0.5 * cells[i * columns + j] + sqrt((double)(i * i + j * j + t));
      if (++j == columns)
        j = 0, i++;
    }
}

int main(void) {
  volatile long side = 1000;
  double *cells = calloc(side * side, sizeof *cells);
  steps(10, side, side, cells);
  printf("%a\n", cells[7777]);
}
