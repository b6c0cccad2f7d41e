// Loops that call recursive functions, which the threads run as checked copies.
// shares: pure_walk walk_into_locals walk_into_record walk_among_records walk_with_copy integrate count_placements
// shares: walk_by_virtual_calls sort_window sort_rows sort_vectors sort_work_array sort_by_key
// shares: switched_off_beside_scatter
// is interrupted: read_what_is_written meet_rare_branch recurse_deeply write_past_the_end
// own flags: --gridlift-targets=cpu
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <vector>

#define LOOP extern "C" __attribute__((noinline))
#define APART __attribute__((noinline))

constexpr int COUNT = 700, WINDOW = 40;

struct Body {
  double place, force, mass;
};
struct Cell {
  double centre, width, mass;
  const Cell *halves[2];
  const Body *body;
};
Body bodies[COUNT];
Cell cells[2 * COUNT];
double results[COUNT];
int cell_count;

static double scattered(int number) { return number * 7919 % 1009 / 1009.0; }

static const Cell *build(int first, int end) {
  Cell &cell = cells[cell_count++];
  int middle = (first + end) / 2;
  cell = {bodies[middle].place, (end - first) / 100.0, (end - first) * 0.5, {}, &bodies[first]};
  if (end - first > 1) {
    cell.halves[0] = build(first, middle);
    cell.halves[1] = build(middle, end);
  }
  return &cell;
}

static bool is_far(const Cell *cell, double place) {
  return !cell->halves[0] || cell->width < std::fabs(cell->centre - place) / 4;
}

APART double potential(const Cell *cell, double place) {
  if (is_far(cell, place))
    return cell->mass / (0.1 + std::fabs(cell->centre - place));
  return potential(cell->halves[0], place) + potential(cell->halves[1], place);
}

LOOP void pure_walk(int count) {
  for (int i = 0; i < count; i++)
    results[i] = potential(cells, bodies[i].place);
}

APART void pull(const Cell *cell, double place, double *force, int *visits) {
  for (int half = 0; half < 2 && !is_far(cell, place); half++)
    pull(cell->halves[half], place, force, visits);
  *force += (cell->centre - place) / cell->mass;
  ++*visits;
}

LOOP void walk_into_locals(int count) {
  for (int i = 0; i < count; i++) {
    double force = 0;
    int visits = 0;
    pull(cells, bodies[i].place, &force, &visits);
    results[i] = force * visits;
  }
}

LOOP void walk_into_record(int count) {
  for (int i = 0; i < count; i++) {
    int visits = 0;
    pull(cells, bodies[i].place, &bodies[i].force, &visits);
  }
}

// The other bodies' places and masses lie between the forces that the loop writes.
APART void pull_body(const Cell *cell, Body &body) {
  for (int half = 0; half < 2 && !is_far(cell, body.place); half++)
    pull_body(cell->halves[half], body);
  if (cell->body != &body)
    body.force += cell->body->mass * (cell->body->place - body.place);
}

LOOP void walk_among_records(int count) {
  for (int i = 0; i < count; i++)
    pull_body(cells, bodies[i]);
}

APART double weigh(const Cell *cell, Body probe) {
  probe.mass += cell->mass;
  if (is_far(cell, probe.place))
    return probe.mass + probe.force;
  return weigh(cell->halves[0], probe) - weigh(cell->halves[1], probe) / 2;
}

LOOP void walk_with_copy(int count) {
  for (int i = 0; i < count; i++)
    bodies[i].force = weigh(cells, bodies[i]) / 1000;
}

APART double area(double rate, double from, double to, double tolerance) {
  double middle = (from + to) / 2, height = std::exp(-rate * middle);
  if ((to - from) * height < tolerance)
    return (to - from) * height;
  return area(rate, from, middle, tolerance) + area(rate, middle, to, tolerance);
}

LOOP void integrate(int count) {
  for (int i = 0; i < count; i++)
    results[i] = area(1 + i / 100.0, 0, 4, 0.01);
}

APART long placements(unsigned all, unsigned columns, unsigned left, unsigned right) {
  long found = columns == all;
  for (unsigned free = all & ~(columns | left | right); free; free &= free - 1) {
    unsigned queen = free & -free;
    found += placements(all, columns | queen, (left | queen) << 1, (right | queen) >> 1);
  }
  return found;
}

LOOP long count_placements(int side) {
  long found = 0;
  for (int i = 0; i < side; i++)
    found += placements((1u << side) - 1, 1u << i, 2u << i, (1u << i) >> 1);
  return found;
}

struct Term {
  virtual double at(double x) const = 0;
};
struct Wave : Term {
  double at(double x) const override { return std::sin(x); }
};
struct Product : Term {
  const Term *left, *right;
  Product(const Term *left, const Term *right) : left(left), right(right) {}
  APART double at(double x) const override { return left->at(x + 1) * right->at(x / 2) + 1; }
};

LOOP void walk_by_virtual_calls(int count, const Term *term) {
  for (int i = 0; i < count; i++)
    results[i] = term->at(i);
}

LOOP void sort_window(int count, const double *values) {
  for (int i = 0; i < count; i++) {
    double window[WINDOW];
    std::copy_n(values + i, WINDOW, window);
    std::sort(window, window + WINDOW);
    results[i] = window[WINDOW / 3];
  }
}

