// The original of a loop that may pause must still test its arrays for overlap before it uses vectors.
// is refused: shift_rows
// flags: -O2
// own flags: --gridlift-targets=cpu
#include <math.h>
#include <stdio.h>

enum { ROWS = 100, COLUMNS = 5 };
int tracing;
double values[ROWS * COLUMNS + COLUMNS], levels[ROWS];

__attribute__((noinline)) void shift_rows(int rows, int columns, int pitch, double *to, const double *from) {
  for (int i = 0; i < rows; i++) {
    if (tracing)
      puts("row");
    for (int j = 0; j < columns; j++)
      to[i * pitch + j] = from[i + j];
    double level = i;
    for (int j = 0; j < columns; j++)
      level = sqrt(level + to[i * pitch + j]);
    levels[i] = level;
  }
}

int main(int argc, char **argv) {
  tracing = argv[1] != NULL;
  for (int i = 0; i < ROWS * COLUMNS; i++)
    values[i] = i;
  shift_rows(ROWS, COLUMNS + 1 - argc, COLUMNS + 1 - argc, values, values + 1);
  double digest = 0;
  for (int i = 0; i < ROWS; i++)
    digest += levels[i] + values[i] * (i % 7);
  printf("%.17g\n", digest);
}
