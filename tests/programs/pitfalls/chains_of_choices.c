// A value that moves on under forty conditions has 2^40 ways through its expression. No stage may try them all.
// lifts on cpu: neighbour
#include "../check.h"

#define FIVE(step, at) step(at) step(at + 1) step(at + 2) step(at + 3) step(at + 4)
#define TWENTY(step, at) FIVE(step, at) FIVE(step, at + 5) FIVE(step, at + 10) FIVE(step, at + 15)
#define FORTY(step) TWENTY(step, 0) TWENTY(step, 20)

KERNEL long through_pointer(int n, const int *in, int *out) {
  int *start = out;
  for (int i = 0; i < n; i++) {
#define APPEND(k) if (in[i + k] & 1) *out++ = in[i + k];
    FORTY(APPEND)
  }
  return out - start;
}

KERNEL void through_local(int n, const int *in, int *out) {
  for (int i = 0; i < n; i++) {
    int kept[41] = {0}, *end = kept;
#define KEEP(k) if (in[i + k] & 1) *end++ = in[i + k];
    FORTY(KEEP)
    out[i] = kept[0] + end[-(end > kept)];
  }
}

KERNEL int through_counter(int n, const int *in, int *out) {
  int count = 0;
  for (int i = 0; i < n; i++) {
#define COUNT(k) if (in[i + k] & 1) out[count++] = k;
    FORTY(COUNT)
  }
  return count;
}

KERNEL double through_total(int n, const double *in) {
  double total = 1;
  for (int i = 0; i < n; i++) {
#define CHANGE(k) total = in[i + k] > total ? total + in[i + k] : total / 2;
    FORTY(CHANGE)
  }
  return total;
}

KERNEL void neighbour(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] *= 3;
}

int main(void) {
  EACH(n, 1, 300) {
    int *in = ints(n + 40), *out = ints(40 * n);
    printf("%ld\n", through_pointer(n, in, out));
    SHOW(out, 40 * n);
    through_local(n, in, out);
    SHOW(out, n);
    printf("%d\n", through_counter(n, in, out));
    SHOW(out, 40 * n);
    double *x = doubles(n + 40);
    printf("%a\n", through_total(n, x));
    neighbour(n, x);
    SHOW(x, n);
  }
}
