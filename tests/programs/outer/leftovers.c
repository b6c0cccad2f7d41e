// Variables that every real case assigns, though the compiler must allow for one that does not.
// shares: by_setting by_data with_running_index
// is interrupted: by_data
// flags: -O2
// own flags: --gridlift-targets=cpu
#include <math.h>
#include <stdio.h>

enum { ROWS = 200, COLUMNS = 30 };
double results[ROWS][COLUMNS];
int kinds[ROWS][COLUMNS];

__attribute__((noinline)) double by_setting(int rows, int kind) {
  double near = 1, far = 2;
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < COLUMNS; j++) {
      if (kind == 1)
        near = sin(i + j), far = cos(i - j);
      else if (kind == 2)
        near = exp(-j), far = log(1 + i);
      results[i][j] = atan2(near, far + 3) + tanh(near * j);
    }
  return near + far;
}

__attribute__((noinline)) double by_data(int rows) {
  double factor = 5;
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < COLUMNS; j++) {
      if (kinds[i][j] == 0)
        factor = sin(i + j);
      else if (kinds[i][j] == 1)
        factor = cos(i * j);
      results[i][j] = atan2(factor, j + 1) + tanh(factor * i);
    }
  return factor;
}

// The optimiser counts the innermost loop by `at`.
__attribute__((noinline)) void with_running_index(const int *limits, int kind, double *out) {
  double height = 0;
  size_t at = 0;
  int first_row = limits[0], last_row = limits[1], first = limits[2], last = limits[3];
  for (int i = first_row; i <= last_row; i++)
    for (int j = first; j <= last; j++, at++) {
      if (kind == 1)
        height = sin(i + 0.5 * j);
      else if (kind == 2)
        height = cos(i - 0.5 * j);
      out[at] = atan2(height, i) + tanh(height);
    }
}

static void show(double last) {
  double digest = 0;
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++)
      digest += results[i][j] * ((i + j) % 7);
  printf("%.17g %.17g\n", digest, last);
}

int main(void) {
  for (int kind = 1; kind <= 3; kind++)
    show(by_setting(ROWS, kind));
  with_running_index((int[]){1, ROWS, -3, COLUMNS - 4}, 2, results[0]), show(0);
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++)
      kinds[i][j] = (i + j / 3) % 2;
  show(by_data(ROWS));
  kinds[20][7] = 2;
  kinds[150][0] = 2;
  show(by_data(ROWS));
}
