// Subscripts that wrap round, reflect or are clamped at the edges.
// lifts: periodic clamped chosen masked
// mapped as: vector in periodic clamped chosen masked
#include "../check.h"

KERNEL void periodic(int n, int m, int shift, float *out, const float *in) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      out[i * m + j] = in[(i + 1) % n * m + (j + m - 1) % m] - in[i * m + (j + shift) % m] + in[i * m + (2 * m - j) % m];
}

static int clamp(int x, int count) { return x < 0 ? 0 : x >= count ? count - 1 : x; }

KERNEL void clamped(int n, int m, int shift, float *out, const float *in) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      out[i * m + j] = in[clamp(i - 1, n) * m + clamp(j - 2, m)] + in[i * m + clamp(j + shift, m)];
}

KERNEL void chosen(size_t n, float *out, const float *in) {
  for (size_t i = 0; i < n; i++)
    out[i] = in[i == 0 ? n - 1 : i - 1] * in[i + 1 < n ? i + 1 : 0];
}

KERNEL void masked(unsigned n, unsigned shift, float *out, const float *in) {
  for (unsigned i = 0; i < n; i++)
    out[i] = in[(i + shift) & (n - 1)] + in[i % 4];
}

int main(void) {
  EACH(m, 1, 2, 3, 64, 67, 4099)
  EACH(shift, 0, 1, m / 2, m) {
    float *in = floats(5 * m), *out = floats(5 * m);
    periodic(opaque(5), m, shift, out, in);
    SHOW(out, 5 * m);
    clamped(opaque(5), m, shift, out, in);
    SHOW(out, 5 * m);
    chosen(5 * m, out, in);
    SHOW(out, 5 * m);
    masked(m, shift, out, in);
    SHOW(out, 5 * m);
  }
}
