// Sums whose points share their terms, though only some points take each.
// lifts: convolve neighbours potential attract
// mapped as: contraction in convolve
// mapped as: all pairs in neighbours potential attract
// variants: 2
#include "../check.h"

KERNEL void convolve(int batch, int in, int out, int n, int m, int k, float image[batch][in][n][m],
                     float filter[out][in][k][k], float result[batch][out][n][m]) {
  for (int b = 0; b < batch; b++)
    for (int o = 0; o < out; o++)
      for (int y = 0; y < n; y++)
        for (int x = 0; x < m; x++) {
          float sum = -0.0f;
          for (int c = 0; c < in; c++)
            for (int v = 0; v < k; v++)
              for (int u = 0; u < k; u++) {
                int row = y + v - k / 2, column = x + u - k / 2;
                if (row >= 0 && row < n && column >= 0 && column < m)
                  sum += image[b][c][row][column] * filter[o][c][v][u];
              }
          result[b][o][y][x] = sum;
        }
}

KERNEL void neighbours(int n, const double *x, const int *kind, double *force) {
  for (int i = 0; i < n; i++) {
    double own = x[i], sum = 0;
    for (int j = 0; j < n; j++)
      if (j != i)
        sum += kind[j] / (x[j] - own);
    force[i] = sum;
  }
}

KERNEL void potential(int n, int m, int atoms, const float *atom, float grid[n][m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      float place = grid[i][j], sum = 0;
      for (int a = 0; a < atoms; a++)
        sum += atom[2 * a] / (1 + (place - atom[2 * a + 1]) * (place - atom[2 * a + 1]));
      grid[i][j] = sum;
    }
}

struct body {
  double x, y, mass, vx, vy;
};

// A body's own place is read under the test too.
KERNEL void attract(int n, struct body *bodies) {
  for (int i = 0; i < n; i++) {
    double ax = 0, ay = 0;
    for (int j = 0; j < n; j++) {
      if (j == i)
        continue;
      double dx = bodies[j].x - bodies[i].x, dy = bodies[j].y - bodies[i].y;
      double pull = bodies[j].mass / (1 + dx * dx + dy * dy);
      ax += pull * dx;
      ay += pull * dy;
    }
    bodies[i].vx += ax;
    bodies[i].vy += ay;
  }
}

int main(void) {
  EACH(n, 1, 8, 13)
  EACH(k, 1, 3, 5) {
    int out = n == 13 ? 66 : 3, count = 2 * out * n * 8;
    // A weight that meets only padding must not count, whatever it is.
    float *filter = floats(out * 3 * k * k), *result = floats(count);
    filter[0] = INFINITY;
    convolve(opaque(2), opaque(3), out, n, opaque(8), k, (void *)floats(2 * 3 * n * 8), (void *)filter, (void *)result);
    SHOW_REALS(result, count);
  }
  EACH(n, 1, 127, 128, 129, 300) {
    double *force = doubles(n);
    neighbours(n, doubles(n), ints(n), force);
    SHOW(force, n);
    float *grid = floats(n * 3);
    potential(n, opaque(3), 301 - n, floats(602 - 2 * n), (void *)grid);
    SHOW(grid, n * 3);
    double *bodies = doubles(n * 5);
    attract(n, (void *)bodies);
    SHOW(bodies, n * 5);
  }
}
