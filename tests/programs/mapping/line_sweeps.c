// A thread of a GPU loads several steps of its line at once, and keeps what one step leaves for the next.
// lifts: eliminate column_sums two_fields
// mapped as: with its loads in batches in eliminate column_sums two_fields
#include "../check.h"

enum { WIDTH = 70 };

/* Each step finishes its own row and updates the two after it, as a solver for five diagonals does. */
KERNEL void eliminate(int rows, double (*restrict band)[WIDTH][2], double (*restrict right)[WIDTH]) {
  for (int line = 0; line < WIDTH; line++)
    for (int row = 0; row < rows - 2; row++) {
      double inverse = 1 / (3 + band[row][line][0]);
      band[row][line][1] *= inverse;
      right[row][line] *= inverse;
      right[row + 1][line] -= band[row + 1][line][1] * right[row][line];
      band[row + 1][line][0] -= 0.25 * band[row][line][1];
      right[row + 2][line] -= 0.5 * right[row][line];
    }
}

KERNEL void column_sums(int rows, int columns, const float *a, const float *weights, float *sums) {
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < columns; column++)
      sums[column] += a[row * columns + column] * weights[row];
}

/* The rows lie a distance apart that only the call knows. */
KERNEL void two_fields(int rows, int columns, double *restrict u, double *restrict v) {
  for (int column = 0; column < columns; column++)
    for (int row = 1; row < rows; row++) {
      u[row * columns + column] += 0.5 * v[(row - 1) * columns + column];
      v[row * columns + column] -= 0.25 * u[(row - 1) * columns + column] * u[row * columns + column];
    }
}

int main(void) {
  EACH(rows, 1, 2, 3, 9, 10, 16, 17, 18, 35, 100) {
    double *band = doubles(rows * WIDTH * 2), *right = doubles(rows * WIDTH);
    eliminate(rows, (double (*)[WIDTH][2])band, (double (*)[WIDTH])right);
    SHOW(band, rows * WIDTH * 2);
    SHOW(right, rows * WIDTH);
    EACH(columns, 1, 64, 65) {
      float *sums = floats(columns);
      column_sums(rows, columns, floats(rows * columns), floats(rows), sums);
      SHOW(sums, columns);
      double *u = doubles(rows * columns), *v = doubles(rows * columns);
      two_fields(rows, columns, u, v);
      SHOW(u, rows * columns);
      SHOW(v, rows * columns);
    }
  }
}
