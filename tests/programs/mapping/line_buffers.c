// Buffers that one loop fills for the next. The schedule does without them, unless their elements could not be worked out again.
// lifts: smooth coarsen refine chained from_the_heap in_steps updated_input with_edges
// mapped as: stream through the planes in smooth coarsen refine
// mapped as: 2-D, tiles in chained from_the_heap in_steps
// mapped as: 1-D, tiles in kept_between_steps kept_in_region with_edges
// launches: smooth 8
#include "../check.h"

enum { LONGEST = 300 };

/* Some calls have `to` equal to `source`. */
KERNEL void smooth(int n, const double u[][n][n], const double source[][n][n], double to[][n][n]) {
  double faces[LONGEST], edges[LONGEST];
  for (int k = 1; k < n - 1; k++)
    for (int j = 1; j < n - 1; j++) {
      for (int i = 0; i < n; i++) {
        faces[i] = u[k][j - 1][i] + u[k][j + 1][i] + u[k - 1][j][i] + u[k + 1][j][i];
        edges[i] = u[k - 1][j - 1][i] + u[k + 1][j + 1][i];
      }
      for (int i = 1; i < n - 1; i++)
        to[k][j][i] = source[k][j][i] - (faces[i - 1] + faces[i + 1] + edges[i]) / 3 - (edges[i - 1] + edges[i + 1]) / 7;
    }
}

/* Every other element is filled, from a start that only the call knows. Both grids lie in one array. */
KERNEL void coarsen(int n, int m, int shift, long second, double *grids) {
  const double(*fine)[n][n] = (const double(*)[n][n])grids;
  double(*coarse)[m][m] = (double(*)[m][m])(grids + second);
  double sums[LONGEST];
  for (int k = 1; k < m - 1; k++)
    for (int j = 1; j < m - 1; j++) {
      for (int i = 1; i < m; i++)
        sums[2 * i - shift] = fine[2 * k - 1][2 * j][2 * i - shift] + fine[2 * k + 1][2 * j][2 * i - shift];
      for (int i = 1; i < m - 1; i++)
        coarse[k][j][i] = sums[2 * i - shift] + sums[2 * i - shift + 2] / 3;
    }
}

KERNEL void refine(int m, const float coarse[][m][m], float fine[][2 * m][2 * m]) {
  float pairs[LONGEST];
  for (int k = 0; k < m; k++)
    for (int j = 0; j < m - 1; j++) {
      for (int i = 0; i < m; i++)
        pairs[i] = coarse[k][j][i] + coarse[k][j + 1][i];
      for (int i = 0; i < m - 1; i++)
        fine[2 * k][2 * j][2 * i] += pairs[i] / 2;
      for (int i = 0; i < m - 1; i++)
        fine[2 * k + 1][2 * j][2 * i + 1] += (pairs[i] + pairs[i + 1]) / 4;
    }
}

KERNEL void chained(int n, const double u[][n], double to[][n]) {
  double slope[LONGEST], flux[LONGEST];
  for (int j = 0; j < n; j++) {
    for (int i = n - 2; i >= 0; i--)
      slope[i] = u[j][i + 1] - u[j][i];
    for (int i = 1; i < n - 1; i++)
      flux[i] = slope[i - 1] * slope[i] + i;
    for (int i = 2; i < n - 1; i++)
      to[j][i] = flux[i] - flux[i - 1];
  }
}

KERNEL void from_the_heap(int n, const double u[][n], double to[][n]) {
  for (int j = 1; j < n; j++) {
    double *mean = malloc(n * sizeof *mean);
    for (int i = 0; i < n; i++)
      mean[i] = (u[j - 1][i] + u[j][i]) / 2;
    for (int i = 1; i < n; i++)
      to[j][i] = mean[i] - mean[i - 1];
    free(mean);
  }
}

/* The time loop is no part of the region, so each step runs that again. */
KERNEL void in_steps(int n, int steps, const double u[][n], double to[][n]) {
  for (int step = 0; step < steps; step++) {
    for (int j = 1; j < n; j++) {
      double mean[LONGEST];
      for (int i = 0; i < n; i++)
        mean[i] = (u[j - 1][i] + u[j][i]) / (step + 2);
      for (int i = 1; i < n; i++)
        to[j][i] += mean[i] - mean[i - 1];
    }
    SHOW(to[1], n);
  }
}

