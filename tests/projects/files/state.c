/* Functions that use variables and functions which no other file can name. */
#include "model.h"

static unsigned long seed = 1;
static double table[8];

double noise(void) {
  seed = 48271 * seed % 2147483647;
  return (double)seed / 2147483647;
}

void fill_table(double step) {
  for (int i = 0; i < 8; i++)
    table[i] = 1 + step * i;
}

double tabulated(int i) { return table[i % 8]; }

static double linear(double x) { return 2 * x; }
static double square(double x) { return x * x; }

law law_for(double heat) { return heat < 1 ? linear : square; }

int is_linear(law which) { return which == linear; }
