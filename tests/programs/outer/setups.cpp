// Something in each loop is only for the original code, but seldom or only once.
// shares: with_static with_lazy_table with_progress with_names with_many_classes with_vector_by_reference
// is interrupted: with_progress
// own flags: --gridlift-targets=cpu
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <string_view>
#include <vector>

#define LOOP extern "C" __attribute__((noinline))

constexpr int ROWS = 600, WIDTH = 20;
double input[ROWS][WIDTH], output[ROWS][WIDTH], table[8];
bool has_table;

__attribute__((noinline)) static void smooth(int width, const double *from, double *to) {
  double level = 0;
  for (int k = 0; k < width; k++) {
    if (from[k] < 0)
      std::abort();
    to[k] = level = level / 3 + std::sqrt(from[k]);
  }
}

__attribute__((noinline)) double announced(const char *what) { return std::puts(what) >= 0 ? 1.5 : 0; }

LOOP void with_static(int rows, int width) {
  for (int i = 0; i < rows; i++) {
    static const double factor = announced("the factor is set");
    smooth(width, input[i], output[i]);
    output[i][0] *= factor;
  }
}

__attribute__((noinline)) void make_table() {
  std::iota(table, table + 8, announced("the table is made"));
  has_table = true;
}

LOOP void with_lazy_table(int rows, int width) {
  for (int i = 0; i < rows; i++) {
    if (!has_table)
      make_table();
    smooth(width, input[i], output[i]);
    output[i][1] *= table[i % 8];
  }
}

// Each report shows the row before it as done, and the row after it as untouched.
LOOP void with_progress(int rows, int width) {
  for (int i = 1; i + 1 < rows; i++) {
    if (input[i][0] == 1)
      std::printf("%d %a %a\n", i, output[i - 1][1], output[i + 1][1]);
    smooth(width, input[i], output[i]);
  }
}

// In one call, the name lies in the array that the loop writes.
LOOP void with_names(int rows, int width, const char *method, std::string_view mode) {
  for (int i = 0; i < rows; i++)
    if (std::strcmp(method, "upwind") == 0 && mode == "fast")
      smooth(width, input[i], output[i]);
    else
      output[i][2] += 1;
}

struct Model {
  virtual void advance(int row) const = 0;
  virtual void first(int) const { announced("a"); }
  virtual void second(int) const { announced("b"); }
  virtual void third(int) const { announced("c"); }
  virtual void fourth(int) const { announced("d"); }
  virtual void fifth(int) const { announced("e"); }
  virtual void sixth(int) const { announced("f"); }
};

struct Smoother : Model {
  void advance(int row) const override { smooth(WIDTH - 1, input[row] + 1, output[row]); }
};

LOOP void with_many_classes(int rows, const Model &model) {
  for (int i = 0; i < rows; i++)
    model.advance(i);
}

__attribute__((noinline)) void smooth_into(int row, int width, const std::vector<double> &work) {
  smooth(width, input[row], const_cast<double *>(work.data()));
}

LOOP void with_vector_by_reference(int rows, int width) {
  std::vector<double> work(width);
  for (int i = 0; i < rows; i++) {
    smooth_into(i, width, work);
    output[i][3] = std::accumulate(work.begin(), work.end(), 0.0);
  }
}

static void show() { std::printf("%a\n", std::accumulate(output[0], output[0] + ROWS * WIDTH, 0.0)); }

__attribute__((optnone)) int main() {
  for (int i = 0; i < ROWS; i++)
    for (int k = 0; k < WIDTH; k++)
      input[i][k] = 1 + (i + 3 * k) % 173;
  with_static(ROWS, WIDTH);
  show();
  with_lazy_table(ROWS, WIDTH);
  show();
  with_progress(ROWS, WIDTH);
  show();
  with_names(ROWS, WIDTH, "upwind", "fast");
  with_names(ROWS, WIDTH, "upwind", "slow");
  char *name = reinterpret_cast<char *>(output[200]);
  std::strcpy(name, "upwind");
  with_names(ROWS, WIDTH, name, "fast");
  show();
  with_many_classes(ROWS, Smoother());
  show();
  with_vector_by_reference(ROWS, WIDTH);
  show();
}
