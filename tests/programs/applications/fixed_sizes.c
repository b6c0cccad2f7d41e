// Kernels over arrays whose sizes are constants.
// lifts: cholesky lu gram_schmidt vector_updates two_products normal_equations seidel fields heat correlation
// lifts: eliminate jordan triangular chain shortest filters align
#include "../check.h"

enum { N = 100, M = 84, Z = 24 };
static double a[N][N], b[N][N], c[N][N], d[N][N], x[N], y[N], z[N], w[N], p[Z][Z][Z], q[Z][Z][Z];
static int score[N + 1][N + 1];

KERNEL void cholesky(int n, double l[N][N]) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      for (int k = 0; k < j; k++)
        l[i][j] -= l[i][k] * l[j][k];
      l[i][j] /= l[j][j];
    }
    for (int k = 0; k < i; k++)
      l[i][i] -= l[i][k] * l[i][k];
    l[i][i] = sqrt(l[i][i]);
  }
}

KERNEL void lu(void) {
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < i; j++) {
      for (int k = 0; k < j; k++)
        a[i][j] -= a[i][k] * a[k][j];
      a[i][j] /= a[j][j];
    }
    for (int j = i; j < N; j++)
      for (int k = 0; k < i; k++)
        a[i][j] -= a[i][k] * a[k][j];
  }
}

KERNEL void gram_schmidt(void) {
  for (int k = 0; k < M; k++) {
    double norm = 0;
    for (int i = 0; i < N; i++)
      norm += a[i][k] * a[i][k];
    b[k][k] = sqrt(norm);
    for (int i = 0; i < N; i++)
      c[i][k] = a[i][k] / b[k][k];
    for (int j = k + 1; j < M; j++) {
      b[k][j] = 0;
      for (int i = 0; i < N; i++)
        b[k][j] += c[i][k] * a[i][j];
      for (int i = 0; i < N; i++)
        a[i][j] -= c[i][k] * b[k][j];
    }
  }
}

KERNEL void vector_updates(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      a[i][j] += x[i] * y[j] + z[i] * w[j];
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      x[i] += 1.2 * a[j][i] * y[j];
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      w[i] += 1.5 * a[i][j] * x[j];
}

KERNEL void two_products(void) {
  for (int i = 0; i < N; i++) {
    z[i] = y[i] = 0;
    for (int j = 0; j < N; j++) {
      z[i] = a[i][j] * x[j] + z[i];
      y[i] = b[i][j] * x[j] + y[i];
    }
    y[i] = 1.5 * z[i] + 1.2 * y[i];
  }
}

KERNEL void normal_equations(void) {
  for (int i = 0; i < M; i++) {
    z[i] = 0;
    for (int j = 0; j < N; j++)
      z[i] += a[i][j] * x[j];
    for (int j = 0; j < N; j++)
      y[j] += a[i][j] * z[i];
  }
}

KERNEL void seidel(int steps) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i <= N - 2; i++)
      for (int j = 1; j <= N - 2; j++)
        a[i][j] = (a[i - 1][j - 1] + a[i - 1][j] + a[i - 1][j + 1] + a[i][j - 1] + a[i][j] + a[i][j + 1] +
                   a[i + 1][j - 1] + a[i + 1][j] + a[i + 1][j + 1]) /
                  9;
}

KERNEL void fields(int steps) {
  for (int t = 0; t < steps; t++) {
    for (int j = 0; j < N; j++)
      b[0][j] = x[t];
    for (int i = 1; i < M; i++)
      for (int j = 0; j < N; j++)
        b[i][j] -= 0.5 * (a[i][j] - a[i - 1][j]);
    for (int i = 0; i < M; i++)
      for (int j = 1; j < N; j++)
        c[i][j] -= 0.5 * (a[i][j] - a[i][j - 1]);
    for (int i = 0; i < M - 1; i++)
      for (int j = 0; j < N - 1; j++)
        a[i][j] -= 0.7 * (c[i][j + 1] - c[i][j] + b[i + 1][j] - b[i][j]);
  }
}

#define SWEEP(to, from)                                                                                                \
  for (int i = 1; i < Z - 1; i++)                                                                                      \
    for (int j = 1; j < Z - 1; j++)                                                                                    \
      for (int k = 1; k < Z - 1; k++)                                                                                  \
  to[i][j][k] = (from[i + 1][j][k] + from[i - 1][j][k] + from[i][j + 1][k] + from[i][j][k - 1]) / 4

KERNEL void heat(int steps) {
  for (int t = 0; t < steps; t++) {
    SWEEP(q, p);
    SWEEP(p, q);
  }
}

