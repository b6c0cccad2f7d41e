// Data that many threads read, at sizes on each side of the tiles' edges.
// lifts: weighted_rows two_matrices transposed_product filter
// mapped as: sums along rows in two_matrices
#include "../check.h"

KERNEL void weighted_rows(int n, int m, float *y, const float *a, const float *w, const float *scale) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      y[i] += *scale * a[i * m + j] * w[j];
}

KERNEL void two_matrices(int n, int m, float *y, const float *a, const double *b, const float *x) {
  for (int i = 0; i < n; i++) {
    double first = 0, second = 0;
    for (int j = 0; j < m; j++) {
      first += a[i * m + j] * x[j];
      second += b[i * m + j] * x[j];
    }
    y[i] += 2 * first + 3 * second;
  }
}

KERNEL void transposed_product(int n, int m, float *c, const float *a, const float *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < m; k++)
        c[i * n + j] += a[k * n + i] * b[j * m + k];
}

KERNEL void filter(int height, int width, unsigned char *out, const unsigned char *in, const int *taps) {
  for (int y = 2; y < height - 2; y++)
    for (int x = 2; x < width - 2; x++) {
      int sum = 0;
      for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
          sum += taps[(dy + 2) * 5 + dx + 2] * in[(y + dy) * width + x + dx];
      sum /= 256;
      out[y * width + x] = sum < 0 ? 0 : sum > 255 ? 255 : sum;
    }
}

int main(void) {
  EACH(n, 1, 15, 64, 65, 130)
  EACH(m, 1, 8, 33, 257) {
    float *y = floats(n), *c = floats(n * n);
    unsigned char *image = bytes(n * m);
    weighted_rows(n, m, y, floats(n * m), floats(m), floats(1));
    two_matrices(n, m, y, floats(n * m), doubles(n * m), floats(m));
    transposed_product(n, m, c, floats(n * m), floats(n * m));
    filter(n, m, image, bytes(n * m), indices(25, 20));
    SHOW(y, n);
    SHOW(c, n * n);
    SHOW(image, n * m);
  }
}
