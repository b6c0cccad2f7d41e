// Rows depend on each other and columns do not, so one call shares the columns, and does not try the rows first.
// lifts: smear
// runs: smear 2
#include "../check.h"

KERNEL void smear(int m, int n, double out[m][n], const double weight[m][m], const double in[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double total = 0;
      for (int k = 0; k < i; k++) {
        out[k][j] += in[i][j] * weight[i][k];
        total += in[k][j] * weight[i][k];
      }
      out[i][j] = out[i][j] / 3 + total;
    }
}

__attribute__((optnone)) int main(void) {
  EACH(n, 37, 200) {
    double *out = doubles(30 * n);
    smear(30, n, (void *)out, (void *)doubles(30 * 30), (void *)doubles(30 * n));
    SHOW(out, 30 * n);
  }
}
