// Simulations and analyses as C++ classes and algorithms.
// lifts: run_steps by_value summed paths lcs means moments minmax filled inner rotated cube erode reserved_rows
// lifts: spectrum bins ranged masks assigned
// runs: assigned 2
// flags: -std=c++20
#include "../check.h"
#include <algorithm>
#include <array>
#include <complex>
#include <functional>
#include <numeric>
#include <ranges>
#include <vector>

using std::vector;

class Plate {
public:
  Plate(int rows, int columns, const double *first)
      : rows(rows), columns(columns), now(first, first + rows * columns), next(now) {}
  KERNEL int run_steps(double tolerance) {
    int steps = 0;
    while (steps < 4 && step() > tolerance)
      ++steps;
    return steps;
  }
  int rows, columns;
  vector<double> now, next;

private:
  int at(int i, int j) const { return i * columns + j; }
  double step() {
    double change = 0;
    for (int i = 1; i < rows - 1; ++i)
      for (int j = 1; j < columns - 1; ++j) {
        next[at(i, j)] = (now[at(i - 1, j)] + now[at(i + 1, j)] + now[at(i, j - 1)] + now[at(i, j + 1)]) / 4;
        change = std::max(change, std::abs(next[at(i, j)] - now[at(i, j)]));
      }
    now.swap(next);
    return change;
  }
};

using Grid = vector<vector<double>>;

KERNEL void by_value(Grid &u, int steps) {
  Grid v = u;
  const int n = u.size(), m = u[0].size();
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < n - 1; ++i)
      for (int j = 1; j < m - 1; ++j)
        v[i][j] = (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]) / 4;
    u = v;
  }
}

KERNEL void summed(vector<double> &y, const Grid &a, const vector<double> &x) {
  std::transform(a.begin(), a.end(), y.begin(),
                 [&](const auto &row) { return std::inner_product(row.begin(), row.end(), x.begin(), 0.); });
}

KERNEL void paths(vector<vector<int>> &d) {
  size_t n = d.size();
  for (size_t k = 0; k < n; ++k)
    for (size_t i = 0; i < n; ++i)
      for (size_t j = 0; j < n; ++j)
        d[i][j] = std::min(d[i][j], d[i][k] + d[k][j]);
}

KERNEL int lcs(const vector<int> &a, const vector<int> &b) {
  vector<vector<int>> d(a.size() + 1, vector<int>(b.size() + 1));
  for (size_t i = 1; i <= a.size(); ++i)
    for (size_t j = 1; j <= b.size(); ++j)
      d[i][j] = std::max({d[i - 1][j], d[i][j - 1], d[i - 1][j - 1] + (a[i - 1] == b[j - 1])});
  return d.back().back();
}

struct Point {
  std::array<double, 2> x;
  int label;
};

KERNEL void means(vector<Point> &points, const vector<Point> &centres) {
  for (auto &p : points) {
    auto distance = [&](const Point &c) { return std::abs(c.x[0] - p.x[0]) + std::abs(c.x[1] - p.x[1]); };
    p.label = std::min_element(centres.begin(), centres.end(),
                               [&](const Point &a, const Point &b) { return distance(a) < distance(b); }) -
              centres.begin();
  }
}

KERNEL void moments(vector<double> &mean, const Grid &a) {
  for (const auto &row : a)
    for (size_t j = 0; j < mean.size(); ++j)
      mean[j] += row[j];
}

KERNEL double minmax(const vector<double> &x) {
  return *std::max_element(x.begin(), x.end()) - *std::min_element(x.begin(), x.end());
}

KERNEL void filled(vector<int> &x, int first) {
  std::iota(x.begin(), x.end(), first);
  std::generate(x.begin() + 5, x.end(), [k = 0]() mutable { return k += 3; });
}

KERNEL long inner(const vector<int> &x) {
  return std::transform_reduce(x.begin(), x.end(), 0L, std::plus<>(), [](int a) { return long(a) * a; });
}

KERNEL void rotated(vector<double> &y, const vector<double> &x) { std::adjacent_difference(x.begin(), x.end(), y.begin()); }

KERNEL void cube(vector<Grid> &to, const vector<Grid> &from, int n) {
  for (int i = 1; i < n - 1; ++i)
    for (int j = 1; j < n - 1; ++j)
      for (int k = 1; k < n - 1; ++k)
        to[i][j][k] = from[i - 1][j][k] + from[i][j + 1][k] + from[i][j][k - 1];
}

