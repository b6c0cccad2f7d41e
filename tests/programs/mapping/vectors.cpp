// Vectors that a function makes for its loops: their zeros never cross the bus, and temporaries never come back.
// lifts: staged swapped returned from_both_ends refused rounds
// moves: staged 80016
// moves: returned 80008
#include "../check.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <numeric>
#include <vector>

using Vector = std::vector<double>;

extern "C" {

KERNEL void staged(const Vector &x, Vector &z) {
  const size_t n = x.size();
  Vector t(n), u(n);
  for (size_t i = 0; i < n; i++)
    t[i] += x[i] / 3;
  for (size_t i = 1; i < n; i++)
    u[i] = t[i] - t[i - 1];
  for (size_t i = 0; i < n; i++)
    z[i] = u[n - 1 - i];
}

KERNEL void swapped(int n, int steps, const double *x, double *z) {
  Vector u(n), v(n);
  for (int i = 0; i < n; i++)
    u[i] = v[i] = x[i];
  for (int step = 0; step < steps; step++) {
    for (int i = 1; i < n - 1; i++)
      v[i] = (u[i - 1] + u[i + 1]) / 2;
    u.swap(v);
  }
  memcpy(z, u.data(), n * sizeof *z);
}

KERNEL void returned(const Vector &x, Vector &result) {
  Vector y(x.size());
  for (size_t i = 0; i < y.size(); i++)
    y[i] += x[i] * x[i];
  result = std::move(y);
}

// The temporary is written through one pointer, and read through another.
KERNEL void from_both_ends(const Vector &x, Vector &w, Vector &z) {
  Vector t(x.size());
  for (size_t i = 0; i < x.size(); i++)
    w[i] = t[i] = x[i] / 3;
  std::transform(t.rbegin(), t.rend(), z.begin(), [](double own) { return own + 1; });
}

// The caller sees the fill, even though the allocation after it throws.
KERNEL void refused(int n, size_t room, double *y) {
  memset(y, 0x40, n * sizeof *y);
  Vector t(room);
  for (int i = 0; i < n; i++)
    t[i] += y[i] + i;
  for (int i = 0; i < n; i++)
    y[i] = t[n - 1 - i];
}

// The optimiser copies the outer loop for each range that may be empty.
KERNEL long rounds(const std::vector<long> &x, std::vector<long> &weight, int count) {
  std::vector<long> weighted(x.size()), residual(x.size());
  long level = 0;
  std::fill(weight.begin(), weight.end(), 3);
  for (int round = 0; round < count; round++) {
    std::transform(weight.begin(), weight.end(), x.begin(), weighted.begin(), std::multiplies<long>());
    level = std::accumulate(weighted.begin(), weighted.end(), 0L) % 17 +
            std::inner_product(weighted.begin(), weighted.end(), x.begin(), 0L) % 5;
    std::transform(x.begin(), x.end(), residual.begin(), [level](long own) { return own - level; });
    const long spread = std::sqrt(std::inner_product(residual.begin(), residual.end(), residual.begin(), 0L));
    std::transform(residual.begin(), residual.end(), weight.begin(), [spread](long own) { return own ^ spread % 64; });
  }
  return level;
}
}

SUPPORT void show(const Vector &values) { show_bytes("values", values.data(), values.size() * sizeof(double)); }

int main() {
  const int n = opaque(5000);
  const double *random = doubles(n);
  Vector x(random, random + n), w(n), z(n), none;
  staged(x, z), show(z);
  staged(none, z), show(z);
  swapped(n, opaque(5), x.data(), z.data()), show(z);
  returned(x, z), show(z);
  from_both_ends(x, w, z), show(w), show(z);
  refused(n, n, z.data()), show(z);
  try {
    refused(n, size_t(opaque(1)) << 58, z.data());
  } catch (const std::bad_alloc &) {
    show(z);
  }
  const int *numbers = ints(n);
  std::vector<long> samples(numbers, numbers + n), weight(n);
  printf("%ld\n", rounds(samples, weight, opaque(3))), SHOW(weight.data(), n);
}
