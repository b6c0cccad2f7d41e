// A GPU gets a launch for each block of a mesh if they are few, and a thread for each if they are many.
// lifts: restore_few restore_many
// mapped as: 2-D in restore_few
// launches: restore_few 3
// launches: restore_many 2
#include "../check.h"

struct Block {
  int rows, columns;
  double *now, *before;
};

#define RESTORE(name)                                                                                                  \
  KERNEL void name(int count, const struct Block *blocks) {                                                            \
    for (int at = 0; at < count; at++) {                                                                               \
      struct Block block = blocks[at];                                                                                 \
      for (long row = 0; row < block.rows; row++)                                                                      \
        for (long column = 0; column < block.columns; column++)                                                        \
          block.now[row * block.columns + column] = 0.5 * block.before[row * block.columns + column];                  \
    }                                                                                                                  \
  }

RESTORE(restore_few)
RESTORE(restore_many)

SUPPORT void try_on(void (*restore)(int, const struct Block *), int count, int side) {
  struct Block *blocks = fenced(count * sizeof *blocks);
  int room = side * (side + 3);
  double *now = doubles(count * room), *before = doubles(count * room);
  for (int at = 0; at < count; at++)
    blocks[at] = (struct Block){side, side + at % 3, now + at * room, before + at * room};
  restore(count, blocks);
  SHOW(now, count * room);
}

int main(void) {
  try_on(restore_few, 3, 90);
  try_on(restore_many, 300, 5);
}
