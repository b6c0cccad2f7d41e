/* Rows whose sums read a vector at stored indices. Late in the loop, one index leads to a result of an earlier row. */
// shares: multiply of_triples
// is interrupted: multiply of_triples
#include "../check.h"

enum { ROWS = 40000, TERMS = 6 };

KERNEL void multiply(int rows, int **links, const int *lengths, const double *from, double *to) {
  for (int row = 0; row < rows; row++) {
    const int *link = links[row];
    double total = 0;
    for (int term = 0; term < lengths[row]; term++)
      total += from[link[term]] / (term + 1);
    to[row] = total;
  }
}

KERNEL void of_triples(int rows, int **links, const int *lengths, const double *from, double *to) {
  for (int row = 0; row < rows; row++) {
    double total = 0;
    for (int term = 0; term < lengths[row]; term++) {
      const double *triple = from + links[row][term];
      total += triple[0] * triple[1] - triple[2];
    }
    to[row] = total;
  }
}

/* Only one end of one triple lies among the results. A row in the middle reads it, while it is old or already new. */
SUPPORT void try_triples(int distance, int stray_start) {
  double *all = doubles(3 * ROWS), *from = all + ROWS, *to = from + distance;
  int *columns = indices(ROWS * TERMS, ROWS - 2), *lengths = indices(ROWS, TERMS + 1);
  int **links = fenced(ROWS * sizeof *links);
  for (int row = 0; row < ROWS; row++)
    links[row] = columns + row * TERMS;
  lengths[ROWS / 2 - 1] = TERMS;
  links[ROWS / 2 - 1][2] = stray_start;
  of_triples(ROWS, links, lengths, from, to);
  SHOW(all, 3 * ROWS);
}

/* The results lie this many elements from the vector, and the stray index leads to the result of this row. */
SUPPORT void try_with(int distance, int stray_row) {
  double *all = doubles(3 * ROWS), *from = all + ROWS, *to = from + distance;
  int *columns = indices(ROWS * TERMS, ROWS), *lengths = indices(ROWS, TERMS + 1);
  int **links = fenced(ROWS * sizeof *links);
  for (int row = 0; row < ROWS; row++)
    links[row] = columns + row * TERMS;
  if (stray_row >= 0) {
    lengths[ROWS - 1] = TERMS;
    links[ROWS - 1][2] = distance + stray_row;
  }
  multiply(ROWS, links, lengths, from, to);
  SHOW(all, 3 * ROWS);
}

int main(void) {
  EACH(start, ROWS - 3, ROWS - 2) try_triples(ROWS, start);
  EACH(start, 0, -1) try_triples(-ROWS, start);
  EACH(distance, ROWS, -ROWS) try_with(distance, -1);
  EACH(distance, ROWS, -ROWS) EACH(stray_row, 0, ROWS - 2, ROWS - 1) try_with(distance, stray_row);
}
