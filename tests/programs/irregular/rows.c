// Matrices as arrays of rows, with some rows named on their own.
// lifts: with_borders swapped paths eliminate product volume ragged
#include "../check.h"

KERNEL void with_borders(int n, int m, int steps, double **u, double **v) {
  for (int t = 0; t < steps; t++) {
    for (int j = 0; j < m; j++)
      u[0][j] = u[1][j], u[n - 1][j] = u[n - 2][j];
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        v[i][j] = (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]) / 4;
    for (int i = 1; i < n - 1; i++)
      memcpy(u[i] + 1, v[i] + 1, (m - 2) * sizeof **u);
  }
}

KERNEL int swapped(int n, double **u, double **v) {
  int sweeps = 0;
  for (double change = 1; change > 1e-3 && sweeps < 5; sweeps++) {
    change = 0;
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        v[i][j] = (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]) / 4;
        if (fabs(v[i][j] - u[i][j]) > change)
          change = fabs(v[i][j] - u[i][j]);
      }
    double **old = u;
    u = v, v = old;
  }
  return sweeps;
}

KERNEL void paths(int n, double **d) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (d[i][k] + d[k][j] + 2 < d[i][j])
          d[i][j] = d[i][k] + d[k][j] + 2;
}

KERNEL void eliminate(int n, double **a) {
  for (int k = 0; k < n; k++) {
    int pivot = k;
    for (int i = k + 1; i < n; i++)
      if (fabs(a[i][k]) > fabs(a[pivot][k]))
        pivot = i;
    double *row = a[pivot];
    a[pivot] = a[k], a[k] = row;
    for (int i = 0; i < n; i++)
      if (i != k) {
        double factor = a[i][k] / a[k][k];
        for (int j = k; j < n; j++)
          a[i][j] -= factor * a[k][j];
      }
  }
}

typedef struct {
  int rows, columns;
  double **at;
} matrix;

KERNEL void product(matrix *c, const matrix *a, const matrix *b) {
  for (int i = 0; i < a->rows; i++)
    for (int j = 0; j < b->columns; j++) {
      c->at[i][j] = 0;
      for (int k = 0; k < a->columns; k++)
        c->at[i][j] += a->at[i][k] * b->at[k][j];
    }
}

KERNEL void volume(int n, int m, double ***v, double ***u) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < m - 1; j++)
      for (int k = 1; k < m - 1; k++)
        v[i][j][k] = u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] + u[i][j][k + 1];
}

KERNEL void ragged(int n, double **a) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j <= i; j++)
      a[i][j] += a[0][0] * j;
}

SUPPORT double **rows_in(double *cells, int n) {
  double **rows = fenced(n * sizeof *rows);
  for (int i = 0; i < n; i++)
    rows[i] = cells + i * 7 % n * n;
  return rows;
}

int main(void) {
  int n = opaque(50), all = n * n;
  double *c, **a, **b = rows_in(doubles(all), n), **e = rows_in(doubles(all), n);
#define TRY(call) (a = rows_in(c = doubles(all), n), call, SHOW(c, all))
  TRY(with_borders(n, n - 3, opaque(3), a, b));
  TRY(printf("%d\n", swapped(n, a, b)));
  TRY(paths(n, a));
  TRY(eliminate(n, a));
  TRY(product(&(matrix){n, n, a}, &(matrix){n, n, b}, &(matrix){n, n, e}));
  TRY(volume(opaque(3), n, (double **[]){b, a, b}, (double **[]){b, e, e}));
  TRY(ragged(n, a));
}
