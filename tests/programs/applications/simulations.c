// Whole small applications.
// lifts: hotspot diffusion path_finder lloyd sobel pagerank pair_forces monte_carlo ising gray_scott
// lifts: transpose_in_place radial spmm dft binomial project euler mlp
// device tolerance: 1e-6
#include "../check.h"

KERNEL void hotspot(int rows, int cols, int steps, double *temp, double *result, const double *power) {
  for (int t = 0; t < steps; t++) {
    for (int r = 0; r < rows; r++)
      for (int c = 0; c < cols; c++) {
        double delta;
        if (r == 0 && c == 0)
          delta = temp[1] + temp[cols] - 2 * temp[0];
        else if (r == rows - 1 && c == cols - 1)
          delta = temp[r * cols + c - 1] + temp[(r - 1) * cols + c] - 2 * temp[r * cols + c];
        else if (r == 0 || r == rows - 1)
          delta = -temp[r * cols + c];
        else if (c == 0)
          delta = temp[r * cols + 1] - temp[r * cols];
        else
          delta = temp[(r + 1) * cols + c] + temp[(r - 1) * cols + c] + temp[r * cols + c - 1];
        result[r * cols + c] = temp[r * cols + c] + 0.1 * (delta + power[r * cols + c]);
      }
    for (int i = 0; i < rows * cols; i++)
      temp[i] = result[i];
  }
}

KERNEL void diffusion(int n, double *image, double *c, const int *north, const int *west) {
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        c[i * n + j] = image[north[i] * n + j] + image[i * n + west[j]] - 2 * image[i * n + j];
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        image[i * n + j] += 0.1 * (c[north[i] * n + j] + c[i * n + j]);
  }
}

KERNEL void path_finder(int rows, int cols, double *src, double *dst, const double *wall) {
  for (int t = 0; t < rows; t++) {
    double *old = src;
    src = dst, dst = old;
    for (int n = 0; n < cols; n++) {
      double least = src[n];
      if (n > 0)
        least = least < src[n - 1] ? least : src[n - 1];
      if (n < cols - 1)
        least = least < src[n + 1] ? least : src[n + 1];
      dst[n] = wall[t * cols + n] + least;
    }
  }
}

KERNEL void lloyd(int n, int d, int k, double *centres, const double *x, int *label) {
  double *sums = malloc(k * d * sizeof *sums);
  int *counts = malloc(k * sizeof *counts);
  for (int round = 0; round < 3; round++) {
    memset(sums, 0, k * d * sizeof *sums), memset(counts, 0, k * sizeof *counts);
    for (int i = 0; i < n; i++) {
      int best = 0;
      double least = 1e300;
      for (int c = 0; c < k; c++) {
        double distance = 0;
        for (int j = 0; j < d; j++)
          distance += (x[i * d + j] - centres[c * d + j]) * (x[i * d + j] - centres[c * d + j]);
        if (distance < least)
          least = distance, best = c;
      }
      label[i] = best;
      counts[best]++;
      for (int j = 0; j < d; j++)
        sums[best * d + j] += x[i * d + j];
    }
    for (int c = 0; c < k; c++)
      for (int j = 0; j < d; j++)
        centres[c * d + j] = counts[c] ? sums[c * d + j] / counts[c] : 0;
  }
  free(sums), free(counts);
}

KERNEL void stream(int nx, int ny, double *next, const double *f) {
  static const int ex[5] = {0, 1, 0, -1, 0}, ey[5] = {0, 0, 1, 0, -1};
  for (int y = 0; y < ny; y++)
    for (int x = 0; x < nx; x++)
      for (int q = 0; q < 5; q++)
        next[(q * ny + (y + ey[q] + ny) % ny) * nx + (x + ex[q] + nx) % nx] = 0.9 * f[(q * ny + y) * nx + x];
}

KERNEL void sobel(int w, int h, uint8_t *out, const uint8_t *in) {
  const int gx[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      if (x == 0 || y == 0 || x == w - 1 || y == h - 1) {
        out[y * w + x] = 0;
        continue;
      }
      int a = 0, b = 0;
      for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
          a += gx[i][j] * in[(y + i - 1) * w + x + j - 1], b += gx[j][i] * in[(y + i - 1) * w + x + j - 1];
      int size = (int)sqrt(a * a + b * b);
      out[y * w + x] = size > 255 ? 255 : size;
    }
}

