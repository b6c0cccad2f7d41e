// A sparse product that adds to a multiple of its output. Some rows are empty.
// lifts: multiply
// variants: 2
#include "../check.h"

KERNEL void multiply(int rows, double beta, const int *starts, const int *columns, const double *a, const double *x,
                     double *y) {
  for (int row = 0; row < rows; row++) {
    double sum = beta * y[row];
    for (int i = starts[row]; i < starts[row + 1]; i++)
      sum += a[i] * x[columns[i]];
    y[row] = sum;
  }
}

__attribute__((optnone)) int main(void) {
  int rows = 300, *starts = ints(rows + 1), *lengths = indices(rows, 90);
  starts[0] = 0;
  for (int row = 0; row < rows; row++)
    starts[row + 1] = starts[row] + (row % 4 ? lengths[row] : 0);
  double *y = doubles(rows);
  multiply(rows, 0.5, starts, indices(starts[rows], rows), doubles(starts[rows]), doubles(rows), y), SHOW(y, rows);
}
