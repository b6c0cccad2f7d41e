// Functions of the C library that keep a state, or leave a second result, where the caller says.
// shares: own_seeds seeds_in_a_table second_results
// own flags: --gridlift-targets=cpu
#define _DEFAULT_SOURCE
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LOOP __attribute__((noinline)) void

enum { COUNT = 3000, DRAWS = 20 };
double results[COUNT];
unsigned seeds[COUNT];
int exponent;

LOOP own_seeds(int count) {
  for (int i = 0; i < count; i++) {
    unsigned short state[3] = {1, 2, i};
    results[i] = 0;
    for (int k = 0; k < DRAWS; k++)
      results[i] += erand48(state) + nrand48(state) % 3 + jrand48(state) % 5;
  }
}

LOOP seeds_in_a_table(int count) {
  for (int i = 0; i < count; i++)
    for (int k = 0; k < DRAWS; k++)
      results[i] += rand_r(&seeds[i]) % 100;
}

LOOP one_seed(int count, unsigned *seed) {
  for (int i = 0; i < count; i++)
    for (int k = 0; k < DRAWS; k++)
      results[i] += rand_r(seed) % 100;
}

LOOP second_results(int count) {
  for (int i = 0; i < count; i++) {
    double whole, fraction = modf(results[i] / 7, &whole);
    double mantissa = frexp(whole, &exponent);
    results[i] = fraction + mantissa * exponent;
  }
}

static void show(void) {
  double digest = 0;
  for (int i = 0; i < COUNT; i++)
    digest += results[i] * (i % 7 + 1) + seeds[i] % 11;
  printf("%.17g %d\n", digest, exponent);
}

int main(void) {
  for (int i = 0; i < COUNT; i++)
    seeds[i] = i;
  own_seeds(COUNT), show();
  seeds_in_a_table(COUNT), show();
  one_seed(COUNT, seeds), show();
  second_results(COUNT), show();
  printf("%.17g\n", drand48());
}
