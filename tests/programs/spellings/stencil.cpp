// lifts: flat_vectors through_lambda
#include "../check.h"
#include <vector>

KERNEL void flat_vectors(size_t n, std::vector<double> &v, const std::vector<double> &u) {
  for (size_t i = 1; i < n - 1; ++i)
    for (size_t j = 1; j < n - 1; ++j)
      v[i * n + j] = u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1];
}

template <typename Body> static void for_interior(int n, Body body) {
  for (int i = 1; i < n - 1; ++i)
    for (int j = 1; j < n - 1; ++j)
      body(i, j);
}

KERNEL void through_lambda(int n, double *v, const double *u) {
  auto at = [=](int i, int j) { return u[i * n + j]; };
  for_interior(n, [&](int i, int j) { v[i * n + j] = at(i - 1, j) + at(i + 1, j) + at(i, j - 1) + at(i, j + 1); });
}

int main() {
  int n = opaque(70);
  double *x = doubles(n * n);
  std::vector<double> u(x, x + n * n), v(n * n);
  flat_vectors(n, v, u);
  through_lambda(n, x, v.data());
  SHOW(x, n * n);
}
