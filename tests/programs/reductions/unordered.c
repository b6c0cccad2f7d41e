// Maxima, minima and last values that need no order, on the data where order could show.
// lifts: from_zero magnitudes least_square by_library last_cell
#include "../check.h"

KERNEL double from_zero(int n, int m, const double *a) {
  double top = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      if (a[i * m + j] > top)
        top = a[i * m + j];
  return top;
}

KERNEL double magnitudes(int n, const double *a, double top) {
  for (int i = 0; i < n; i++)
    if (fabs(a[i]) >= top)
      top = fabs(a[i]);
  return top;
}

KERNEL float least_square(int n, const double *a, float least) {
  for (int i = 0; i < n; i++)
    least = (float)(a[i] * a[i]) < least ? (float)(a[i] * a[i]) : least;
  return least;
}

KERNEL double by_library(int n, const double *a, double top) {
  for (int i = 0; i < n; i++)
    top = fmax(top, fabs(a[i]));
  return top;
}

KERNEL double last_cell(int n, int m, double *b, const double *a, double cell) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      b[i * m + j] = cell = a[i * m + j] - j;
  return cell;
}

int main(void) {
  double special[] = {NAN, -NAN, -0.0, 0.0, INFINITY, -INFINITY, -1, 0.5};
  EACH(n, 0, 1, 37) EACH(kind, 0, 1, 2, 3, 4, 5, 6, 7) EACH(gap, 1, 5) {
    int m = opaque(kind == 7 ? 0 : 41);
    double *a = doubles(n * m), *b = doubles(n * m);
    for (int at = 0; at < opaque(n * m); at += gap)
      a[at] = special[kind];
    EACH(first, 0, 2, 6, 7) {
      double start = special[first];
      double found[] = {from_zero(n, m, a), magnitudes(n * m, a, start), least_square(n * m, a, start),
                        by_library(n * m, a, first == 2 ? 0 : start), last_cell(n, m, b, a, start)};
      SHOW_REALS(found, 5);
    }
  }
}
