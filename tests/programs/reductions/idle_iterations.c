// Serial loops that skip the iterations which change nothing. Each array ends where an unmapped page begins.
// remark: iterations that change nothing are skipped in vectors
#include "../check.h"

enum { KEPT = 6 };

/* The state is in variables, and lasts from row to row. */
KERNEL void largest(int rows, int n, const double *a, double *values, int *places) {
  double best[KEPT] = {0};
  int where[KEPT] = {0};
  for (int j = 0; j < rows; j++)
    for (int i = 0; i < n; i++)
      if (a[j * n + i] > best[0]) {
        best[0] = a[j * n + i], where[0] = j * n + i;
        for (int k = 0; k + 1 < KEPT && best[k] > best[k + 1]; k++) {
          double value = best[k];
          int place = where[k];
          best[k] = best[k + 1], where[k] = where[k + 1];
          best[k + 1] = value, where[k + 1] = place;
        }
      }
  memcpy(values, best, sizeof best);
  memcpy(places, where, sizeof where);
}

/* The state is in memory, which some calls place among the elements that are still to come. */
KERNEL void nearest(int n, const float *x, const float *y, int kept, float *distances) {
  for (int i = n - 1; i >= 0; i--) {
    float distance = fabsf(x[i] - 0.25f) + fabsf(y[i]);
    if (distance < distances[0]) {
      int k = 0;
      for (; k + 1 < kept && distances[k + 1] > distance; k++)
        distances[k] = distances[k + 1];
      distances[k] = distance;
    }
  }
}

/* A busy iteration makes a later one busy. The value after the loop comes from the last iteration. */
KERNEL int sparks(int n, int *fuse, int *log) {
  int count = 0, last = 0;
  for (int i = 0; i < n; i++) {
    last = fuse[i];
    if (last > 998) {
      log[count++] = i;
      fuse[(i + 3 + count % 70) % n] += 400;
    }
  }
  return count * 10000 + last;
}

/* Only the first `valid` weights exist, so the test may not read them ahead. */
KERNEL double guarded_read(int n, const int *flags, const double *weights, double *log) {
  double record = 0;
  for (int i = 0; i < n; i++)
    if (flags[i] && weights[i] > record)
      *log++ = record, record = weights[i] - 0.001;
  return record;
}

SUPPORT void stop_at(int position) {
  printf("stopped at %d\n", position);
  exit(0);
}

/* The program ends before the loop leaves its array. */
KERNEL void until_sentinel(int most, const int *a) {
  for (int i = 0; i < most; i++)
    if (a[i] == 5000)
      stop_at(i);
}

__attribute__((optnone)) int main(void) {
  EACH(n, 1, 65, 66, 67, 129, 1088, 1089, 1090, 1153, 20000) {
    double *a = doubles(40 * n), values[KEPT];
    int places[KEPT];
    largest(40, n, a, values, places), SHOW(values, KEPT), SHOW(places, KEPT);
    a[40 * n - 1] = 2, a[39 * n] = 3, a[20 * n - 2] = 4, a[30 * n] = NAN;
    largest(40, n, a, values, places), SHOW(values, KEPT), SHOW(places, KEPT);

    float *x = floats(n), *y = floats(n), distances[KEPT] = {9, 9, 9, 9, 9, 9};
    nearest(n, x, y, KEPT, distances), SHOW(distances, KEPT);
    y[n / 3] = 9;
    nearest(n, x, y, 1, y + n / 3), SHOW(y, n);

    int *fuse = ints(n), *log = ints(n);
    printf("%d\n", sparks(n, fuse, log)), SHOW(fuse, n), SHOW(log, n);

    int valid = n - n / 8, *flags = (int *)fenced(n * sizeof(int));
    for (int i = 0; i < valid; i += 300)
      flags[i] = 1;
    printf("%a\n", guarded_read(n, flags, doubles(valid), a)), SHOW(a, n);
  }
  int *ended = ints(3001);
  ended[3000] = 5000;
  until_sentinel(opaque(100000), ended);
}
