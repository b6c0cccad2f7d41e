// Standard containers and algorithms, lambdas and operators.
// lifts: transform_pair counted outer_product range_for
#include "../check.h"
#include <algorithm>
#include <array>
#include <vector>

class Matrix {
public:
  Matrix(size_t rows, size_t columns) : rows(rows), columns(columns), cells(rows * columns) {}
  double &operator()(size_t i, size_t j) { return cells[i * columns + j]; }
  size_t rows, columns;
  std::vector<double> cells;
};

KERNEL void transform_pair(std::vector<double> &y, const std::vector<double> &x, double a) {
  std::transform(x.begin(), x.end(), y.begin(), y.begin(), [a](double p, double q) { return a * p + q; });
}

KERNEL long counted(const std::vector<double> &x) {
  return std::count_if(x.begin(), x.end(), [](double value) { return value > 0; });
}

KERNEL void outer_product(Matrix &m, const std::vector<double> &x) {
  for (size_t i = 0; i < m.rows; i++)
    for (size_t j = 0; j < m.columns; j++)
      m(i, j) += std::max(x[i], 0.0) * x.at(j);
}

KERNEL void range_for(std::vector<std::array<double, 3>> &points) {
  for (auto &point : points)
    point = {point[1] + 1, point[2] - point[0], std::clamp(point[0], 0.25, 0.5)};
}

int main() {
  size_t n = opaque(333);
  double *first = doubles(n), *second = doubles(n);
  std::vector<double> x(first, first + n), y(second, second + n);
  std::vector<std::array<double, 3>> points(n, {x[0], x[1], x[2]});
  Matrix m(n, 71);
  transform_pair(y, x, x[5]);
  outer_product(m, y);
  range_for(points);
  printf("%ld\n", counted(m.cells));
  SHOW(m.cells.data(), m.cells.size());
  SHOW(points.data(), n);
}