KERNEL void correlation(void) {
  for (int j = 0; j < M; j++) {
    x[j] = 0;
    for (int i = 0; i < N; i++)
      x[j] += b[i][j] * b[i][j];
    x[j] = sqrt(x[j] / N);
    x[j] = x[j] <= 0.1 ? 1 : x[j];
  }
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      b[i][j] /= sqrt(N) * x[j];
  for (int i = 0; i < M - 1; i++) {
    a[i][i] = 1;
    for (int j = i + 1; j < M; j++) {
      a[i][j] = 0;
      for (int k = 0; k < N; k++)
        a[i][j] += b[k][i] * b[k][j];
      a[j][i] = a[i][j];
    }
  }
}

KERNEL void eliminate(int n, double *m, double *r) {
  for (int k = 0; k < n - 1; k++)
    for (int i = k + 1; i < n; i++) {
      double factor = m[i * n + k] / m[k * n + k];
      for (int j = k; j < n; j++)
        m[i * n + j] -= factor * m[k * n + j];
      r[i] -= factor * r[k];
    }
}

KERNEL void jordan(void) {
  for (int k = 0; k < N; k++) {
    double pivot = a[k][k];
    for (int j = 0; j < N; j++)
      a[k][j] /= pivot, b[k][j] /= pivot;
    for (int i = 0; i < N; i++) {
      if (i == k)
        continue;
      double factor = a[i][k];
      for (int j = 0; j < N; j++)
        a[i][j] -= factor * a[k][j], b[i][j] -= factor * b[k][j];
    }
  }
}

KERNEL void triangular(void) {
  for (int i = 0; i < M; i++)
    for (int j = 0; j < N; j++) {
      for (int k = i + 1; k < M; k++)
        a[i][j] += b[k][i] * a[k][j];
      a[i][j] *= 1.5;
    }
}

KERNEL void chain(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) {
      d[i][j] = 0;
      for (int k = 0; k < N; k++)
        d[i][j] += 1.5 * b[i][k] * c[k][j];
    }
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      a[i][j] *= 1.2;
      for (int k = 0; k < M; k++)
        a[i][j] += d[i][k] * c[k][j];
    }
}

KERNEL void shortest(void) {
  for (int k = 0; k < N; k++)
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++)
        score[i][j] = score[i][j] < score[i][k] + score[k][j] ? score[i][j] : score[i][k] + score[k][j];
}

KERNEL void filters(void) {
  static const double weights[3][3] = {{1, 2, 1}, {0, 0.5, 0}, {-1, -2, -1}};
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      a[i][j] = 0;
      for (int di = -1; di <= 1; di++)
        for (int dj = -1; dj <= 1; dj++)
          if (i + di >= 0 && i + di < N && j + dj >= 0 && j + dj < N)
            a[i][j] += weights[di + 1][dj + 1] * b[i + di][j + dj];
    }
}

KERNEL int align(const uint8_t *s, const uint8_t *t) {
  int best = 0;
  for (int i = 1; i <= N; i++)
    for (int j = 1; j <= N; j++) {
      int cell = score[i - 1][j - 1] + (s[i - 1] % 4 == t[j - 1] % 4 ? 3 : -3);
      if (score[i - 1][j] - 2 > cell)
        cell = score[i - 1][j] - 2;
      if (score[i][j - 1] - 2 > cell)
        cell = score[i][j - 1] - 2;
      score[i][j] = cell < 0 ? 0 : cell;
      if (score[i][j] > best)
        best = score[i][j];
    }
  return best;
}

#define FILL(array) memcpy(array, doubles(sizeof array / sizeof(double)), sizeof array)

SUPPORT void reset(void) {
  FILL(a), FILL(b), FILL(c), FILL(x), FILL(y), FILL(z), FILL(w), FILL(p);
  memcpy(score, indices((N + 1) * (N + 1), 50), sizeof score);
  for (int i = 0; i < N; i++)
    a[i][i] += N;
}

int main(void) {
#define TRY(call) (reset(), call, SHOW(a, N), SHOW(b, N), SHOW(x, N), SHOW(y, N), SHOW(w, N), SHOW(p, Z), SHOW(score, N))
  TRY(cholesky(opaque(N), a));
  TRY(lu());
  TRY(gram_schmidt());
  TRY(vector_updates());
  TRY(two_products());
  TRY(normal_equations());
  TRY(seidel(opaque(3)));
  TRY(fields(opaque(3)));
  TRY(heat(opaque(2)));
  TRY(correlation());
  TRY(eliminate(opaque(N), *a, x));
  TRY(jordan());
  TRY(triangular());
  TRY(chain());
  TRY(shortest());
  TRY(filters());
  TRY(printf("%d\n", align(bytes(N), bytes(N))));
}
