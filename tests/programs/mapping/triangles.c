// Each row is swept from its own first column to its own last, wherever those lie among the tiles and the vectors.
// lifts: upper lower anti band mirror pairs triples closest tested far_bound
#include "../check.h"

KERNEL void upper(int n, const double *x, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++)
      a[i * n + j] += x[i] * x[j];
}

KERNEL void lower(int n, const double *x, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      a[i * n + j] += x[i] - x[j];
}

KERNEL void anti(long n, const double *x, double *a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n - i; j++)
      a[i * n + j] += x[i + j];
}

KERNEL void band(int n, const double *x, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = i > 9 ? i - 9 : 0; j < (i + 40 < n ? i + 40 : n); j++)
      a[i * n + j] += x[j];
}

KERNEL void mirror(int n, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++)
      a[j * n + i] = a[i * n + j] + 1;
}

KERNEL int pairs(int n, const int *keys) {
  int count = 0;
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++)
      count += keys[i] == keys[j];
  return count;
}

KERNEL int triples(int n, const int *keys) {
  int count = 0;
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++)
      for (int k = j + 1; k < n; k++)
        count += keys[i] + keys[j] == keys[k];
  return count;
}

KERNEL double closest(int n, const double *x) {
  double least = 1e9;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++)
      if (fabs(x[i] - x[j]) < least)
        least = fabs(x[i] - x[j]);
  return least;
}

/* The edge is a test of the user's own. */
KERNEL void tested(int n, const double *x, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (j > 2 * i + 3)
        a[i * n + j] += x[j];
}

/* Moving `i` to the other side would wrap round for the extreme bounds. */
KERNEL void far_bound(long n, long bound, const double *x, double *a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      if (i - j < bound)
        a[i * n + j] += x[j];
}

__attribute__((optnone)) int main(void) {
  EACH(n, 1, 2, 7, 33, 130, 333) {
    double *x = doubles(n), *a = doubles(n * n);
    int *keys = indices(n, 20);
    upper(n, x, a), SHOW(a, n * n);
    lower(n, x, a), SHOW(a, n * n);
    anti(n, x, a), SHOW(a, n * n);
    band(n, x, a), SHOW(a, n * n);
    mirror(n, a), SHOW(a, n * n);
    tested(n, x, a), SHOW(a, n * n);
    long bounds[] = {INT64_MIN, -n, -3, 0, 5, n, INT64_MAX};
    for (int which = 0; which < 7; which++)
      far_bound(n, bounds[which], x, a), SHOW(a, n * n);
    printf("%d %d %.17g\n", pairs(n, keys), triples(n, keys), closest(n, x));
    x[n / 2] = -NAN;
    printf("%.17g\n", closest(n, x));
  }
}
