// Textbook kernels of linear algebra, data mining and dynamic programming.
// lifts: symmetric rank_two multiresolution covariance alternating recursive_filter rna
// lifts: bicg doolittle sums_of_pairs
#include "../check.h"

KERNEL void symmetric(int m, int n, double c[m][n], double a[m][m], double b[m][n]) {
  double t;
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      t = 0;
      for (int k = 0; k < i; k++) {
        c[k][j] += 1.5 * b[i][j] * a[i][k];
        t += b[k][j] * a[i][k];
      }
      c[i][j] = 1.2 * c[i][j] + 1.5 * b[i][j] * a[i][i] + 1.5 * t;
    }
}

KERNEL void rank_two(int n, int m, double c[n][n], double a[n][m], double b[n][m]) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j <= i; j++)
      c[i][j] *= 1.2;
    for (int k = 0; k < m; k++)
      for (int j = 0; j <= i; j++)
        c[i][j] += a[j][k] * b[i][k] + b[j][k] * a[i][k];
  }
}

KERNEL void multiresolution(int nr, int nq, int np, double a[nr][nq][np], double c[np][np], double sum[np]) {
  for (int r = 0; r < nr; r++)
    for (int q = 0; q < nq; q++) {
      for (int p = 0; p < np; p++) {
        sum[p] = 0;
        for (int s = 0; s < np; s++)
          sum[p] += a[r][q][s] * c[s][p];
      }
      for (int p = 0; p < np; p++)
        a[r][q][p] = sum[p];
    }
}

KERNEL void covariance(int m, int n, double cov[m][m], double data[n][m], double mean[m]) {
  for (int j = 0; j < m; j++) {
    mean[j] = 0;
    for (int i = 0; i < n; i++)
      mean[j] += data[i][j];
    mean[j] /= n;
  }
  for (int i = 0; i < m; i++)
    for (int j = i; j < m; j++) {
      cov[i][j] = 0;
      for (int k = 0; k < n; k++)
        cov[i][j] += (data[k][i] - mean[i]) * (data[k][j] - mean[j]);
      cov[i][j] /= n - 1;
      cov[j][i] = cov[i][j];
    }
}

KERNEL void alternating(int steps, int n, double u[n][n], double v[n][n], double p[n][n], double q[n][n]) {
  for (int t = 1; t <= steps; t++) {
    for (int i = 1; i < n - 1; i++) {
      v[0][i] = 1, p[i][0] = 0, q[i][0] = v[0][i];
      for (int j = 1; j < n - 1; j++) {
        p[i][j] = 0.5 / (3 - 0.5 * p[i][j - 1]);
        q[i][j] = (u[j][i - 1] - u[j][i] + u[j][i + 1] + q[i][j - 1]) / (3 - 0.5 * p[i][j - 1]);
      }
      v[n - 1][i] = 1;
      for (int j = n - 2; j >= 1; j--)
        v[j][i] = p[i][j] * v[j + 1][i] + q[i][j];
    }
    for (int i = 1; i < n - 1; i++) {
      u[i][0] = 1, p[i][0] = 0, q[i][0] = u[i][0];
      for (int j = 1; j < n - 1; j++) {
        p[i][j] = 0.5 / (3 - 0.5 * p[i][j - 1]);
        q[i][j] = (v[i - 1][j] - v[i][j] + v[i + 1][j] + q[i][j - 1]) / (3 - 0.5 * p[i][j - 1]);
      }
      u[i][n - 1] = 1;
      for (int j = n - 2; j >= 1; j--)
        u[i][j] = p[i][j] * u[i][j + 1] + q[i][j];
    }
  }
}

KERNEL void recursive_filter(int w, int h, double out[w][h], double in[w][h], double y[w][h]) {
  double x1, y1, y2;
  for (int i = 0; i < w; i++) {
    x1 = y1 = y2 = 0;
    for (int j = 0; j < h; j++) {
      y[i][j] = 0.3 * in[i][j] + 0.2 * x1 + 0.4 * y1 - 0.1 * y2;
      x1 = in[i][j], y2 = y1, y1 = y[i][j];
    }
  }
  for (int j = 0; j < h; j++) {
    x1 = y1 = y2 = 0;
    for (int i = w - 1; i >= 0; i--) {
      out[i][j] = 0.2 * x1 + 0.4 * y1 - 0.1 * y2;
      x1 = y[i][j], y2 = y1, y1 = out[i][j];
    }
  }
}

#define MAX(a, b) ((a) >= (b) ? (a) : (b))

KERNEL void rna(int n, int table[n][n], const uint8_t *bases) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      table[i][j] = MAX(table[i][j], table[i][j - 1]);
      if (i + 1 < n)
        table[i][j] = MAX(table[i][j], table[i + 1][j - 1] + (i < j - 1 && bases[i] + bases[j] > 300));
      for (int k = i + 1; k < j; k++)
        table[i][j] = MAX(table[i][j], table[i][k] + table[k + 1][j]);
    }
}

KERNEL void bicg(int n, int m, double s[m], double q[n], double a[n][m], double p[m], double r[n]) {
  for (int i = 0; i < m; i++)
    s[i] = 0;
  for (int i = 0; i < n; i++) {
    q[i] = 0;
    for (int j = 0; j < m; j++) {
      s[j] = s[j] + r[i] * a[i][j];
      q[i] = q[i] + a[i][j] * p[j];
    }
  }
}

KERNEL void doolittle(int n, double a[n][n]) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      double w = a[i][j];
      for (int k = 0; k < j; k++)
        w -= a[i][k] * a[k][j];
      a[i][j] = w / (40 + a[j][j]);
    }
    for (int j = i; j < n; j++) {
      double w = a[i][j];
      for (int k = 0; k < i; k++)
        w -= a[i][k] * a[k][j];
      a[i][j] = w;
    }
  }
}

KERNEL void sums_of_pairs(int steps, int n, double *a, double *b) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      b[i] = (a[i - 1] + a[i] + a[i + 1]) / 3;
    for (int i = 1; i < n - 1; i++)
      a[i] = (b[i - 1] + b[i] + b[i + 1]) / 3;
  }
}

int main(void) {
  int n = opaque(70), m = opaque(45), all = n * n;
  void *a = doubles(all), *b = doubles(all), *e = doubles(all), *c;
#define TRY(call) (c = doubles(all), call, SHOW((double *)c, all), SHOW((double *)e, all))
  TRY(symmetric(m, n, c, a, b));
  TRY(rank_two(n, m, c, a, b));
  TRY(multiresolution(9, 11, m, c, a, e));
  TRY(covariance(m, n, c, a, e));
  TRY(alternating(opaque(2), n, c, e, (void *)doubles(all), (void *)doubles(all)));
  TRY(recursive_filter(n, m, c, a, e));
  TRY(bicg(n, m, c, e, a, b, b));
  TRY(doolittle(n, c));
  TRY(sums_of_pairs(opaque(3), all, c, e));
  int *table = ints(all);
  rna(n, (void *)table, bytes(n));
  SHOW(table, all);
}
