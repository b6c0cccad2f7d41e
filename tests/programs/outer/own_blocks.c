// Each box looks up where its particles start, and updates them too often for a tape to pay.
// With two boxes that share their particles, the updates must keep their order.
// shares: gather_forces
// is refused: gather_forces
#include "../check.h"

enum { IN_BOX = 100 };

/* Rounding to `float` hides the last bit of `cbrt`, which differs on a GPU. */
static __attribute__((noinline)) double attraction(double distance) { return (float)cbrt(distance) / (2 + distance * distance); }

KERNEL void gather_forces(int boxes, const int *start, const double *position, double *force) {
  for (int box = 0; box < boxes; box++)
    for (int other = 0; other < boxes; other++)
      for (int i = 0; i < IN_BOX; i++) {
        if (position[other] > 5)
          printf("box %d is lost\n", other);
        force[start[box] * IN_BOX + i] += attraction(position[start[box] * IN_BOX + i] - position[other]);
      }
}

int main(void) {
  int boxes = opaque(150);
  int *start = ints(boxes);
  for (int box = 0; box < opaque(boxes); box++)
    start[box] = box * 7 % boxes;
  double *position = doubles(boxes * IN_BOX), *force = doubles(boxes * IN_BOX);
  gather_forces(boxes, start, position, force);
  SHOW(force, boxes * IN_BOX);
  start[boxes - 2] = start[3];
  gather_forces(boxes, start, position, force);
  SHOW(force, boxes * IN_BOX);
}