LOOP void sort_work_array(int count, const double *values, double *work, int width) {
  for (int i = 0; i < count; i++) {
    std::copy_n(values + i, width, work);
    std::sort(work, work + width);
    results[i] = work[width / 2];
  }
}

LOOP void sort_rows(int count, const int *starts, double *values) {
  for (int i = 0; i < count; i++)
    std::sort(values + starts[i], values + starts[i + 1]);
}

LOOP void sort_vectors(std::vector<std::vector<double>> &rows) {
  for (auto &row : rows)
    std::sort(row.begin(), row.end());
}

LOOP void sort_by_key(std::vector<std::vector<int>> &rows, const double *keys) {
  for (auto &row : rows)
    std::sort(row.begin(), row.end(), [keys](int a, int b) { return keys[a] < keys[b]; });
}

// Only the later iterations look at earlier results.
APART double look_back(const double *const *table, int position, int depth) {
  if (depth == 0)
    return position > 500 ? (*table)[position - 3] : position;
  return look_back(table, position, depth - 1) / 2 - look_back(table, position - 1, depth - 1) / 3;
}

LOOP void read_what_is_written(int count, const double *const *table) {
  for (int i = 0; i < count; i++)
    results[i] = look_back(table, i, 3);
}

APART double noisy(int number, int depth) {
  if (depth == 0 && number == 8 * 400 + 5)
    std::printf("met after %.17g\n", results[399]);
  return depth ? noisy(2 * number, depth - 1) / 3 - noisy(2 * number + 1, depth - 1) / 5 : std::sqrt(number);
}

LOOP void meet_rare_branch(int count) {
  for (int i = 0; i < count; i++)
    results[i] = noisy(i, 3);
}

APART double descend(int depth) { return depth ? std::sqrt(descend(depth - 1) + depth) : 1; }

LOOP void recurse_deeply(int count) {
  for (int i = 0; i < count; i++)
    results[i] = descend(i == 600 ? 70000 : i % 9);
}

// The two pointers look like the ends of all that it writes, and are not.
APART void halve(double *first, double *end, bool goes_further) {
  long length = end - first;
  if (length > 1) {
    halve(first, first + length / 2, false);
    halve(first + length / 2, end, goes_further);
  }
  first[length - 1 + goes_further] += first[0] / 2;
}

LOOP void write_past_the_end(int count, double *values) {
  for (int i = 0; i < count; i++)
    halve(values + 8 * i, values + 8 * i + 8, i > 300);
}

// It could have no checked call, but is fine as long as it makes none.
LOOP void switched_off_beside_scatter(int count, double *bins, bool is_on) {
  for (int i = 0; i < count; i++) {
    double height = is_on ? area(i, 0, 1, 0.1) : std::sin(i) * std::cos(i) * std::atan(i);
    bins[int(std::fabs(height) * 10)] += height;
  }
}

template <typename Values> static void show(const char *name, const Values &values) {
  double digest = 0;
  for (double value : values)
    digest = digest * 0.999 + value;
  std::printf("%s %.17g\n", name, digest);
}

static void show_forces(const char *name) {
  std::transform(bodies, bodies + COUNT, results, [](const Body &body) { return body.force; });
  show(name, results);
}

static void walk_trees(int count) {
  for (int i = 0; i < COUNT; i++)
    bodies[i] = {i / 100.0, 0, 1 + scattered(i)};
  build(0, COUNT);
  pure_walk(count), show("pure", results);
  walk_into_locals(count), show("locals", results);
  walk_into_record(count), show_forces("record");
  walk_among_records(count), show_forces("records");
  walk_with_copy(count), show_forces("copy");
  Wave wave;
  Product square(&wave, &wave), cube(&square, &wave), sixth(&cube, &cube);
  walk_by_virtual_calls(count, &sixth), show("virtual", results);
}

static void sort_things(int count, std::vector<double> values) {
  sort_window(count, values.data()), show("window", results);
  std::vector<double> work(WINDOW);
  sort_work_array(count, values.data(), work.data(), count / 20), show("work", results), show("left", work);
  std::vector<int> starts{0};
  std::vector<std::vector<double>> rows;
  std::vector<std::vector<int>> indices;
  for (int i = 0; i < count; i++) {
    starts.push_back(starts.back() + i * 13 % 50);
    rows.emplace_back(&values[starts[i]], &values[starts[i + 1]]);
    indices.emplace_back(i * 7 % 45);
    std::iota(indices[i].begin(), indices[i].end(), i);
  }
  sort_by_key(indices, values.data());
  sort_vectors(rows);
  sort_rows(count, starts.data(), values.data()), show("rows", values);
  for (int i = 0; i < count; i += 97)
    show("vector", rows[i]), show("indices", indices[i]);
}

int main(int argc, char **) {
  int count = COUNT + 1 - argc;
  std::vector<double> values(50 * COUNT);
  for (size_t i = 0; i < values.size(); i++)
    values[i] = scattered(i);
  walk_trees(count);
  sort_things(count, values);
  integrate(count), show("areas", results);
  std::printf("placements %ld\n", count_placements(8 + argc));
  const double *table = results;
  read_what_is_written(count, &table), show("read", results);
  meet_rare_branch(count), show("rare", results);
  recurse_deeply(count), show("deep", results);
  switched_off_beside_scatter(count, values.data(), argc > 1), show("bins", values);
  write_past_the_end(count, values.data()), show("past", values);
}
