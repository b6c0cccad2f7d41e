// A long sum is replayed in vectors, and keeps its bits at ties, at powers of two, near zero and after an overflow.
// shares: plain_sum difference products scaled narrow
#include "../check.h"

int tracing;
#define TRACE(i) (void)(tracing && printf("%d\n", i))

/* Costly, and exactly `x` or its negative. */
static inline double term(double x, double sign) { return x * (sqrt(sign * sign) / sign) / (sign / sign); }

KERNEL double plain_sum(int n, double total, const double *x, const double *sign) {
  for (int i = 0; i < n; i++) {
    TRACE(i);
    total += term(x[i], sign[i]);
  }
  return total;
}

KERNEL double difference(int n, double total, const double *x, const double *sign) {
  for (int i = 0; i < n; i++) {
    TRACE(i);
    total -= term(x[i], sign[i]);
  }
  return total;
}

KERNEL double products(int n, double total, const double *x, const double *sign) {
  for (int i = 0; i < n; i++) {
    TRACE(i);
    total += term(x[i], sign[i]) * x[n - 1 - i];
  }
  return total;
}

KERNEL double scaled(int n, double total, double factor, const double *x, const double *sign) {
  for (int i = 0; i < n; i++) {
    TRACE(i);
    total += factor * term(x[i], sign[i]);
  }
  return total;
}

KERNEL float narrow(int n, float total, const double *x, const double *sign) {
  for (int i = 0; i < n; i++) {
    TRACE(i);
    total += (float)term(x[i], sign[i]);
  }
  return total;
}

enum { TERMS = 40009 };
enum Terms { RANDOM, RARE_TIES, MANY_TIES, RARELY_HUGE, OVERFLOWING, SUBNORMAL };

/* A total of 3 * 2^40 moves in steps of 2^-11, and a `float` of 3 * 2^11 too. */
SUPPORT double term_of(enum Terms kind, int i) {
  double random = next_random() / 2147483648.0, whole_steps = ldexp(next_random() % 64, -11);
  switch (kind) {
  case RARE_TIES:
    return whole_steps + (i % 1999 == 0 ? ldexp(1, -12) : 0);
  case MANY_TIES:
    return ldexp(next_random() % 64, -12);
  case RARELY_HUGE:
    return i % 3001 == 0 ? ldexp(random, 41) : random;
  case OVERFLOWING:
    return i > 30000 && i % 1000 == 0 ? 1e308 : random;
  case SUBNORMAL:
    return ldexp(random, -1040);
  default:
    return random;
  }
}

SUPPORT void run(enum Terms kind, int is_mixed) {
  static const double starts[] = {0, 0x3p11, 0x3p40, 0x3p40 + 0x1p-11, -0x3p40, 0x1p41 - 9000, 0x1p41 + 9000, 9000};
  double *x = doubles(TERMS), *sign = doubles(TERMS), results[8][5];
  for (int i = 0; i < TERMS; i++)
    x[i] = term_of(kind, i), sign[i] = is_mixed && next_random() % 2 ? -1 : 1;
  for (int k = 0; k < 8; k++) {
    results[k][0] = plain_sum(TERMS, starts[k], x, sign);
    results[k][1] = difference(TERMS, starts[k], x, sign);
    results[k][2] = products(TERMS, starts[k], x, sign);
    results[k][3] = scaled(TERMS, starts[k], 0.5 + k % 2, x, sign);
    results[k][4] = narrow(TERMS, (float)starts[k], x, sign);
  }
  show_reals("results", results, 8 * 5, sizeof(double));
}

int main(void) {
  EACH(kind, RANDOM, RARE_TIES, MANY_TIES, RARELY_HUGE, OVERFLOWING, SUBNORMAL)
  EACH(is_mixed, 0, 1) run(kind, is_mixed);
}