struct Image {
  int width, height;
  vector<unsigned char> pixels;
  unsigned char get(int x, int y) const {
    return pixels[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)];
  }
};

KERNEL void erode(Image &to, const Image &from) {
  for (int y = 0; y < from.height; ++y)
    for (int x = 0; x < from.width; ++x) {
      unsigned char least = 255;
      for (auto [dx, dy] : {std::pair{-1, 0}, {1, 0}, {0, -1}, {0, 1}})
        least = std::min(least, from.get(x + dx, y + dy));
      to.pixels[y * to.width + x] = least;
    }
}

KERNEL void reserved_rows(Grid &a) {
  for (auto &row : a) {
    double top = *std::max_element(row.begin(), row.end());
    for (auto &x : row)
      x -= top;
  }
}

using Complex = std::complex<double>;

KERNEL void spectrum(vector<Complex> &y, const vector<Complex> &x, const vector<Complex> &w) {
  for (size_t k = 0; k < y.size(); ++k) {
    Complex sum;
    for (size_t j = 0; j < x.size(); ++j)
      sum += x[j] * w[j * k % w.size()];
    y[k] = sum * w[k];
  }
}

KERNEL void bins(vector<vector<int>> &counts, const vector<int> &a) {
  for (size_t i = 0; i + 1 < a.size(); ++i)
    ++counts[a[i] & 15][a[i + 1] & 15];
}

KERNEL void ranged(vector<double> &y, const vector<double> &x) {
  for (int i : std::views::iota(1, int(x.size())))
    y[i] += x[i - 1];
}

KERNEL void masks(vector<double> &y, const vector<bool> &wall) {
  for (size_t i = 0; i < y.size(); ++i)
    if (!wall[i])
      y[i] *= 2;
}

KERNEL void assigned(vector<double> &u, size_t n, int steps) {
  vector<double> next(n);
  for (int t = 0; t < steps; ++t) {
    for (size_t i = 1; i + 1 < n; ++i)
      next[i] = (u[i - 1] + u[i + 1]) / 2;
    u = next;
  }
}

template <typename T> SUPPORT void show(const vector<vector<T>> &rows) {
  for (const auto &row : rows)
    SHOW(row.data(), row.size());
}

template <typename T> SUPPORT vector<vector<T>> grid(const T *cells, int n) {
  vector<vector<T>> rows;
  for (int i = 0; i < n; ++i)
    rows.emplace_back(cells + i * n, cells + (i + 1) * n);
  return rows;
}

int main() {
  int n = opaque(40), all = n * n, *k = indices(all, 100);
  double *p = doubles(all);
  vector<double> x(p, p + all), y(x);
  vector<int> numbers(k, k + all);
  Plate plate(n, n - 1, p);
  printf("%d\n", plate.run_steps(1e-3));
  SHOW(plate.now.data(), all - n);
  Grid a = grid(p, n);
  by_value(a, opaque(3));
  summed(y, a, x);
  reserved_rows(a);
  show(a);
  auto d = grid(k, n);
  paths(d);
  bins(d, numbers);
  show(d);
  printf("%d\n", lcs({k, k + 90}, {k + 90, k + 200}));
  vector<Point> points((Point *)p, (Point *)p + 400);
  means(points, {points.begin(), points.begin() + 7});
  SHOW(points.data(), 400);
  vector<double> mean(n);
  moments(mean, a);
  SHOW(mean.data(), n);
  printf("%a\n", minmax(y));
  filled(numbers, n);
  printf("%ld\n", inner(numbers));
  rotated(x, y);
  ranged(y, x);
  vector<bool> wall(k, k + all);
  masks(y, wall);
  assigned(y, all, opaque(3));
  assigned(x, all - 9, opaque(3));
  SHOW(x.data(), x.size());
  SHOW(y.data(), all);
  vector<Grid> from(n, a), to(from);
  cube(to, from, n);
  show(to[3]);
  Image picture{n, n, {k, k + all}}, eroded(picture);
  erode(eroded, picture);
  SHOW(eroded.pixels.data(), all);
  vector<Complex> z((Complex *)p, (Complex *)p + 100), out(100);
  spectrum(out, z, z);
  SHOW(out.data(), 100);
}
