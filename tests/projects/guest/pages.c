/* Arrays of different numbers of mebibytes. Huge pages suit only those of 8, 12 and 16. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MEBIBYTE = 1 << 20, IN_MEBIBYTE = MEBIBYTE / sizeof(double) };

static double fixed[8 * IN_MEBIBYTE];

__attribute__((noinline)) static void fill(long count, double *values) {
  for (long i = 0; i < count; i++)
    values[i] = (double)i / 3;
}

__attribute__((noinline)) static void draw(long count, double *values) {
  unsigned long seed = 1;
  for (long i = 0; i < count; i++)
    values[i] = (double)(seed = 48271 * seed % 2147483647);
}

__attribute__((noinline)) static void mark(long count, const double *tests, double *values) {
  for (long i = 0; i < count; i++)
    if (tests[i % 4096] < 0)
      values[i] = 1;
}

int main(void) {
  double *filled = malloc(12 * MEBIBYTE), *drawn = malloc(16 * MEBIBYTE);
  double *sparse = calloc(20, MEBIBYTE), *half = calloc(24, MEBIBYTE);
  double *mapped = mmap(NULL, 28 * MEBIBYTE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  fill(8 * IN_MEBIBYTE, fixed);
  fill(12 * IN_MEBIBYTE, filled);
  draw(16 * IN_MEBIBYTE, drawn);
  mark(20 * IN_MEBIBYTE, filled, sparse);
  fill(10 * IN_MEBIBYTE, half);
  fill(26 * IN_MEBIBYTE, mapped);
  mapped = mremap(mapped, 28 * MEBIBYTE, 56 * MEBIBYTE, MREMAP_MAYMOVE);
  printf("%a %a %a %a %a\n", fixed[5], filled[6], drawn[700000], sparse[8] + half[9], mapped[10]);
}
