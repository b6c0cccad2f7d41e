// What is known of an index array lasts from step to step, until anything changes the array.
// lifts on opencl: gather scatter
// stays: 2
#include "../check.h"

enum { CELLS = 20000, TABLE = 4 * CELLS, WAYS = 6 };

KERNEL void gather(int cells, double *to, const double *from, const int *index) {
  for (int i = 0; i < cells; i++)
    to[i] = to[i] / 2 + from[index[i]];
}

KERNEL void scatter(int cells, double *to, const double *from, const int *index) {
  for (int i = 0; i < cells; i++)
    to[index[i]] += from[i] / 1024;
}

KERNEL void shift(int cells, int *index, int distance) {
  for (int i = 0; i < cells; i++)
    index[i] += distance;
}

KERNEL void run(int cells, double *field, double *table, int *index, const int *other) {
  for (int step = 0; step < 4 * WAYS + 2; step++) {
    gather(cells, field, table, index);
    scatter(cells, table, field, index);
    switch (step % 4 == 3 ? step / 4 : -1) {
    case 0:
      index[77] = TABLE - 1;
      break;
    case 1:
      index[77] = index[78];
      shift(cells, index, CELLS);
      break;
    case 2:
      memcpy(index, other, cells * sizeof *index);
      break;
    case 3:
      memset(index + 100, 0, 64);
      break;
    case 4:
      free(index);
      index = calloc(cells, sizeof *index);
      break;
    case 5:
      sprintf((char *)(index + 9), "%d", step);
      break;
    }
  }
}

__attribute__((optnone)) int main(void) {
  double *field = doubles(CELLS), *table = doubles(TABLE);
  int *index = malloc(CELLS * sizeof *index);
  memcpy(index, indices(CELLS, CELLS), CELLS * sizeof *index);
  run(CELLS, field, table, index, indices(CELLS, 3 * CELLS));
  SHOW(field, CELLS), SHOW(table, TABLE);
}
