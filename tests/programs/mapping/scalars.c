// Scalars that are private to an iteration, that outlive the loop, or that every iteration writes.
// lifts: temporaries last_value total
#include "../check.h"

KERNEL void temporaries(int n, double *a, double *b) {
  double sum, difference;
  for (int i = 0; i < n; i++) {
    sum = a[i] + b[i];
    difference = a[i] - b[i];
    a[i] = sum * difference;
    b[i] = sum;
  }
}

KERNEL double last_value(int n, double *a) {
  double latest = -1;
  for (int i = 0; i < n; i++) {
    latest = a[i] * 3;
    a[i] = latest + 1;
  }
  return latest;
}

KERNEL long total(int n, const int *a) {
  long sum = 5;
  for (int i = 0; i < n; i++)
    sum += a[i];
  return sum;
}

KERNEL void same_cell(int n, double *a, double *cell) {
  for (int i = 0; i < n; i++) {
    *cell = a[i];
    a[i] = i;
  }
}

int main(void) {
  EACH(n, 0, 1, 2500) {
    double *a = doubles(n), *b = doubles(n), cell = 0;
    temporaries(n, a, b);
    printf("%a %ld\n", last_value(n, a), total(n, ints(n)));
    same_cell(n, b, &cell);
    printf("%a\n", cell);
    SHOW(a, n);
    SHOW(b, n);
  }
}
