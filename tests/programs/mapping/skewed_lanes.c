// Gauss-Seidel sweeps with their rows in the lanes of vectors, and a triangular table whose rows share their columns.
// The sizes lie on each side of the lanes' number. Many sweeps run as a pipeline, and few in tiles.
// lifts: five_points nine_points alignment from_above fold_sequence
// mapped as: wavefront in five_points nine_points alignment
// mapped as: over a triangle in fold_sequence
#include "../check.h"

KERNEL void five_points(int n, int m, int sweeps, const float *restrict f, float *restrict u) {
  for (int t = 0; t < sweeps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++) {
        int at = i * m + j;
        u[at] = (u[at - m] + u[at - 1] * 0.5f + u[at + 1] - u[at + m] + u[at] * 0.25f + f[at]) * 0.2f;
      }
}

KERNEL void nine_points(int n, int m, int sweeps, double u[n][m]) {
  for (int t = 0; t < sweeps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        u[i][j] = (u[i - 1][j - 1] - u[i - 1][j] + 2 * u[i - 1][j + 1] + u[i][j - 1] + 3 * u[i][j] - u[i][j + 1] +
                   u[i + 1][j - 1] / 2 + u[i + 1][j] - u[i + 1][j + 1]) / 11;
}

// Each letter of `b` passes from lane to lane.
KERNEL void alignment(int n, int m, const unsigned char *a, const unsigned char *b, int *restrict score) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < m; j++) {
      int best = score[(i - 1) * m + j - 1] + (a[i] % 4 == b[j] % 4 ? 3 : -1);
      best = score[(i - 1) * m + j] - 2 > best ? score[(i - 1) * m + j] - 2 : best;
      score[i * m + j] = score[i * m + j - 1] - 1 > best ? score[i * m + j - 1] - 1 : best;
    }
}

// No point reads its left neighbour, so the row above cannot hand a value over two steps late.
KERNEL void from_above(int n, int m, const double *restrict weight, double u[n][m]) {
  for (int i = 1; i < n; i++)
    for (int j = 2; j < m; j++)
      u[i][j] = u[i - 1][j] * weight[j] + u[i][j - 2] / 2;
}

enum { SIDE = 160 };

KERNEL void fold_sequence(int n, int best[SIDE][SIDE]) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++)
      for (int k = i; k < j; k++) {
        int split = (best[i][k] + best[k + 1][j]) % 1000;
        best[i][j] = split > best[i][j] ? split - 7 : best[i][j];
      }
}

int main(void) {
  EACH(n, 3, 10, 18, 19, 75)
  EACH(m, 3, 9, 18, 35, 140)
  EACH(sweeps, 2, 17) {
    float *single = floats(n * m);
    five_points(n, m, sweeps, floats(n * m), single);
    SHOW(single, n * m);
    double *twice = doubles(n * m);
    nine_points(n, m, sweeps, (void *)twice);
    SHOW(twice, n * m);
  }
  EACH(n, 9, 10, 60)
  EACH(m, 2, 17, 18, 19, 34, 35, 36, 300) {
    int *score = ints(n * m);
    alignment(n, m, bytes(n), bytes(m), score);
    SHOW(score, n * m);
    double *u = doubles(n * m);
    from_above(n, m, doubles(m), (void *)u);
    SHOW(u, n * m);
  }
  EACH(n, 2, 7, 41, SIDE) {
    int *best = ints(SIDE * SIDE);
    fold_sequence(n, (void *)best);
    SHOW(best, SIDE * SIDE);
  }
}
