/* Each block's sides come from tables, so the compiler has to guess them. */
#include <stdio.h>
#include <stdlib.h>

enum { BLOCKS = 64 };
struct block {
  int layers, rows, columns;
  double *cells;
};

/* A switch that is never on makes the loop over the blocks an outer loop. */
int tracing;

__attribute__((noinline)) void relax(int count, const struct block *blocks) {
  for (int b = 0; b < count; b++) {
    if (tracing)
      printf("block %d\n", b);
    for (int k = 0; k < blocks[b].layers; k++)
      for (int j = 0; j < blocks[b].rows; j++)
        for (int i = 0; i < blocks[b].columns; i++) {
          double *cell = &blocks[b].cells[(k * blocks[b].rows + j) * blocks[b].columns + i];
          *cell = *cell / 3 + k;
        }
  }
}

/* Each argument is the side of the blocks in one call. */
int main(int argc, char **argv) {
  for (int call = 1; call < argc; call++) {
    int side = atoi(argv[call]);
    struct block blocks[BLOCKS];
    for (int b = 0; b < BLOCKS; b++)
      blocks[b] = (struct block){side, side, side, calloc(side * side * side, sizeof(double))};
    relax(BLOCKS, blocks);
    printf("%g\n", blocks[BLOCKS - 1].cells[side * side]);
  }
}