KERNEL void pagerank(int n, double *rank, double *next, const int *from, const int *degree) {
  for (int t = 0; t < 4; t++) {
    for (int v = 0; v < n; v++) {
      double sum = 0;
      for (int e = 4 * v; e < 4 * v + degree[v]; e++)
        sum += rank[from[e]] / (1 + degree[from[e]]);
      next[v] = 0.15 + 0.85 * sum;
    }
    double change = 0;
    for (int v = 0; v < n; v++)
      change += fabs(next[v] - rank[v]), rank[v] = next[v];
    if (change < 1e-9)
      break;
  }
}

KERNEL double pair_forces(int n, double *f, const double *x) {
  double energy = 0;
  for (int i = 0; i < n; i++) {
    double own = 0, force = 0;
    for (int j = 0; j < n; j++)
      if (j != i)
        own += 1 / (1 + fabs(x[i] - x[j])), force += x[i] - x[j];
    f[i] = force;
    energy += own;
  }
  return energy;
}

KERNEL double monte_carlo(int paths, int steps) {
  double total = 0;
  for (int p = 0; p < paths; p++) {
    uint32_t state = p * 2654435761u + 1;
    double price = 1;
    for (int t = 0; t < steps; t++) {
      state = state * 1664525 + 1013904223;
      price *= 1 + (state * 0x1p-32 - 0.5) * 0.1;
    }
    total += price > 1 ? price - 1 : 0;
  }
  return total / paths;
}

KERNEL void ising(int n, int *s) {
  for (int parity = 0; parity < 4; parity++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        if ((i + j + parity) % 2 == 0 && s[(i - 1) * n + j] + s[(i + 1) * n + j] + s[i * n + j - 1] + s[i * n + j + 1] > 0)
          s[i * n + j] = -s[i * n + j];
}

KERNEL void gray_scott(int n, int steps, double (*u)[n][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 0; i < n; i++) {
      int up = i ? i - 1 : n - 1, down = i + 1 == n ? 0 : i + 1;
      for (int j = 0; j < n; j++)
        u[~t & 1][i][j] = (u[t & 1][up][j] + u[t & 1][down][j] + u[t & 1][i][(j + 1) % n]) / 3;
    }
}

KERNEL void transpose_in_place(int n, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++) {
      double t = a[i * n + j];
      a[i * n + j] = a[j * n + i], a[j * n + i] = t;
    }
}

KERNEL void radial(int n, int *bins, const double *x) {
  for (int i = 0; i < n - 1; i++)
    for (int j = i + 1; j < n; j++) {
      int bin = (int)(fabs(x[i] - x[j]) * 30);
      if (bin < 40)
        bins[bin] += 2;
    }
}

KERNEL void spmm(int n, int m, double *c, const double *b, const int *column) {
  for (int i = 0; i < n; i++)
    for (int e = 3 * i; e < 3 * i + 3 + column[i] % 2; e++)
      for (int j = 0; j < m; j++)
        c[i * m + j] += b[e] * b[column[e] * m + j];
}

KERNEL void dft(int n, double *re, const double *x) {
  for (int k = 0; k < n; k++) {
    re[k] = 0;
    for (int t = 0; t < n; t++)
      re[k] += x[t] * cos(2 * M_PI * k * t / n);
  }
}

KERNEL void bitonic(int n, int *a) {
  for (int k = 2; k <= n; k *= 2)
    for (int j = k / 2; j > 0; j /= 2)
      for (int i = 0; i < n; i++) {
        int l = i ^ j;
        if (l > i && ((i & k) == 0) == (a[i] > a[l])) {
          int t = a[i];
          a[i] = a[l], a[l] = t;
        }
      }
}

KERNEL void binomial(int options, int steps, double *price, const double *spot) {
  double *value = malloc((steps + 1) * sizeof *value);
  for (int o = 0; o < options; o++) {
    for (int i = 0; i <= steps; i++)
      value[i] = fmax(spot[o] * i - 3, 0);
    for (int t = steps - 1; t >= 0; t--)
      for (int i = 0; i <= t; i++)
        value[i] = 0.49 * (value[i] + value[i + 1]);
    price[o] = value[0];
  }
  free(value);
}

