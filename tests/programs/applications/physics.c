// Simulations on grids and with particles.
// lifts: boltzmann life red_black restrict_grid prolong sweep_lines forces upwind spins transform halo
// lifts: neighbours
#include "../check.h"
#include <complex.h>

static const int east[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, north[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
static const double share[9] = {4. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 36, 1. / 36, 1. / 36, 1. / 36};

KERNEL void boltzmann(int nx, int ny, int steps, double *f, double *g, const unsigned char *wall) {
  for (int t = 0; t < steps; t++) {
    for (int y = 0; y < ny; y++)
      for (int x = 0; x < nx; x++) {
        double in[9], rho = 0, u = 0, v = 0;
        for (int q = 0; q < 9; q++) {
          int sx = (x - east[q] + nx) % nx, sy = (y - north[q] + ny) % ny;
          in[q] = f[(sy * nx + sx) * 9 + q];
          rho += in[q], u += east[q] * in[q], v += north[q] * in[q];
        }
        for (int q = 0; q < 9; q++) {
          double along = 3 * (east[q] * u + north[q] * v);
          g[(y * nx + x) * 9 + q] = wall[y * nx + x] & 1 ? in[opposite[q]] : 0.4 * in[q] + share[q] * (rho + along);
        }
      }
    double *old = f;
    f = g, g = old;
  }
}

KERNEL void life(int n, int steps, unsigned char *boards) {
  for (int t = 0; t < steps; t++) {
    unsigned char *now = boards + t % 2 * n * n, *next = boards + (t + 1) % 2 * n * n;
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        int alive = 0;
        for (int di = -1; di <= 1; di++)
          for (int dj = -1; dj <= 1; dj++)
            if (di || dj)
              alive += now[(i + di + n) % n * n + (j + dj + n) % n] & 1;
        next[i * n + j] = alive == 3 || (alive == 2 && now[i * n + j] & 1);
      }
  }
}

KERNEL int red_black(int n, double *u, const double *f) {
  int sweeps = 0;
  double change;
  do {
    change = 0;
    for (int colour = 0; colour < 2; colour++)
      for (int i = 1; i < n - 1; i++)
        for (int j = 1 + (i + colour) % 2; j < n - 1; j += 2) {
          double step = (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1]) / 4 -
                        u[i * n + j] + f[i * n + j];
          u[i * n + j] += 1.2 * step;
          if (fabs(step) > change)
            change = fabs(step);
        }
  } while (change > 1e-3 && ++sweeps < 5);
  return sweeps;
}

KERNEL void restrict_grid(int nc, double *coarse, const double *fine) {
  int nf = 2 * nc - 1;
  for (int i = 1; i < nc - 1; i++)
    for (int j = 1; j < nc - 1; j++) {
      const double *p = &fine[2 * i * nf + 2 * j];
      coarse[i * nc + j] = p[0] / 2 + (p[1] + p[-1] + p[nf] + p[-nf]) / 8;
    }
}

KERNEL void prolong(int nc, double *fine, const double *coarse) {
  int nf = 2 * nc - 1;
  for (int i = 0; i < nc - 1; i++)
    for (int j = 0; j < nc - 1; j++) {
      fine[2 * i * nf + 2 * j] += coarse[i * nc + j];
      fine[2 * i * nf + 2 * j + 1] += (coarse[i * nc + j] + coarse[i * nc + j + 1]) / 2;
      fine[(2 * i + 1) * nf + 2 * j] += (coarse[i * nc + j] + coarse[(i + 1) * nc + j]) / 2;
    }
}

KERNEL void sweep_lines(int n, int m, double *u, const double *diagonal) {
  double *ratio = malloc(m * sizeof *ratio);
  for (int i = 0; i < n; i++) {
    double *line = u + i * m;
    ratio[0] = 0.25;
    for (int j = 1; j < m; j++) {
      double pivot = 4 + diagonal[i * m + j] - ratio[j - 1];
      ratio[j] = 1 / pivot;
      line[j] = (line[j] - line[j - 1]) / pivot;
    }
    for (int j = m - 2; j >= 0; j--)
      line[j] -= ratio[j] * line[j + 1];
  }
  free(ratio);
}

typedef struct {
  double x, y, z;
} vector;

typedef struct {
  int count;
  double box;
  vector *position, *force;
} system_t;

