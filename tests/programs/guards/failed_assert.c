// An assertion that fails stops the program with memory as the source leaves it at that point.
// lifts: checked
#include "../check.h"
#include <assert.h>
#include <signal.h>

static double *watched;

KERNEL void checked(int n, double *y, const double *x) {
  for (int i = 0; i < n; i++) {
    assert(x[i] < 2);
    y[i] += x[i];
  }
}

static void report(int signal_number) {
  SHOW(watched, 3000);
  exit(signal_number);
}

int main(void) {
  int n = opaque(3000);
  double *x = doubles(n);
  watched = doubles(n);
  signal(SIGABRT, report);
  checked(n, watched, x);
  x[1777] = 5;
  checked(n, watched, x);
}
