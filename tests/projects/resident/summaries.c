/* The host reads a whole field at every other step. Later on it also writes a cell, and the swept part of the field grows. */
#include <stdio.h>

enum { SIDE = 1024, STEPS = 20, WRITING_STEP = 13, GROWING_STEP = 16 };
double now[SIDE][SIDE], next[SIDE][SIDE];

__attribute__((noinline)) void sweep(int margin, double (*to)[SIDE], double (*from)[SIDE]) {
  for (int i = margin; i < SIDE - margin; i++)
    for (int j = margin; j < SIDE - margin; j++)
      to[i][j] = 0.3 * (from[i - 1][j] + from[i][j + 1] + from[i][j]) + 1;
}

__attribute__((noinline)) double summary(void) {
  double total = 0;
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++)
      total = 0.9999 * total + now[i][j];
  return total;
}

int main(void) {
  for (int step = 0; step < STEPS; step++) {
    int margin = step < GROWING_STEP ? 3 : 1;
    sweep(margin, next, now);
    sweep(margin, now, next);
    if (step == WRITING_STEP)
      now[SIDE - 5][7] = 1e6;
    if (step % 2 == 0)
      printf("%a\n", summary());
  }
  printf("%a\n", summary());
}
