// Rows of different lengths are written by loops that may have to be taken back.
// shares: packed_rows separate_rows
// is interrupted: packed_rows separate_rows
// own flags: --gridlift-targets=cpu
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 20000, LONGEST = 37 };

__attribute__((noinline)) int packed_rows(int rows, const int *starts, double *values) {
  for (int i = 0; i < rows; i++) {
    double level = i;
    for (int k = starts[i]; k < starts[i + 1]; k++)
      values[k] = level = sqrt(level + values[k]);
    if (level > 1e4)
      return i;
  }
  return -1;
}

__attribute__((noinline)) int separate_rows(int rows, const int *lengths, double *const *values) {
  for (int i = 0; i < rows; i++) {
    double level = i, *row = values[i];
    for (int k = 0, length = lengths[i]; k < length; k++)
      row[k] = level = sqrt(level + row[k]);
    if (level > 1e4)
      return i;
  }
  return -1;
}

static int starts[ROWS + 1], lengths[ROWS];
static double packed[ROWS * LONGEST], *separate[ROWS];

static void run(int rows) {
  int ends[] = {packed_rows(rows, starts, packed), separate_rows(rows, lengths, separate)};
  double digest = 0;
  for (int i = 0; i < ROWS; i++)
    for (int k = 0; k < lengths[i]; k++)
      digest += (i % 7 + 1) * packed[starts[i] + k] + (i % 5 + 1) * separate[i][k];
  printf("%d %d %.17g\n", ends[0], ends[1], digest);
}

int main(void) {
  for (int i = 0; i < ROWS; i++) {
    lengths[i] = i * 11 % LONGEST;
    starts[i + 1] = starts[i] + lengths[i];
    separate[i] = calloc(lengths[i], sizeof(double));
  }
  run(ROWS);
  run(ROWS);
  int last_row = ROWS / 2 + 1;
  packed[starts[last_row + 1] - 1] = separate[last_row][lengths[last_row] - 1] = 1e12;
  run(ROWS);
  for (int i = 0; i < ROWS; i++)
    free(separate[i]);
}
