/* Flat loops whose cursor wraps at the end of each row. A ragged last row or a start within a row falls back. */
// lifts: wraps_on_equal wraps_first ends_by_itself three_levels with_total ragged late_start
// falls back: ragged guard
// falls back: late_start guard
// lifts: periodic_steps in_rounds
// mapped as: 2-D in in_rounds
#include "../check.h"

#define FLAT_LOOP(name)                                                                                                \
  KERNEL int name(long cells, double *a, int width, int column) {                                                      \
    int row = 5;                                                                                                       \
    for (long i = 0; i < cells; i++) {                                                                                 \
      a[i] = a[i] * column + row;                                                                                      \
      if (++column == width)                                                                                           \
        column = 0, row++;                                                                                             \
    }                                                                                                                  \
    return 1000 * row + column;                                                                                        \
  }

FLAT_LOOP(wraps_on_equal)
FLAT_LOOP(ragged)
FLAT_LOOP(late_start)

KERNEL void wraps_first(unsigned char *pixel, unsigned char *end, unsigned width) {
  for (unsigned x = 0, y = 0; pixel != end; pixel += 3, x++) {
    if (x >= width)
      x = 0, y++;
    pixel[0] += x, pixel[1] ^= y, pixel[2] = x * y;
  }
}

/* The rounds could be shared too, as a scatter, but only with a copy of the picture for each thread. */
KERNEL void in_rounds(int rounds, unsigned char *start, unsigned char *end, unsigned width) {
  for (int round = 0; round < rounds; round++) {
    unsigned char *pixel = start;
    for (unsigned x = 0, y = 0; pixel != end; pixel += 3, x++) {
      if (x >= width)
        x = 0, y++;
      *pixel += x * y / (round + 1);
    }
  }
}

KERNEL void ends_by_itself(double *a, const double *by_column, long height, long width, long stride) {
  for (long row = 0, column = 0;;) {
    a[row * stride + column] += by_column[column] * row;
    int wraps = column + 1 >= width;
    column = wraps ? 0 : column + 1;
    row += wraps;
    if (wraps & (row >= height))
      break;
  }
}

KERNEL void three_levels(long cells, double *a, int width, int height) {
  int x = 0, y = 0, z = 0;
  for (long i = 0; i < cells; i++) {
    a[i] += x + 0.5 * y - 0.25 * z;
    if (++x == width) {
      x = 0;
      if (++y == height)
        y = 0, z++;
    }
  }
}

KERNEL long with_total(long cells, const int *a, int last) {
  long total = 0;
  int column = 1, row = 0;
  for (long i = 0; i < cells; i++) {
    total += (long)a[i] * column - row;
    if (++column > last)
      column = 1, row += 3;
  }
  return total;
}

/* A time loop with a counter that wraps runs for any number of steps. */
KERNEL void periodic_steps(int steps, int period, int n, double *a) {
  int phase = 0;
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < n; i++)
      a[i] = 0.5 * a[i] + phase;
    if (++phase == period)
      phase = 0;
  }
}

int main(void) {
  EACH(width, 1, 2, 67) {
    int cells = width * 60;
    double *a = doubles(cells);
    printf("%d\n", wraps_on_equal(cells, a, width, opaque(0)));
    printf("%d\n", ragged(cells - 1, a, width, opaque(0)));
    printf("%d\n", ragged(cells, a, width, opaque(0)));
    printf("%d\n", late_start(cells, a, width, opaque(0)));
    printf("%d\n", late_start(cells, a, width, opaque(1)));
    SHOW(a, cells);
    ends_by_itself(a, doubles(width), opaque(30), width, 2 * width);
    three_levels(cells, a, width, opaque(12));
    three_levels(cells, a, width, opaque(7));
    SHOW(a, cells);
    periodic_steps(opaque(7), opaque(3), cells, a);
    SHOW(a, cells);
    printf("%ld\n", with_total(cells, ints(cells), width));
    printf("%ld\n", with_total(cells, ints(cells), -width));
    unsigned char *picture = bytes(3 * cells);
    wraps_first(picture, picture + 3 * cells, width);
    wraps_first(picture, picture + 3 * cells, opaque(0));
    in_rounds(opaque(5), picture, picture + 3 * cells, width);
    SHOW(picture, 3 * cells);
  }
}
