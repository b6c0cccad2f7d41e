// Loops that would only be slowed down by a test in front: one walks a tiny table, and one is the step of a search.
// declines: relax_species place
// shares: relax_cells
#include "../check.h"

enum { MOST_SPECIES = 6, MOST_CELLS = 4000, SIDE = 7 };

double species[MOST_SPECIES], cells[MOST_CELLS];
int column[SIDE], rising[2 * SIDE], falling[2 * SIDE + 1];

KERNEL void relax_species(int count) {
  for (int i = 0; i < count; i++) {
    if (species[i] > 100)
      break;
    species[i] = cbrt(species[i] + i);
  }
}

KERNEL void relax_cells(int count) {
  for (int i = 0; i < count; i++) {
    if (cells[i] > 100)
      break;
    cells[i] = cbrt(cells[i] + i);
  }
}

KERNEL void place(int side, int row, int *taken, int *up, int *down, int *tries) {
  for (int i = 0; i < side; i++) {
    tries[i] += taken[i] + 1;
    if (!taken[i] && !up[row + i] && !down[row + side - i]) {
      taken[i] = up[row + i] = down[row + side - i] = 1;
      place(side, row + 1, taken, up, down, tries);
      taken[i] = up[row + i] = down[row + side - i] = 0;
    }
  }
}

int main(void) {
  relax_species(opaque(MOST_SPECIES));
  relax_cells(opaque(MOST_CELLS));
  int *tries = ints(SIDE);
  place(opaque(SIDE), opaque(0), column, rising, falling, tries);
  SHOW(species, MOST_SPECIES);
  SHOW(cells, MOST_CELLS);
  SHOW(tries, SIDE);
}