/* The first step fills the whole buffer, and later ones read what that has left. */
KERNEL void kept_between_steps(int n, int steps, const double u[][n], double to[][n]) {
  double line[LONGEST];
  for (int step = 0; step < steps; step++) {
    for (int j = 0; j < n; j++) {
      for (int i = 0; i < n - step; i++)
        line[i] = 3 * u[j][i];
      for (int i = 1; i < n; i++)
        to[j][i] += line[i] - line[i - 1];
    }
    SHOW(to[1], n);
  }
}

/* The same within one region, in which the first step would pass a guard that the second fails. */
KERNEL void kept_in_region(int n, int steps, double u[][n], double to[][n]) {
  double line[LONGEST];
  for (int step = 0; step < steps; step++) {
    for (int j = 0; j < n; j++) {
      for (int i = 0; i < n - step; i++)
        line[i] = 3 * u[j][i];
      for (int i = 1; i < n; i++)
        to[j][i] = line[i] - line[i - 1];
    }
    double(*old)[n] = u;
    u = to, to = old;
  }
}

/* The buffer keeps what the second loop overwrites. */
KERNEL void updated_input(int n, double u[][n]) {
  double old[LONGEST];
  for (int j = 0; j < n; j++) {
    for (int i = 0; i < n; i++)
      old[i] = 2 * u[j][i];
    for (int i = 1; i < n - 1; i++)
      u[j][i] = old[i - 1] - old[i + 1] / 3;
  }
}

/* The ends of the buffer are set once. */
KERNEL void with_edges(int n, const double u[][n], double to[][n]) {
  double padded[LONGEST];
  padded[0] = padded[n + 1] = 0.5;
  for (int j = 0; j < n; j++) {
    for (int i = 0; i < n; i++)
      padded[i + 1] = 3 * u[j][i];
    for (int i = 0; i < n; i++)
      to[j][i] = padded[i] - padded[i + 2];
  }
}

/* Each row fills fewer elements than the one before, and reads what that has left. */
KERNEL void stale_tail(int n, const double u[][n], double to[][n]) {
  double line[LONGEST];
  for (int j = 0; j < n; j++) {
    for (int i = 0; i < n - j; i++)
      line[i] = 3 * u[j][i];
    for (int i = 1; i < n; i++)
      to[j][i] = line[i] - line[i - 1];
  }
}

int main(void) {
  EACH(n, 6, 7, 18, 67) {
    int cells = n * n * n, m = n / 2;
    double *u = doubles(cells + m * m * m), *source = doubles(cells), *to = doubles(cells);
    float *coarse = floats(m * m * m), *fine = floats(8 * m * m * m);
    smooth(n, (void *)u, (void *)source, (void *)to);
    smooth(n, (void *)u, (void *)to, (void *)to);
    SHOW(to, cells);
    EACH(shift, 1, 2) {
      coarsen(n, m, shift, opaque(cells), u);
      SHOW(u, cells + m * m * m);
    }
    coarsen(n, m, opaque(1), opaque(n), u);
    SHOW(u, cells);
    refine(m, (void *)coarse, (void *)fine);
    SHOW(fine, 8 * m * m * m);
    chained(n, (void *)u, (void *)to);
    SHOW(to, n * n);
    from_the_heap(n, (void *)u, (void *)to);
    SHOW(to, n * n);
    chained(n, (void *)to, (void *)to);
    from_the_heap(n, (void *)to, (void *)to);
    SHOW(to, n * n);
    in_steps(n, opaque(3), (void *)u, (void *)to);
    kept_between_steps(n, opaque(3), (void *)u, (void *)to);
    EACH(steps, 2, 3, 2) {
      kept_in_region(n, steps, (void *)u, (void *)to);
      SHOW(to, n * n);
    }
    updated_input(n, (void *)u);
    with_edges(n, (void *)u, (void *)to);
    SHOW(to, n * n);
    stale_tail(n, (void *)u, (void *)to);
    SHOW(to, n * n);
  }
}
