// A dynamic programme over intervals stores each cell once, unless its inner loop reads that cell.
// lifts: cheapest_split sees_itself may_be_empty chain shortest
// mapped as: wavefront over a triangle in may_be_empty
// mapped as: searches in vectors in cheapest_split
// mapped as: searches in vectors in shortest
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

/* The order of a chain of matrix products, by the length of the interval. */
KERNEL void chain(int n, const int *size, unsigned cost[n][n]) {
  for (int length = 1; length < n - 1; length++)
    for (int i = 0; i + length < n - 1; i++) {
      int j = i + length;
      unsigned best = -1;
      for (int k = i; k < j; k++) {
        unsigned total = cost[i][k] + cost[k + 1][j] + size[i] * size[k + 1] * size[j + 1];
        best = total < best ? total : best;
      }
      cost[i][j] = best;
    }
}

/* Of equal candidates the first wins, and a NaN never does. */
KERNEL void shortest(int n, double cost[n][n]) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      double best = cost[i][j];
      for (int k = i + 1; k < j; k++)
        if (cost[i][k] * cost[k][j] < best)
          best = cost[i][k] * cost[k][j];
      cost[i][j] = best;
    }
}

__attribute__((optnone)) int main(void) {
  EACH(n, 1, 2, 5, 25, 61, 150) {
    void *cost = indices(n * n, 100);
    cheapest_split(n, cost), SHOW((int *)cost, n * n);
    sees_itself(n, cost), SHOW((int *)cost, n * n);
    may_be_empty(n, cost), SHOW((int *)cost, n * n);
    chain(n, indices(n, 30), cost), SHOW((int *)cost, n * n);
    double *lengths = malloc(n * n * sizeof *lengths);
    for (int at = 0; at < n * n; at++)
      lengths[at] = at % 97 == 5 ? __builtin_nan("") : at % 31 == 3 ? -0.0 : at % 29 == 1 ? 0 : 1 + at % 13;
    shortest(n, (void *)lengths), SHOW(lengths, n * n);
  }
}
