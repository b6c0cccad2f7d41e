// Each round sums down the later columns and then updates them, so the threads keep their columns for both.
// lifts: project
// mapped as: in the strips of the sums before in project
// also runs: threads
#include "../check.h"

KERNEL void project(int rows, int n, int rounds, double (*restrict a)[n], double (*restrict axis)[n],
                    double (*restrict weight)[n]) {
  for (int k = 0; k < rounds; k++) {
    for (int i = 0; i < rows; i++)
      axis[i][k] = a[i][k] / rows;
    for (int j = k + 1; j < n; j++) {
      weight[k][j] = 0;
      for (int i = 0; i < rows; i++)
        weight[k][j] += axis[i][k] * a[i][j];
      for (int i = 0; i < rows; i++)
        a[i][j] -= axis[i][k] * weight[k][j];
    }
  }
}

int main(void) {
  int sizes[][2] = {{1, 4}, {130, 66}, {7, 131}, {300, 200}};
  for (int size = 0; size < 4; size++) {
    int rows = opaque(sizes[size][0]), n = opaque(sizes[size][1]);
    double *a = doubles(rows * n), *axis = doubles(rows * n), *weight = doubles(4 * n);
    project(rows, n, opaque(4), (void *)a, (void *)axis, (void *)weight);
    SHOW(a, rows * n);
    SHOW(weight, 4 * n);
  }
}
