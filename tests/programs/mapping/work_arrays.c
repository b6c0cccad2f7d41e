// Solvers whose lines or planes share work arrays. A GPU runs each statement for all of them at once, so a call makes
// a few launches however many planes there are.
// lifts: lines planes rims blocks
// launches: lines 8
// launches: planes 6
// launches: rims 10
// launches: blocks 8
// is refused: blocks
// shares: blocks
// falls back: unfilled guard
// also runs: cards
#include "../check.h"

/* Tridiagonal systems along the rows. */
KERNEL void lines(int n, double u[n][n][n], double *pivot, double *source) {
  for (int k = 0; k < n; k++)
    for (int j = 0; j < n; j++) {
      for (int i = 0; i < n; i++)
        source[i] = u[k][j][i] + k;
      pivot[0] = 0.25;
      for (int i = 1; i < n; i++) {
        pivot[i] = 1 / (4 - pivot[i - 1]);
        source[i] += pivot[i] * source[i - 1];
      }
      for (int i = n - 2; i >= 0; i--)
        u[k][j][i] = source[i] + pivot[i] * u[k][j][i + 1];
    }
}

/* The sweep runs across the rows, with the independent loop inside it. The first column of `factor` is never written. */
KERNEL void planes(int n, double u[n][n][n], double factor[n][n]) {
  for (int k = 0; k < n; k++) {
    for (int j = 0; j < n; j++)
      for (int i = 1; i < n; i++)
        factor[j][i] = u[k][j][i - 1] / 3;
    for (int j = 1; j < n; j++)
      for (int i = 1; i < n; i++)
        u[k][j][i] -= factor[j - 1][i] * u[k][j - 1][i];
  }
}

/* The first and the last row have sizes of their own, which only the guard can compare with the others. */
KERNEL void rims(int n, int width, int last, double (*u)[40][40], double (*restrict edged)[41]) {
  for (int k = 0; k < n; k++) {
    for (int i = 0; i < width; i++)
      edged[0][i] = k, edged[last][i] = -k;
    for (int j = 1; j < n - 1; j++)
      for (int i = 0; i < n; i++)
        edged[j][i] = u[k][j][i] / 3;
    for (int j = 1; j < n - 1; j++)
      for (int i = 0; i < n; i++)
        u[k][j][i] = edged[j - 1][i] - edged[j + 1][i];
  }
}

int extent[3];
double (*matrix)[2][2];

/* Its sizes are global, so the optimiser loads them again after each call of `memset`. */
KERNEL void blocks(double (*u)[40][40][2]) {
  int last = extent[0] - 1;
  for (int k = 1; k < extent[2] - 1; k++)
    for (int j = 1; j < extent[1] - 1; j++) {
      memset(matrix[0], 0, sizeof matrix[0]);
      for (int i = 1; i <= last; i++)
        for (int m = 0; m < 2; m++) {
          matrix[i][m][0] = u[k][j][i][m] / 2;
          matrix[i][m][1] = u[k][j][i - 1][m] / 4;
        }
      for (int i = last; i >= 1; i--)
        for (int m = 0; m < 2; m++)
          u[k][j][i - 1][m] -= matrix[i - 1][m][0] * u[k][j][i][0] + matrix[i][m][1] * u[k][j][i][1];
    }
}

/* Where `filled` is less than `n`, the end of `line` passes from each row to the next. */
KERNEL void unfilled(int n, int filled, double u[n][n][n], double *line) {
  for (int k = 0; k < n; k++)
    for (int j = 0; j < n; j++) {
      for (int i = 0; i < filled; i++)
        line[i] = u[k][j][i] / 2;
      for (int i = 0; i < n; i++)
        u[k][j][i] = line[i] += u[k][j][n - 1 - i] / 4;
    }
}

__attribute__((optnone)) int main(void) {
  // A call that fails the outer loop's test must not keep later ones from the cores. Its planes have one line each.
  double *overlapped = doubles(40 * 40 * 40 * 2);
  matrix = (void *)(overlapped + (2 * 40 + 1) * 40 * 2);
  extent[0] = 9, extent[1] = 3, extent[2] = 9;
  blocks((void *)overlapped), SHOW(overlapped, 40 * 40 * 40 * 2);

  EACH(n, 7, 37) {
    double *u = doubles(n * n * n), *first = doubles(n * n), *second = doubles(n);
    lines(n, (void *)u, first, second), SHOW(u, n * n * n), SHOW(first, n), SHOW(second, n);
    planes(n, (void *)u, (void *)first), SHOW(u, n * n * n), SHOW(first, n * n);
    EACH(filled, n, n - 1) { unfilled(n, filled, (void *)u, second), SHOW(u, n * n * n), SHOW(second, n); }

    double *cells = doubles(40 * 40 * 40 * 2), *matrices = doubles(40 * 4);
    double *edged = doubles(40 * 41);
    rims(n, n, n - 1, (void *)cells, (void *)edged), SHOW(cells, 40 * 40 * 40), SHOW(edged, 40 * 41);
    matrix = (void *)matrices;
    extent[0] = n, extent[1] = n + 1, extent[2] = n + 2;
    blocks((void *)cells), SHOW(cells, 40 * 40 * 40 * 2), SHOW(matrices, 40 * 4);
  }
}
