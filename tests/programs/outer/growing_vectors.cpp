// Loops that append to a `std::vector`: empty, reserved or nearly full, under two names, and with an allocation that fails.
// shares: by_reference returned every_element in_inner_loop every_pair two_lists of_records through_member until_no_memory
// is interrupted: by_reference returned every_element two_lists from_itself until_no_memory
// also runs: threads
#include <new>
#include <vector>

#include "../check.h"

static inline double heavy(double x) { return sin(40 * x) / (2 + x * x); }

KERNEL void by_reference(const std::vector<double> &x, std::vector<int> &found) {
  for (int i = 0; i < (int)x.size(); i++)
    if (heavy(x[i]) > 0.1)
      found.push_back(i);
}

KERNEL std::vector<double> returned(int n, double *x) {
  std::vector<double> found;
  for (int i = 0; i < n; i++) {
    x[i] = heavy(x[i]);
    if (x[i] > 0)
      found.push_back(x[i] / 3);
  }
  return found;
}

KERNEL void every_element(int n, const double *x, std::vector<double> &all) {
  for (int i = 0; i < n; i++)
    all.push_back(heavy(x[i]));
}

KERNEL void in_inner_loop(int n, const double *x, std::vector<int> &neighbours, size_t *ends) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < 20; j++)
      if (heavy(x[i] - x[j]) > 0.3)
        neighbours.push_back(j);
    ends[i] = neighbours.size();
  }
}

KERNEL std::vector<double> every_pair(int n, int m, const double *x, int room) {
  std::vector<double> all;
  all.reserve(room);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      all.push_back(heavy(x[i] - x[j]));
  return all;
}

KERNEL void two_lists(int n, const double *x, std::vector<int> &low, std::vector<int> &high) {
  for (int i = 0; i < n; i++) {
    if (heavy(x[i]) < -0.1)
      low.push_back(i);
    if (heavy(x[i] / 3) > 0.1)
      high.push_back(-i);
  }
}

struct Hit {
  long index;
  double value;
};

KERNEL void of_records(int n, const double *x, std::vector<Hit> &hits) {
  for (int i = 0; i < n; i++)
    if (heavy(x[i]) > 0.1)
      hits.push_back({i, heavy(x[i] / 2)});
}

struct Finder {
  std::vector<int> *found;
};

KERNEL void through_member(int n, const double *x, Finder &finder) {
  for (int i = 0; i < n; i++)
    if (heavy(x[i]) > 0.1)
      finder.found->emplace_back(i);
}

// When its input is its own room, a late iteration reads what an early one has appended.
KERNEL void from_itself(int n, const double *x, std::vector<double> &found) {
  for (int i = 0; i < n; i++)
    if (heavy(x[i]) > 0.1)
      found.push_back(x[i] / 2);
}

static size_t most_bytes = SIZE_MAX;

KERNEL void *operator new(size_t bytes) {
  if (bytes > most_bytes)
    throw std::bad_alloc();
  return malloc(bytes);
}
KERNEL void operator delete(void *block) noexcept { free(block); }
KERNEL void operator delete(void *block, size_t) noexcept { free(block); }

KERNEL void until_no_memory(int n, double *x, std::vector<int> &found) {
  for (int i = 0; i < n; i++)
    if ((x[i] = heavy(x[i])) > 0)
      found.push_back(i);
}

template <class T> SUPPORT void show(const std::vector<T> &list) {
  printf("%zu of %zu, ", list.size(), list.capacity());
  SHOW(list.data(), list.size());
}

__attribute__((optnone)) int main() {
  int n = opaque(20000);
  double *x = doubles(n);
  std::vector<double> values(x, x + n);
  EACH(room, 0, 1, 7000, 30000) {
    std::vector<int> ints[7];
    std::vector<double> all;
    std::vector<Hit> hits;
    for (auto &list : ints)
      list.reserve(room);
    all.reserve(room), hits.reserve(room);

    by_reference(values, ints[0]), by_reference(values, ints[0]);
    show(returned(n, x)), SHOW(x, n);
    every_element(n, x, all), every_element(n, x, all), show(all);
    size_t *ends = (size_t *)fenced(n / 10 * sizeof(size_t));
    in_inner_loop(n / 10, x, ints[1], ends), SHOW(ends, n / 10);
    show(every_pair(n / 10, opaque(9), x, room));
    two_lists(n, x, ints[2], ints[3]);
    two_lists(n, x, ints[4], ints[4]);
    of_records(n, x, hits), show(hits);
    Finder finder = {&ints[5]};
    through_member(n, x, finder);
    Finder none = {nullptr};
    through_member(n, (double *)fenced(n * sizeof(double)), none);

    most_bytes = 20000;
    try {
      until_no_memory(n, x, ints[6]);
    } catch (const std::bad_alloc &) {
      puts("no memory");
    }
    most_bytes = SIZE_MAX;
    SHOW(x, n);
    for (auto &list : ints)
      show(list);
  }
  values.resize(3 * n);
  values.resize(n - 50);
  from_itself(n, values.data(), values), show(values);
}
