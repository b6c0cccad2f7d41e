// A scalar whose address goes to a function is carried from one iteration to the next like any other variable, unless
// the loop can also reach it in another way.
// shares: on_the_stack in_a_structure in_a_static restricted reports
// is interrupted: reports
// declines: watched through_a_parameter
#include "../check.h"

#define CALLED __attribute__((noinline)) static

struct generator {
  int draws;
  uint64_t seed;
};

static uint64_t common_seed = 5;
uint64_t *watcher;

CALLED double draw(uint64_t *seed) { return (double)(*seed = 48271 * *seed % 2147483647); }

CALLED double draw_counted(struct generator *generator) {
  generator->draws++;
  return (double)(generator->seed = 16807 * generator->seed % 2147483647);
}

CALLED double draw_common(void) { return (double)(common_seed = 69621 * common_seed % 2147483647); }

KERNEL uint64_t on_the_stack(int n, uint64_t seed, double *out) {
  for (int i = 0; i < n; i++)
    out[i] = draw(&seed) + 2 * draw(&seed);
  return seed;
}

KERNEL uint64_t in_a_structure(int n, uint64_t seed, double *out) {
  struct generator generator = {7, seed};
  for (int i = 0; i < n; i++)
    out[i] = draw_counted(&generator);
  return generator.seed + generator.draws;
}

KERNEL void in_a_static(int n, double *out) {
  for (int i = 0; i < n; i++)
    out[i] = draw_common();
}

KERNEL void restricted(int n, uint64_t *restrict seed, double *out) {
  for (int i = 0; i < n; i++)
    out[i] = draw(seed);
}

/* The rare branch must see the seed of its own iteration, and the loop must go on from the one that it sets. */
KERNEL uint64_t reports(int n, uint64_t seed, const int *marks, double *out) {
  for (int i = 0; i < n; i++) {
    if (marks[i]) {
      printf("%d\n", (int)seed);
      seed = opaque(3);
    }
    out[i] = draw(&seed);
  }
  return seed;
}

SUPPORT void watch(uint64_t *seed) { watcher = seed; }

KERNEL void watched(int n, uint64_t seed, double *out) {
  watch(&seed);
  for (int i = 0; i < n; i++) {
    out[i] = draw(&seed);
    out[i] += (double)*watcher;
  }
}

/* The seed is one of the elements. */
KERNEL void through_a_parameter(int n, uint64_t *seed, uint64_t *out) {
  for (int i = 0; i < n; i++)
    out[i] += (uint64_t)draw(seed);
}

int main(void) {
  EACH(n, 0, 1, 33, 5000) {
    double *out = doubles(n + 1);
    printf("%d\n", (int)on_the_stack(n, opaque(9), out));
    SHOW(out, n);
    printf("%d\n", (int)in_a_structure(n, opaque(11), out));
    SHOW(out, n);
    in_a_static(n, out);
    SHOW(out, n);
    uint64_t seed = opaque(13);
    restricted(n, n ? &seed : NULL, out);
    SHOW(out, n);
    printf("%d %d\n", (int)seed, (int)common_seed);
    int *marks = calloc(n + 1, sizeof *marks);
    marks[n - n / 7] = 1;
    printf("%d\n", (int)reports(n, opaque(17), marks, out));
    SHOW(out, n);
    watched(n, opaque(19), out);
    SHOW(out, n);
    uint64_t *wholes = calloc(n + 1, sizeof *wholes);
    wholes[n / 2] = 23;
    through_a_parameter(n, wholes + n / 2, wholes);
    SHOW(wholes, n);
  }
}
