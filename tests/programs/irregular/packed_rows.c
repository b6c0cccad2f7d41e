// Sparse rows that follow each other, whose indices the inspector scans as one array, and rows that do not.
// lifts: multiply from_one without_first
// is refused: multiply
#include "../check.h"

KERNEL void multiply(int n, const int *start, const int *column, const double *value, const double *x, double *y) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = start[i]; k < start[i + 1]; k++)
      sum += value[k] * x[column[k]];
    y[i] = sum;
  }
}

// Rows and columns count from 1, as in Fortran.
KERNEL void from_one(long n, const long *start, const long *column, const double *x, double *y) {
  for (long i = 0; i < n; i++)
    for (long k = start[i]; k <= start[i + 1] - 1; k++)
      y[i] += x[column[k - 1] - 1];
}

// The first entry of each row is no index, and must not count as one.
KERNEL void without_first(int n, const int *start, const int *column, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    for (int k = start[i] + 1; k < start[i + 1]; k++)
      y[i] += x[column[k]];
}

enum { ROWS = 3000, MOST_IN_ROW = 9 };

int main(void) {
  int n = opaque(ROWS), *start = indices(n + 1, MOST_IN_ROW + 1);
  start[0] = 0;
  for (int i = 0; i < opaque(n); i++)
    start[i + 1] += start[i];
  int entries = start[n], *column = indices(entries, n);
  double *value = doubles(entries), *x = doubles(2 * n), *y = x + n;
  multiply(n, start, column, value, x, y);
  SHOW(y, n);

  long *wide_start = fenced((n + 1) * sizeof(long)), *wide_column = fenced(entries * sizeof(long));
  for (int i = 0; i <= opaque(n); i++)
    wide_start[i] = start[i] + 1;
  for (int k = 0; k < opaque(entries); k++)
    wide_column[k] = column[k] + 1;
  from_one(n, wide_start, wide_column, x, y);
  SHOW(y, n);

  // The very last entry reads the first result.
  column[entries - 1] = n;
  multiply(n, start, column, value, x, y);
  SHOW(y, n);
  column[entries - 1] = 0;

  // Only the first or the last of all entries reads a result, and the rows at both ends are empty.
  int padded[] = {5, 5, 5, 700, 900, 900}, *few_columns = indices(900, n);
  for (int place = 5; place < 900; place += 894) {
    few_columns[place] = n + 2;
    multiply(opaque(5), padded, few_columns, value, x, y);
    SHOW(y, 5);
    few_columns[place] = 0;
  }
  multiply(opaque(2), padded, NULL, NULL, x, y);
  SHOW(y, 2);

  // A page that is not mapped lies between two rows.
  int *apart = fenced(3 * 4096), back_and_forth[] = {2048, 2050, 0, 2};
  mprotect(apart + 1024, 4096, PROT_NONE);
  multiply(opaque(3), back_and_forth, apart, value, x, y);
  SHOW(y, 3);

  for (int i = 0; i < opaque(n); i++)
    if (start[i] < start[i + 1])
      column[start[i]] = 1 << 30;
  without_first(n, start, column, x, y);
  SHOW(y, n);
}
