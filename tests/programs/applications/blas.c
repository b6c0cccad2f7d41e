// Dense linear algebra as libraries write it: leading dimensions, increments, options and special cases.
// lifts: gemm gemv axpy syrk trsm trmm ger iamax blocked packed banded contract householder pivoted_lu
#include "../check.h"

KERNEL void gemm(char transposed, int m, int n, int k, double alpha, const double *a, int lda, const double *b, int ldb,
                 double beta, double *c, int ldc) {
  for (int j = 0; j < n; j++) {
    if (beta == 0) {
      for (int i = 0; i < m; i++)
        c[i + j * ldc] = 0;
    } else if (beta != 1) {
      for (int i = 0; i < m; i++)
        c[i + j * ldc] *= beta;
    }
    for (int l = 0; l < k; l++) {
      double t = alpha * (transposed == 'T' ? b[j + l * ldb] : b[l + j * ldb]);
      if (t != 0)
        for (int i = 0; i < m; i++)
          c[i + j * ldc] += t * a[i + l * lda];
    }
  }
}

KERNEL void gemv(int m, int n, const double *a, int lda, const double *x, int incx, double *y, int incy) {
  int jy = incy > 0 ? 0 : (1 - n) * incy;
  for (int j = 0; j < n; j++, jy += incy) {
    double t = 0;
    for (int i = 0, ix = 0; i < m; i++, ix += incx)
      t += a[i + (size_t)j * lda] * x[ix];
    y[jy] += t;
  }
}

KERNEL void axpy(long n, double alpha, const double *x, long incx, double *y, long incy) {
  while (n--) {
    *y += alpha * *x;
    x += incx;
    y += incy;
  }
}

KERNEL void syrk(int upper, int n, int k, const double *a, int lda, double *c, int ldc) {
  for (int i = 0; i < n; i++)
    for (int j = upper ? i : 0; j < (upper ? n : i + 1); j++)
      for (int l = 0; l < k; l++)
        c[i * ldc + j] += a[i * lda + l] * a[j * lda + l];
}

KERNEL void trsm(int n, int sides, const double *u, int ldu, double *b, int ldb) {
  for (int j = 0; j < sides; j++)
    for (int i = n - 1; i >= 0; i--) {
      double x = b[i * ldb + j];
      for (int k = i + 1; k < n; k++)
        x -= u[i * ldu + k] * b[k * ldb + j];
      b[i * ldb + j] = x / (40 + u[i * ldu + i]);
    }
}

KERNEL void trmm(unsigned m, unsigned n, const double *a, double *b) {
  for (unsigned i = 0; i < m; i++)
    for (unsigned j = 0; j < n; j++) {
      for (unsigned k = i + 1; k < m; k++)
        b[i * n + j] += a[k * m + i] * b[k * n + j];
      b[i * n + j] *= 0.5;
    }
}

KERNEL void ger(size_t m, size_t n, const double *x, const double *y, double *a, size_t lda) {
  for (size_t i = m; i-- > 0;)
    for (size_t j = 0; j != n; ++j)
      a[i * lda + j] += x[i] * y[j];
}

KERNEL int iamax(int n, const double *x, int incx) {
  int at = 0;
  double largest = fabs(x[0]);
  for (int i = 1; i < n; i++)
    if (fabs(x[i * incx]) > largest) {
      at = i;
      largest = fabs(x[i * incx]);
    }
  return at;
}

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

KERNEL void blocked(int n, double *c, const double *a, const double *b) {
  for (int ii = 0; ii < n; ii += 32)
    for (int kk = 0; kk < n; kk += 32)
      for (int jj = 0; jj < n; jj += 32)
        for (int i = ii; i < MIN(ii + 32, n); i++)
          for (int k = kk; k < MIN(kk + 32, n); k++)
            for (int j = jj; j < jj + 32 && j < n; j++)
              c[i * n + j] += a[i * n + k] * b[k * n + j];
}

KERNEL void packed(int n, const double *lower, const double *x, double *y) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j <= i; j++)
      sum += lower[i * (i + 1) / 2 + j] * x[j];
    y[i] = sum;
  }
}

KERNEL void banded(int n, int below, int above, const double *a, int lda, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    for (int j = MAX(0, i - below); j <= MIN(n - 1, i + above); j++)
      y[i] += a[above + i - j + j * lda] * x[j];
}

KERNEL void contract(int p, int q, int r, double *c, const double *a, const double *b) {
  for (int i = 0; i < p; i++)
    for (int j = 0; j < q; j++)
      for (int k = 0; k < r; k++)
        for (int l = 0; l < p; l++)
          for (int m = 0; m < q; m++)
            c[(i * q + j) * r + k] += a[(i * p + l) * q + m] * b[((m * q + j) * p + l) * r + k];
}

KERNEL void householder(int m, int n, double *a, double *r) {
  for (int k = 0; k < n; k++) {
    double norm = 0;
    for (int i = 0; i < m; i++)
      norm += a[i * n + k] * a[i * n + k];
    r[k * n + k] = sqrt(norm);
    for (int i = 0; i < m; i++)
      a[i * n + k] /= r[k * n + k];
    for (int j = k + 1; j < n; j++) {
      r[k * n + j] = 0;
      for (int i = 0; i < m; i++)
        r[k * n + j] += a[i * n + k] * a[i * n + j];
      for (int i = 0; i < m; i++)
        a[i * n + j] -= a[i * n + k] * r[k * n + j];
    }
  }
}

KERNEL int pivoted_lu(int n, double *a, int *pivots) {
  for (int k = 0; k < n; k++) {
    int p = k;
    for (int i = k + 1; i < n; i++)
      if (fabs(a[i * n + k]) > fabs(a[p * n + k]))
        p = i;
    if (a[p * n + k] == 0)
      return -1;
    pivots[k] = p;
    if (p != k)
      for (int j = 0; j < n; j++) {
        double t = a[k * n + j];
        a[k * n + j] = a[p * n + j];
        a[p * n + j] = t;
      }
    for (int i = k + 1; i < n; i++) {
      a[i * n + k] /= a[k * n + k];
      for (int j = k + 1; j < n; j++)
        a[i * n + j] -= a[i * n + k] * a[k * n + j];
    }
  }
  return 0;
}

int main(void) {
  int n = opaque(70), m = opaque(45), ld = opaque(73), all = ld * n, *pivots = ints(n);
  double *a = doubles(all), *b = doubles(all), *c;
#define TRY(call) (c = doubles(all), call, SHOW(c, all))
  TRY(gemm(opaque('N'), m, n, 50, 1.5, a, ld, b, ld, 0, c, ld));
  TRY(gemm(opaque('T'), m, n, 50, 1.5, a, ld, b, ld, 2, c, ld));
  TRY(gemv(m, n, a, ld, b, 2, c, 3));
  TRY(gemv(m, n, a, ld, b, 1, c, -2));
  TRY(axpy(1000, 2, a, 3, c, 2));
  TRY(syrk(0, n, m, a, ld, c, ld));
  TRY(syrk(1, n, m, a, ld, c, ld));
  TRY(trsm(n, m, a, ld, c, ld));
  TRY(trmm(m, n, a, c));
  TRY(ger(m, n, a, b, c, ld));
  printf("%d\n", iamax(1000, a, 3));
  TRY(blocked(n, c, a, b));
  TRY(packed(n, a, b, c));
  TRY(banded(n, 3, 5, a, ld, b, c));
  TRY(contract(6, 7, 9, c, a, b));
  TRY(householder(n, m, c, b));
  TRY(pivoted_lu(n, c, pivots));
  SHOW(pivots, n);
}
