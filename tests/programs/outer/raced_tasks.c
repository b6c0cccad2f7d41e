/* With nothing set, a long first call starts with turns of the scalar and the vector task, which share scratch and a total. */
// shares: solve solve_and_add
// in lanes: solve solve_and_add
// also runs: auto
#include "../check.h"

enum { COLUMNS = 100003, LEVELS = 40 };

static double work[LEVELS];

static inline double solve_column(int levels, double *heat) {
  work[0] = heat[0];
  for (int level = 1; level < levels; level++)
    work[level] = (heat[level] + work[level - 1]) / (3 + work[level - 1] * work[level - 1]);
  double above = 0;
  for (int level = levels - 1; level >= 0; level--)
    heat[level] = above = work[level] - above / (2 + above * above);
  return above;
}

KERNEL void solve(int columns, int levels, double *heat) {
  for (int column = 0; column < columns; column++)
    solve_column(levels, heat + (long)column * levels);
}

KERNEL double solve_and_add(int columns, int levels, double *heat) {
  double total = 0;
  for (int column = 0; column < columns; column++)
    total += solve_column(levels, heat + (long)column * levels);
  return total;
}

int main(void) {
  double *heat = doubles(COLUMNS * LEVELS);
  solve(opaque(COLUMNS), opaque(LEVELS), heat);
  SHOW(work, LEVELS);
  printf("%a\n", solve_and_add(opaque(COLUMNS), opaque(LEVELS), heat));
  SHOW(work, LEVELS);
  SHOW(heat, COLUMNS * LEVELS);
}