KERNEL void forces(system_t *s) {
  for (int i = 0; i < s->count; i++) {
    s->force[i] = (vector){0, 0, 0};
    for (int j = 0; j < s->count; j++) {
      if (i == j)
        continue;
      vector d = {s->position[i].x - s->position[j].x, s->position[i].y - s->position[j].y,
                  s->position[i].z - s->position[j].z};
      d.x -= s->box * rint(d.x / s->box);
      double r2 = d.x * d.x + d.y * d.y + d.z * d.z;
      if (r2 < 1) {
        s->force[i].x += d.x / r2;
        s->force[i].y += d.y / r2;
        s->force[i].z += d.z / r2;
      }
    }
  }
}

KERNEL void upwind(int n, int steps, double *u, double *flux, const double *speed) {
  for (double t = 0; t < steps * 0.1; t += 0.1) {
    for (int i = 0; i < n; i++) {
      int left = i == 0 ? n - 1 : i - 1;
      flux[i] = speed[i] * u[speed[i] > 0 ? left : i];
    }
    for (int i = 0; i < n; i++)
      u[i] -= 0.1 * (flux[(i + 1) % n] - flux[i]);
    u[0] = t;
  }
}

KERNEL void flat_index(int nx, int ny, double *v, const double *u) {
  for (int at = 0; at < nx * ny; at++) {
    int x = at % nx, y = at / nx;
    if (x > 0 && y > 0 && x < nx - 1 && y < ny - 1)
      v[y * nx + x] = u[at - 1] + u[at + 1] + u[at - nx] + u[at + nx];
  }
}

KERNEL long spins(int n, unsigned seed) {
  long hits = 0;
  for (int i = 0; i < n; i++) {
    uint64_t state = seed + 0x9e3779b97f4a7c15 * i;
    for (int draw = 0; draw < 20; draw++) {
      state ^= state << 13, state ^= state >> 7, state ^= state << 17;
      double x = (state >> 11) * 0x1p-53;
      hits += x * x < 0.5;
    }
  }
  return hits;
}

KERNEL void transform(int n, double complex *z, const double complex *twiddle) {
  for (int span = 2; span <= n; span <<= 1)
    for (int start = 0; start < n; start += span)
      for (int k = 0; k < span / 2; k++) {
        double complex even = z[start + k], odd = twiddle[k * (n / span)] * z[start + k + span / 2];
        z[start + k] = even + odd;
        z[start + k + span / 2] = even - odd;
      }
}

#define AT(i, j, k) (((i) * (ny + 2) + (j)) * (nz + 2) + (k))

KERNEL void halo(int nx, int ny, int nz, double *u, double *v) {
  for (int t = 0; t < 3; t++) {
    for (int j = 1; j <= ny; j++)
      for (int k = 1; k <= nz; k++) {
        u[AT(0, j, k)] = u[AT(nx, j, k)];
        u[AT(nx + 1, j, k)] = u[AT(1, j, k)];
      }
    for (int i = 1; i <= nx; i++)
      for (int j = 1; j <= ny; j++)
        for (int k = 1; k <= nz; k++)
          v[AT(i, j, k)] = (u[AT(i - 1, j, k)] + u[AT(i + 1, j, k)] + u[AT(i, j + 1, k)] + u[AT(i, j, k - 1)]) / 4;
    memcpy(u, v, sizeof(double) * (nx + 2) * (ny + 2) * (nz + 2));
  }
}

KERNEL void neighbours(int n, int most, const int *count, const int *list, const vector *p, double *density) {
  for (int i = 0; i < n; i++) {
    density[i] = 0;
    for (int k = 0; k < count[i]; k++) {
      const vector *other = p + list[i * most + k];
      density[i] += other->x * p[i].x + other->z;
    }
  }
}

int main(void) {
  int n = opaque(40), all = 9 * n * n;
  double *a = doubles(all), *b = doubles(all), *c;
  unsigned char *cells = bytes(2 * n * n);
#define TRY(call) (c = doubles(all), call, SHOW(c, all))
  TRY(boltzmann(n, n - 3, 3, c, b, cells));
  life(n, opaque(3), cells);
  SHOW(cells, 2 * n * n);
  TRY(printf("%d\n", red_black(n, c, a)));
  TRY(restrict_grid(n, c, a));
  TRY(prolong(n, c, a));
  TRY(sweep_lines(n, n + 5, c, a));
  TRY(forces(&(system_t){100, 1.5, (vector *)a, (vector *)c}));
  TRY(upwind(all, 3, c, b, a));
  TRY(flat_index(n, n + 3, c, a));
  printf("%ld\n", spins(1000, 7));
  TRY(transform(opaque(1024), (double complex *)c, (double complex *)a));
  TRY(halo(12, 13, n, c, b));
  TRY(neighbours(200, 8, indices(200, 9), indices(1600, 200), (vector *)a, c));
}