KERNEL void bfs(int n, int *level, const int *to) {
  for (int depth = 0, grew = 1; grew; depth++) {
    grew = 0;
    for (int v = 0; v < n; v++)
      if (level[v] == depth)
        for (int e = 0; e < 3; e++)
          if (level[to[3 * v + e]] < 0)
            level[to[3 * v + e]] = depth + 1, grew = 1;
  }
}

KERNEL void project(int n, int angles, double *image, const double *sinogram) {
  for (int a = 0; a < angles; a++) {
    double s = a * 0.01, c = 1 - s * s / 2;
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++) {
        int bin = (int)(x * c + y * s);
        if (bin >= 0 && bin < n)
          image[y * n + x] += sinogram[a * n + bin];
      }
  }
}

typedef struct {
  double rho, m, e;
} state;

static state flux(state u) { return (state){u.m, u.m * u.m / (2 + u.rho), u.e * u.m}; }

KERNEL void euler(int n, state *u, state *f) {
  for (double t = 0; t < 0.01;) {
    double fastest = 1;
    for (int i = 0; i < n; i++)
      fastest = fmax(fastest, fabs(u[i].m) + sqrt(2 + u[i].e));
    for (int i = 0; i < n; i++)
      f[i] = flux(u[i]);
    double dt = 0.01 / fastest;
    for (int i = 1; i < n - 1; i++)
      u[i].rho -= dt * (f[i + 1].rho - f[i - 1].rho), u[i].m -= dt * (f[i + 1].m - f[i - 1].m);
    u[0] = u[1], u[n - 1] = u[n - 2];
    t += dt;
  }
}

KERNEL void tiles(int n, int side, double *b, const double *a) {
  for (int ii = 0; ii < n; ii += side)
    for (int jj = 0; jj < n; jj += side)
      for (int i = ii; i < ii + side && i < n; i++)
        for (int j = jj; j < jj + side && j < n; j++)
          b[j * n + i] = a[i * n + j];
}

KERNEL void mlp(int batch, int in, int hidden, double *y, const double *x, const double *w) {
  for (int s = 0; s < batch; s++) {
    double h[hidden];
    for (int j = 0; j < hidden; j++) {
      h[j] = 0;
      for (int i = 0; i < in; i++)
        h[j] += w[j * in + i] * x[s * in + i];
    }
    y[s] = 0;
    for (int j = 0; j < hidden; j++)
      y[s] += w[j] * (h[j] > 0 ? h[j] : 0);
  }
}

int main(void) {
  int n = opaque(64), all = 5 * n * n, *k;
  double *a = doubles(all), *c;
#define TRY(call) (c = doubles(all), call, SHOW(c, all))
#define TRY_INTS(call) (k = ints(all), call, SHOW(k, all))
  TRY(hotspot(n, n - 1, opaque(3), c, doubles(all), a));
  TRY(diffusion(n, c, doubles(all), indices(n, n), indices(n, n)));
  TRY(path_finder(9, 2000, c, doubles(all), a));
  TRY(lloyd(500, 7, 5, c, a, ints(500)));
  TRY(stream(n, n - 1, c, a));
  TRY_INTS(sobel(n, n + 1, (uint8_t *)k, bytes(all)));
  TRY(pagerank(900, c, doubles(all), indices(all, 900), indices(900, 5)));
  TRY(printf("%a\n", pair_forces(300, c, a)));
  printf("%a\n", monte_carlo(opaque(1000), n));
  TRY_INTS(ising(n, k));
  TRY(gray_scott(n, opaque(3), (void *)c));
  TRY(transpose_in_place(n, c));
  TRY_INTS(radial(300, k, a));
  TRY(spmm(n, n, c, a, indices(all, n)));
  dft(100, c, a);
  SHOW_VALUES(c, 100);
  TRY_INTS(bitonic(opaque(1024), k));
  TRY(binomial(100, n, c, a));
  k = ints(900), memset(k, -1, 900 * sizeof *k), k[0] = 0;
  bfs(900, k, indices(2700, 900));
  SHOW(k, 900);
  TRY(project(n, 20, c, a));
  TRY(euler(1000, (state *)c, (state *)doubles(all)));
  TRY(tiles(n, opaque(24), c, a));
  TRY(mlp(100, 30, n, c, a, a));
}
