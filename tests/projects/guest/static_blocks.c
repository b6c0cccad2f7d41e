/* The short inner loops only run in vectors while LLVM knows that the two pointers lead to different blocks. */
#include <stdlib.h>

static double (*field)[4], (*change)[4];

void allocate(int n) {
  field = calloc(n, sizeof *field);
  change = calloc(n, sizeof *change);
}

void lifted(int n) {
  for (int i = 0; i < n; i++)
    for (int m = 0; m < 4; m++)
      field[i][m] += change[i][m];
}

void bystander(int i) {
  for (int m = 0; m < 4; m++)
    change[i][m] *= field[i][m];
}
