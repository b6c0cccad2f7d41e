// lifts: flat_vectors through_operator
#include "../check.h"
#include <vector>

struct View {
  double *cells;
  long side;
  double &operator()(long i, long j) const { return cells[i * side + j]; }
};

KERNEL void flat_vectors(size_t n, std::vector<double> &c, const std::vector<double> &a, const std::vector<double> &b) {
  for (size_t i = 0; i < n; ++i)
    for (size_t j = 0; j < n; ++j)
      for (size_t k = 0; k < n; ++k)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

KERNEL void through_operator(const View &c, const View &a, const View &b) {
  auto row_times_column = [&](long i, long j) {
    double sum = 0;
    for (long k = 0; k < a.side; ++k)
      sum += a(i, k) * b(k, j);
    return sum;
  };
  for (long i = 0; i < c.side; ++i)
    for (long j = 0; j < c.side; ++j)
      c(i, j) = row_times_column(i, j);
}

int main() {
  int n = opaque(70);
  double *x = doubles(n * n), *y = doubles(n * n);
  std::vector<double> a(x, x + n * n), b(y, y + n * n), c(n * n);
  flat_vectors(n, c, a, b);
  through_operator({x, n}, {c.data(), n}, {y, n});
  SHOW(x, n * n);
}
