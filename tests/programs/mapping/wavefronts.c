// Tables whose skewed rows run in the lanes of a vector, on each side of the lanes' number and of a tile's edge.
// lifts: align scored paths
// mapped as: wavefront in align scored paths
// lifts: relax
// mapped as: sweeps 3 diagonals apart in relax
#include "../check.h"

static int larger(int a, int b) { return a > b ? a : b; }

KERNEL void align(int n, int m, const unsigned char *s, const unsigned char *t, int *h) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < m; j++)
      h[i * m + j] = larger(h[(i - 1) * m + j - 1] + (s[i] < t[j] ? 3 : -1), larger(h[(i - 1) * m + j], h[i * m + j - 1]) - 2);
}

KERNEL void scored(int n, int m, const unsigned *cost, const unsigned *gap, unsigned *h) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < m; j++)
      h[i * m + j] = 3 * h[(i - 1) * m + j] + 5 * h[i * m + j - 1] + cost[i * m + j] * gap[j] + gap[j - 1] + i * j;
}

KERNEL void paths(int n, int m, unsigned *h) {
  for (int i = n - 2; i >= 0; i--)
    for (int j = 1; j < m; j++)
      h[i * m + j] = h[(i + 1) * m + j] * 7 + (h[i * m + j - 1] ^ h[(i + 1) * m + j - 1]);
}

KERNEL void relax(int n, int m, int sweeps, unsigned *h) {
  for (int t = 0; t < sweeps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        h[i * m + j] = h[(i - 1) * m + j - 1] + 3 * h[(i + 1) * m + j + 1] + (h[i * m + j - 1] ^ h[(i - 1) * m + j]) + t;
}

int main(void) {
  EACH(n, 2, 8, 9, 10, 26, 150)
  EACH(m, 2, 9, 10, 11, 49, 203) {
    int *h = ints(n * m);
    align(n, m, bytes(n), bytes(m), h);
    SHOW(h, n * m);
    scored(n, m, (unsigned *)ints(n * m), (unsigned *)ints(m), (unsigned *)h);
    SHOW(h, n * m);
    paths(n, m, (unsigned *)h);
    SHOW(h, n * m);
    relax(n, m, 1 + m % 4, (unsigned *)h);
    SHOW(h, n * m);
  }
}
