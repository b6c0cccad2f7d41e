// Inputs on which an assumption of the compiler's is false.
// lifts: by_position compensated short_rows far_fields
#include "../check.h"

struct view {
  int width, height;
  uint8_t *pixels;
};

KERNEL void shrinking(struct view *v) {
  for (int y = 0; y < v->height; y++)
    for (int x = 0; x < v->width; x++)
      v->pixels[y * 40 + x] = x ? 0 : y == 10 ? 4 : 9;
}

KERNEL void fixed_row(int n, int k, double **a) {
  double *row = a[k];
  for (int t = 0; t < 2; t++) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        a[i][j] += row[n - 1 - j];
    a[k] = a[0];
  }
}

KERNEL void mixed_fields(int n, double **table) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      table[2 * i][j] = table[2 * i + 1][j] + table[3][n - 1 - j];
}

KERNEL void strided_rows(int n, double **table) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      table[2 * i][j] += table[3 * i][j] + table[4 * i + 6][j];
}

KERNEL void rows_by_index(int n, double *out, double **table, const int *order) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      out[i * n + j] = table[2 * order[i]][j] + table[i + 1][j];
}

KERNEL void far_fields(int n, double *a) {
  for (int i = 0; i < n; i++)
    a[i + 2000] = a[i] + 1;
}

KERNEL void beside(int n, int *data) {
  for (int i = 0; i < n; i++)
    data[i] += data[2000], data[2001] += i;
}

KERNEL void narrow(unsigned char first, int n, double *a) {
  unsigned char at = first;
  for (int i = 0; i < n; i++, at += 3)
    a[at] = a[at] * 0.5 + i;
}

KERNEL void wrapping(unsigned first, unsigned n, double *a) {
  for (unsigned i = first; i != first + n; i++)
    a[i - first] += (double)i + a[n + (i >> 31)];
}

KERNEL void bytes_of(int n, int *a) {
  for (int i = 1; i < n; i++)
    a[i] += ((uint8_t *)a)[4 * i - 1];
}

KERNEL void unaligned(int n, char *a) {
  for (int i = 0; i < n; i++) {
    int value = i * 0x01020304;
    memcpy(a + 3 * i, &value, 4);
  }
}

KERNEL void scratch_survives(int n, int m, double *a, double *line) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m - i % 3; j++)
      line[j] = a[i * m + j];
    for (int j = 0; j < m; j++)
      a[i * m + j] = line[m - 1 - j];
  }
}

KERNEL void sliding(int n, int m, double *a, long shift) {
  for (int i = 0; i < n; i++)
    memmove(a + 50 + i * m, a + 50 + i * m + shift, (m - 9) * sizeof *a);
}

KERNEL int clamped_best(int n, const int *a, int floor) {
  int best = floor;
  for (int i = 0; i < n; i++)
    best = best < a[i] ? (a[i] > 2000 ? a[i] : 2000) : best;
  return best;
}

KERNEL void twice(int n, int *bins, const int *key) {
  for (int i = 1; i < n; i++) {
    int a = bins[key[i]], b = bins[key[i - 1]];
    bins[key[i]] = a + 1;
    bins[key[i - 1]] = b + 2;
  }
}

KERNEL void own_keys(int n, int *bins, const int *key) {
  for (int i = 0; i < n; i++)
    bins[key[i] & 63] += 1;
}

KERNEL void remainders(int n, int m, double *a, const double *b) {
  for (int i = -n; i < n; i++)
    a[i + n] = b[n + i % m] + b[n + i / 4];
}

KERNEL void short_rows(int n, int m, int pitch, double *a) {
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++) {
      double factor = a[i * pitch + k] * 0.01;
      for (int j = k; j < m; j++)
        a[i * pitch + j] -= factor * a[k * pitch + j];
    }
}

KERNEL void by_position(int n, int k, int *sums, const int *x) {
  for (int i = 0; i < n; i++) {
    int best = 7, least = 0;
    for (int c = 0; c < k; c++)
      if ((x[i] ^ x[c]) < least)
        least = x[i] ^ x[c], best = 2 * c;
    sums[best] += i;
  }
}

KERNEL double compensated(int n, int m, const double *a, double *out) {
  double sum = 0, lost = 0;
  for (int i = 0; i < n; i++) {
    double term = 0;
    for (int j = 0; j < m; j++)
      term += a[i + j];
    *out += term * i;
    if (term > 0) {
      double next = sum + (term - lost);
      lost = (next - sum) - (term - lost), sum = next;
    }
  }
  return sum;
}

KERNEL void closure(int n, uint8_t *reach) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        reach[i * n + j] |= reach[i * n + k] << 1 & reach[k * n + j] >> 1;
}

SUPPORT double **rows_in(double *cells, int count, int n, int period) {
  double **rows = fenced(count * sizeof *rows);
  for (int i = 0; i < count; i++)
    rows[i] = cells + i % period * n;
  return rows;
}

int main(void) {
  int n = opaque(40), all = 6 * n * n, *k;
  double *c, *b = doubles(all);
  uint8_t *p;
#define TRY(call) (c = doubles(all), call, SHOW(c, all))
#define TRY_INTS(call) (k = ints(all), call, SHOW(k, all))
  EACH(place, 400, 8000) {
    struct view *v = (struct view *)((p = bytes(all)) + place);
    *v = (struct view){1, 30, p};
    shrinking(v);
    v->pixels = NULL;
    SHOW(p, all);
  }
  EACH(period, 200, 7) {
    TRY(fixed_row(n, opaque(5), rows_in(c, n, n, period)));
    TRY(mixed_fields(n, rows_in(c, 2 * n, n, period)));
    TRY(strided_rows(n, rows_in(c, 4 * n + 3, n, period)));
    TRY(rows_by_index(n, c, rows_in(b, 2 * n, n, period), indices(n, n)));
  }
  EACH(count, 1999, 2000, 2001, 2002, 5000) {
    TRY(far_fields(count, c));
    TRY_INTS(beside(count, k));
  }
  EACH(count, 50, 256, 257, 1000) {
    TRY(narrow(opaque(200), count, c));
    TRY(wrapping(opaque(-100), count, c));
    TRY(wrapping(opaque(0x7fffffc0), count, c));
    TRY_INTS(bytes_of(count, k));
    TRY_INTS(unaligned(count, (char *)k));
    TRY_INTS(twice(count, k, indices(count, 5)));
    TRY_INTS(own_keys(count, k, k + 10));
    TRY(remainders(count, opaque(-7), c, b));
    TRY(remainders(count, opaque(7), c, b));
    printf("%d\n", clamped_best(count, ints(count), opaque(0)));
  }
  TRY(scratch_survives(n, n, c, c + 2 * n * n));
  EACH(shift, -20, -3, 0, 3, 20) TRY(sliding(n, n, c, shift));
  EACH(pitch, 39, 40, 41, 0, -40) TRY(short_rows(n, n, pitch, c + 2 * n * n));
  EACH(count, 0, 1, 30) {
    TRY_INTS(by_position(n, count, k, ints(n)));
    TRY(printf("%a\n", compensated(n, count, b, c)));
    TRY(printf("%a\n", compensated(n, count, c, c + 5)));
  }
  closure(n, p = bytes(n * n));
  SHOW(p, n * n);
}
