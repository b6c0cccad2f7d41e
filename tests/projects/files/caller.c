/* Loops whose functions are all in other files. */
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

enum { CELLS = 20000 };

__attribute__((noinline)) static void cool(double *heat) {
  for (int i = 0; i < CELLS; i++)
    heat[i] -= loss(heat[i]);
}

__attribute__((noinline)) static void shake(double *heat) {
  for (int i = 0; i < CELLS; i++)
    heat[i] += noise();
}

__attribute__((noinline)) static void look_up(double *heat, law *laws) {
  for (int i = 0; i < CELLS; i++) {
    heat[i] *= tabulated(i);
    laws[i] = law_for(heat[i]);
  }
}

int main(void) {
  double *heat = calloc(CELLS, sizeof *heat);
  law *laws = calloc(CELLS, sizeof *laws);
  fill_table(0.5);
  shake(heat);
  cool(heat);
  look_up(heat, laws);
  double total = noise();
  for (int i = 0; i < CELLS; i++)
    total += heat[i] + is_linear(laws[i]);
  printf("%a\n", total);
}
