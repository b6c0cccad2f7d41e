// Arrays wherever they live, with sizes wherever they come from.
// lifts: variable_length globals on_stack from_struct leading_dimension
#include "../check.h"

enum { ROWS = 67, COLUMNS = 129 };
double field[ROWS][COLUMNS], weights[COLUMNS];

struct grid {
  int width, height;
  double *cells, *next;
};

KERNEL void variable_length(int n, int m, double to[m][n], double from[n][m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      to[j][i] = from[i][j];
}

KERNEL void globals(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++)
      field[i][j] += weights[j] * i;
}

KERNEL void on_stack(const double *x) {
  double table[ROWS][COLUMNS];
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++)
      table[i][j] = x[i] * x[j];
  SHOW(table, ROWS);
}

KERNEL void from_struct(struct grid *g) {
  for (int y = 1; y < g->height; y++)
    for (int x = 1; x < g->width; x++)
      g->next[y * g->width + x] = g->cells[(y - 1) * g->width + x] - g->cells[y * g->width + x - 1];
}

KERNEL void leading_dimension(int m, int n, double alpha, const double *a, int lda, double *b, int ldb) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      b[i + j * ldb] += alpha * a[i + j * lda];
}

int main(void) {
  memcpy(weights, doubles(COLUMNS), sizeof weights);
  globals();
  SHOW(field, ROWS);
  on_stack(doubles(COLUMNS));
  EACH(n, 1, 16, 65) {
    int m = n + 14;
    double *a = doubles(n * m), *b = doubles(n * m);
    variable_length(n, m, (void *)b, (void *)a);
    from_struct(&(struct grid){n, m, b, a});
    leading_dimension(n, n, 0.3, a, m, b, n + 3);
    SHOW(a, n * m);
    SHOW(b, n * m);
  }
}
