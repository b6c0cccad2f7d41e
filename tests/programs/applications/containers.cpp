// C++ as applications write it: matrix classes, containers, algorithms and complex numbers.
// lifts: multiply checked diffuse nested advance extremes algorithms julia counts temporaries fixed sparse unique
// flags: -std=c++20
#include "../check.h"
#include <algorithm>
#include <array>
#include <cassert>
#include <complex>
#include <memory>
#include <numeric>
#include <span>
#include <valarray>
#include <vector>

template <typename T> class Matrix {
public:
  Matrix(size_t rows, size_t columns) : rows_(rows), columns_(columns), cells_(rows * columns) {}
  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  T &operator()(size_t i, size_t j) { return cells_[i * columns_ + j]; }
  const T &operator()(size_t i, size_t j) const {
    assert(i < rows_ && j < columns_);
    return cells_[i * columns_ + j];
  }
  T *data() { return cells_.data(); }

private:
  size_t rows_, columns_;
  std::vector<T> cells_;
};

KERNEL Matrix<double> multiply(const Matrix<double> &a, const Matrix<double> &b) {
  Matrix<double> c(a.rows(), b.columns());
  for (size_t i = 0; i < a.rows(); ++i)
    for (size_t j = 0; j < b.columns(); ++j)
      for (size_t k = 0; k < a.columns(); ++k)
        c(i, j) += a(i, k) * b(k, j);
  return c;
}

KERNEL void checked(std::vector<double> &y, const std::vector<double> &x) {
  for (int i = 1; i < static_cast<int>(x.size()); ++i)
    y.at(i) += x.at(i) - x.at(i - 1);
}

KERNEL void diffuse(std::vector<double> &u, int n, int steps) {
  std::vector<double> next(u);
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < n - 1; ++i)
      for (int j = 1; j < n - 1; ++j)
        next[i * n + j] = (u[i * n + j - n] + u[i * n + j + n] + u[i * n + j - 1] + u[i * n + j + 1]) / 4;
    std::swap(u, next);
  }
}

using Grid = std::vector<std::vector<double>>;

KERNEL void nested(Grid &to, const Grid &from) {
  for (size_t i = 1; i + 1 < from.size(); ++i)
    for (size_t j = 1; j + 1 < from[i].size(); ++j)
      to[i][j] = from[i - 1][j] + from[i + 1][j] - from[i][j - 1] - from[i][j + 1];
}

struct Vec3 {
  double x, y, z;
  Vec3 operator-(const Vec3 &o) const { return {x - o.x, y - o.y, z - o.z}; }
  Vec3 operator*(double s) const { return {x * s, y * s, z * s}; }
  Vec3 &operator+=(const Vec3 &o) { return x += o.x, y += o.y, z += o.z, *this; }
  double norm() const { return std::sqrt(x * x + y * y + z * z); }
};

struct Body {
  Vec3 position, velocity;
  double mass;
};

KERNEL void advance(std::vector<Body> &bodies, double dt) {
  for (auto &body : bodies)
    for (const auto &other : bodies)
      if (&body != &other) {
        Vec3 gap = other.position - body.position;
        body.velocity += gap * (dt * other.mass / gap.norm());
      }
  for (auto &body : bodies)
    body.position += body.velocity * dt;
}

KERNEL long extremes(const std::vector<double> &x) { return std::max_element(x.begin(), x.end()) - x.begin(); }

KERNEL long algorithms(std::span<double> y, std::span<const double> x) {
  std::transform(x.begin(), x.end(), y.begin(), y.begin(), [](double a, double b) { return std::clamp(a + b, -1., 1.); });
  std::replace_if(y.begin(), y.end(), [](double a) { return a < -0.5; }, 0.);
  std::reverse(y.begin(), y.end());
  return std::count_if(y.begin(), y.end(), [](double a) { return a > 0; });
}

KERNEL void julia(Matrix<int> &escape, std::complex<double> c) {
  for (size_t i = 0; i < escape.rows(); ++i)
    for (size_t j = 0; j < escape.columns(); ++j) {
      std::complex<double> z(i / 35. - 1, j / 35. - 1);
      int steps = 0;
      for (; steps < 50 && std::norm(z) < 4; ++steps)
        z = z * z + c;
      escape(i, j) = steps;
    }
}

KERNEL std::array<int, 16> counts(const std::vector<double> &x) {
  std::array<int, 16> bins{};
  for (double value : x)
    ++bins[std::min(15, static_cast<int>(std::abs(value) * 16))];
  return bins;
}

KERNEL void temporaries(Matrix<double> &a) {
  for (size_t i = 0; i < a.rows(); ++i) {
    std::vector<double> old(a.columns());
    for (size_t j = 0; j < a.columns(); ++j)
      old[j] = a(i, j) * 2;
    for (size_t j = 0; j < a.columns(); ++j)
      a(i, j) = old[j] + old[a.columns() - 1 - j];
  }
}

using Small = std::array<std::array<double, 4>, 4>;

KERNEL void fixed(Small *all, size_t count) {
  std::for_each(all, all + count, [](Small &m) {
    Small square{};
    for (int i = 0; i < 4; ++i)
      for (int j = 0; j < 4; ++j)
        for (int k = 0; k < 4; ++k)
          square[i][j] += m[i][k] * m[k][j];
    m = square;
  });
}

struct Sparse {
  std::vector<size_t> start;
  std::vector<int> column;
  std::vector<double> value;
};

KERNEL void sparse(std::vector<double> &y, const Sparse &a, const std::vector<double> &x) {
  for (size_t i = 0; i + 1 < a.start.size(); ++i) {
    y[i] = 0;
    for (size_t k = a.start[i]; k < a.start[i + 1]; ++k)
      y[i] += a.value[k] * x[a.column[k]];
  }
}

KERNEL void unique(std::valarray<double> &y, const std::valarray<double> &x) {
  auto squares = std::make_unique<double[]>(x.size());
  for (size_t i = 0; i < x.size(); ++i)
    squares[i] = x[i] * x[i];
  y += 2. * x - squares[7];
}

int main() {
  int n = opaque(70), all = n * n;
  double *p = doubles(all), *q = doubles(all);
  std::vector<double> x(p, p + all), y(q, q + all);
  Matrix<double> a(n, n);
  memcpy(a.data(), p, all * sizeof *p);
  auto c = multiply(a, a);
  temporaries(c);
  SHOW(c.data(), all);
  checked(y, x);
  diffuse(y, n, opaque(3));
  SHOW(y.data(), all);
  Grid from(n, std::vector<double>(p, p + n)), to(from);
  nested(to, from);
  SHOW(to[5].data(), n);
  std::vector<Body> bodies((Body *)p, (Body *)p + n);
  advance(bodies, 0.1);
  SHOW(bodies.data(), n);
  printf("%ld\n", extremes(x));
  printf("%ld\n", algorithms(y, x));
  Matrix<int> escape(n, n);
  julia(escape, {-0.8, 0.156});
  SHOW(escape.data(), all);
  SHOW(counts(x).data(), 16);
  fixed((Small *)q, all / 16);
  SHOW(q, all);
  int *columns = indices(all, all);
  Sparse matrix{{}, {columns, columns + all}, x};
  for (int i = 0; i < opaque(n); ++i)
    matrix.start.push_back(i * i);
  sparse(y, matrix, x);
  SHOW(y.data(), all);
  std::valarray<double> u(p, all), v(q, all);
  unique(u, v);
  SHOW(&u[0], all);
}
