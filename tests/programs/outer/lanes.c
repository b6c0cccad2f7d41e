// Neighbouring iterations share vectors, whatever is left over, and scratch ends up as the last iteration leaves it.
// in lanes: solve_rows solve_columns backwards on_stack on_heap copied settings_beside assemble errors late_warning
// is interrupted: late_warning
// mapped as: 4 iterations share each vector in solve_rows
#include "../check.h"
#include <errno.h>

/* A switch that is never on keeps these loops from the scheduler. */
int tracing;
#define TRACE(i) (void)(tracing && printf("%d\n", i))

double pivots[64], last_pivot;
struct {
  double weight, line[64];
} mixed = {0.3, {0}};

static inline double heavy(double x) { return 1 / (2 + x * x) + x / (3 + fabs(x)); }

static inline void solve(int m, long step, double *x, double *scratch) {
  double pivot = 4, carried = 0;
  for (int j = 0; j < m; j++) {
    scratch[j] = pivot = 4 + x[j * step] * x[j * step] - 1 / pivot;
    x[j * step] = carried = (x[j * step] - carried) / pivot;
  }
  for (int j = m - 2; j >= 0; j--)
    x[j * step] = carried = x[j * step] - carried / scratch[j];
}

KERNEL void solve_rows(int n, int m, double *a) {
  for (int i = 0; i < n; i++) {
    TRACE(i);
    solve(m, 1, a + i * m, pivots);
    last_pivot = a[i * m];
  }
}

KERNEL void solve_columns(int n, int m, double *a) {
  for (int i = 0; i < n; i++) {
    TRACE(i);
    solve(m, n, a + i, pivots);
  }
}

KERNEL void backwards(int n, int m, double *a) {
  for (int i = n - 1; i >= 0; i--) {
    TRACE(i);
    solve(m, n, a + i, pivots);
  }
}

/* Four copies of this array would not fit the stack of a thread. */
KERNEL void on_stack(int n, int m, int length, double *a) {
  for (int i = 0; i < n; i++) {
    TRACE(i);
    double own[length];
    solve(m, 1, a + i * m, own);
  }
}

KERNEL void on_heap(int n, int m, double *a) {
  for (int i = 0; i < n; i++) {
    TRACE(i);
    double *own = malloc(m * sizeof *own);
    solve(m, 1, a + i * m, own);
    free(own);
  }
}

KERNEL void copied(int n, int m, double *a) {
  for (int i = 0; i < n; i++) {
    TRACE(i);
    double line[64];
    memcpy(line, a + i * m, m * sizeof *a);
    solve(m, 1, line, pivots);
    memcpy(a + i * m, line, m * sizeof *a);
  }
}

/* The scratch holds a number that the loop only reads. */
KERNEL void settings_beside(int n, int m, double *a) {
  for (int i = 0; i < n; i++) {
    TRACE(i);
    solve(m, 1, a + i * m, mixed.line);
    a[i * m] *= mixed.weight + mixed.line[63];
  }
}

KERNEL double assemble(int n, const int *node, const double *a, double *force) {
  double total = 0;
  for (int i = 0; i < n; i++) {
    double term = heavy(heavy(heavy(heavy(a[i]))));
    force[node[i]] += term;
    total += term;
  }
  return total;
}

/* One iteration fails in its second call, and the next one in its first. */
KERNEL void errors(int n, int m, double *a, const double *radicand, const double *exponent, double *result) {
  for (int i = 0; i < n; i++) {
    TRACE(i);
    double root = sqrt(radicand[i]);
    solve(m, 1, a + i * m, pivots);
    result[i] = root + (float)exp(exponent[i]); /* A GPU has another last bit in `double`. */
  }
}

KERNEL void late_warning(int n, int m, double *a, const int *is_odd) {
  for (int i = 0; i < n; i++) {
    if (is_odd[i])
      printf("row %d after %a\n", i, pivots[m - 1]);
    solve(m, 1, a + i * m, pivots);
  }
}

SUPPORT void show(double *a, int count) {
  SHOW(a, count), SHOW(pivots, 64), SHOW(mixed.line, 64), SHOW(&last_pivot, 1);
}

SUPPORT void fail_in_order(int n, int m, int overflows, int is_negative) {
  double *radicand = fenced(n * sizeof(double)), *exponent = doubles(n), *result = doubles(n);
  exponent[overflows] = 1e6;
  radicand[is_negative] = -1;
  errno = 0;
  errors(n, m, doubles(n * m), radicand, exponent, result);
  printf("errno %d\n", errno);
  SHOW_REALS(result, n);
}

__attribute__((optnone)) int main(void) {
  mixed.line[63] = 0.25;
  EACH(n, 3, 4, 48, 49, 50, 51) {
    EACH(m, 1, 13) {
      double *a = doubles(n * m), *force = doubles(9);
      solve_rows(n, m, a), show(a, n * m);
      solve_columns(n, m, a), show(a, n * m);
      backwards(n, m, a), show(a, n * m);
      on_stack(n, m, 400000, a), show(a, n * m);
      on_heap(n, m, a), show(a, n * m);
      copied(n, m, a), show(a, n * m);
      settings_beside(n, m, a), show(a, n * m);
      printf("%a\n", assemble(n, indices(n, 9), a, force)), SHOW(force, 9);
    }
  }
  fail_in_order(64, 9, 40, 41);
  fail_in_order(64, 9, 41, 40);
  int *is_odd = fenced(400 * sizeof(int));
  double *a = doubles(400 * 9);
  late_warning(400, 9, a, is_odd), show(a, 400 * 9);
  is_odd[385] = 1;
  late_warning(400, 9, a, is_odd), show(a, 400 * 9);
}
