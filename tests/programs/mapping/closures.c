// Shortest paths and transitive closures in blocks of pivots, on each side of a block's edge and of a tile's.
// lifts: paths reach bottleneck
// mapped as: contraction in paths reach bottleneck
// mapped as: blocks of pivots in paths reach bottleneck
// falls back: paths flag
// variants: 2
// also runs: cards
#include "../check.h"

KERNEL void paths(int n, int *d) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (d[i * n + k] + d[k * n + j] < d[i * n + j])
          d[i * n + j] = d[i * n + k] + d[k * n + j];
}

KERNEL void reach(int n, unsigned char r[n][n]) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        r[i][j] |= r[i][k] & r[k][j];
}

// The table need not be square, and the pivots need not reach its end.
KERNEL void bottleneck(int pivots, int n, int m, double w[n][m]) {
  for (int k = 0; k < pivots; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        double through = w[i][k] < w[k][j] ? w[i][k] : w[k][j];
        w[i][j] = w[i][j] > through ? w[i][j] : through;
      }
}

int main(void) {
  EACH(n, 1, 31, 32, 33, 64, 65, 131) {
    int *d = indices(n * n, 1000);
    paths(n, d);
    SHOW(d, n * n);
    unsigned char *r = fenced(n * n);
    for (int edge = 0; edge < opaque(8 * n); edge++)
      r[next_random() % (n * n)] |= 1 << edge % 8;
    reach(n, (void *)r);
    SHOW(r, n * n);
    double *w = doubles(n * (n + 9));
    bottleneck(n - n / 5, n, n + 9, (void *)w);
    SHOW(w, n * (n + 9));
  }
  // A negative cycle changes a pivot's own row.
  int *d = indices(40 * 40, 1000);
  d[38 * 40 + 39] = d[39 * 40 + 38] = -1;
  paths(opaque(40), d);
  SHOW(d, 40 * 40);
  // The cores run only the block with such a pivot pass by pass. Here that is the last of three.
  d = indices(140 * 140, 1000);
  d[139 * 140 + 139] = -1;
  paths(opaque(140), d);
  SHOW(d, 140 * 140);
  // More pivots than rows read rows that no pass writes.
  double *w = doubles(90 * 90);
  bottleneck(opaque(90), opaque(70), opaque(90), (void *)w);
  SHOW(w, 90 * 90);
}
