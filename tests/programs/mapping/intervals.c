// A dynamic programme over intervals stores each cell once, unless its inner loop reads that cell.
// lifts: cheapest_split sees_itself may_be_empty
// mapped as: wavefront over a triangle in cheapest_split
#include "../check.h"

static inline int min(int a, int b) { return a < b ? a : b; }

KERNEL void cheapest_split(int n, int cost[n][n]) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++)
      for (int k = i; k < j; k++)
        cost[i][j] = min(cost[i][j], cost[i][k] + cost[k + 1][j] - 40);
}

/* The last iteration reads what the one before has stored. */
KERNEL void sees_itself(int n, unsigned cost[n][n]) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++)
      for (int k = i + 1; k <= j; k++)
        cost[i][j] += cost[i][k] ^ cost[k][j];
}

/* Where the inner loop does not run, the cell keeps what it had. */
KERNEL void may_be_empty(int n, unsigned cost[n][n]) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      unsigned total = 7;
      for (int k = i + 3; k < j; k++)
        cost[i][j] = total = 3 * total + (cost[i][k] ^ cost[k][j]);
    }
}

__attribute__((optnone)) int main(void) {
  EACH(n, 1, 2, 5, 25, 61, 150) {
    void *cost = indices(n * n, 100);
    cheapest_split(n, cost), SHOW((int *)cost, n * n);
    sees_itself(n, cost), SHOW((int *)cost, n * n);
    may_be_empty(n, cost), SHOW((int *)cost, n * n);
  }
}
