// Addresses that come from memory.
// lifts: gather sparse_rows particles row_pointers pointer_chain
#include "../check.h"

struct particle {
  float position[3], velocity[3];
  char tag;
};

struct mesh {
  int cells;
  double *volume;
};

struct model {
  struct mesh *mesh;
};

KERNEL void gather(int n, double *y, const double *x, const int *from) {
  for (int i = 0; i < n; i++)
    y[i] += x[from[i]];
}

KERNEL void sparse_rows(int n, const int *start, const int *column, const double *value, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    for (int k = start[i]; k < start[i + 1]; k++)
      y[i] += value[k] * x[column[k]];
}

KERNEL void particles(int n, struct particle *p, float dt) {
  for (int i = 0; i < n; i++)
    for (int d = 0; d < 3; d++)
      p[i].position[d] += dt * p[i].velocity[d];
}

KERNEL void row_pointers(int n, int m, double **a, double **b) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < m; j++)
      a[i][j] = a[i][j] * 0.5 + b[i][j] - b[i - 1][j];
}

KERNEL void pointer_chain(const struct model *m) {
  for (int i = 0; i < m->mesh->cells; i++)
    m->mesh->volume[i] *= 1.5;
}

SUPPORT double **rows_in(double *cells, int n, int m) {
  double **rows = fenced(n * sizeof *rows);
  for (int i = 0; i < n; i++)
    rows[i] = cells + (i * 7 % n) * m;
  return rows;
}

int main(void) {
  int n = opaque(401), *start = ints(n + 1);
  start[0] = 0;
  for (int i = 0; i < n; i++)
    start[i + 1] = start[i] + next_random() % 9;
  double *x = doubles(n), *y = doubles(n), *cells = doubles(n * 50), **rows = rows_in(cells, n, 50);
  struct particle *p = (struct particle *)floats(7 * n);
  gather(n, y, x, indices(n, n));
  sparse_rows(n, start, indices(start[n], n), doubles(start[n]), x, y);
  particles(n, p, 0.1f);
  row_pointers(n, opaque(50), rows, rows_in(doubles(n * 50), n, 50));
  /* Two rows that are one. */
  rows[9] = rows[300];
  row_pointers(n, opaque(50), rows, rows_in(doubles(n * 50), n, 50));
  pointer_chain(&(struct model){&(struct mesh){n, y}});
  SHOW(y, n);
  SHOW(p, n);
  SHOW(cells, n * 50);
}
