// A call that may set `errno` makes the optimiser load global bounds again and again, and carry copies of them.
// lifts: speeds
// shares: traced_speeds
// is refused: shrinking
#include "../check.h"

int points[3];
double (*density)[12][12], (*speed)[12][12];
int tracing;

KERNEL void speeds(void) {
  for (int k = 0; k <= points[2] - 1; k++)
    for (int j = 0; j <= points[1] - 1; j++)
      for (int i = 0; i <= points[0] - 1; i++)
        speed[k][j][i] = sqrt(2 + density[k][j][i]);
}

KERNEL void traced_speeds(void) {
  for (int k = 0; k <= points[2] - 1; k++)
    for (int j = 0; j <= points[1] - 1; j++)
      for (int i = 0; i <= points[0] - 1; i++) {
        if (tracing)
          printf("%d\n", i);
        speed[k][j][i] = sqrt(4 + density[k][j][i]);
      }
}

/* The bound really changes, through a pointer. */
KERNEL void shrinking(int *limits) {
  for (int k = 0; k <= points[2] - 1; k++)
    for (int j = 0; j <= points[1] - 1; j++) {
      if (tracing)
        printf("%d\n", j);
      for (int i = 0; i <= points[0] - 1; i++)
        speed[k][j][i] = sqrt(3 + density[k][j][i]);
      limits[k] = 12 - k;
    }
}

int main(void) {
  density = (double (*)[12][12])doubles(12 * 12 * 12);
  speed = (double (*)[12][12])doubles(12 * 12 * 12);
  EACH(side, 3, 11, 12) {
    points[0] = side, points[1] = 12, points[2] = side;
    speeds();
    SHOW(speed, 12);
    traced_speeds();
    SHOW(speed, 12);
  }
  points[2] = 2;
  shrinking(points);
  SHOW(speed, 12);
}
