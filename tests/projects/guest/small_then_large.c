/* Calls one function with small sizes, then with a large one, and says after each whether a worker has been started. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline))
enum { LARGE = 4000000, SIDE = 2000 };
int length;

KERNEL void by_count(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] = x[i] / 3 + 1;
}

KERNEL void by_bounds(int low, int high, double *x) {
  for (int i = low; i < high; i++)
    for (int j = low; j < high; j++)
      x[i * SIDE + j] = x[i * SIDE + j] / 3 + 1;
}

KERNEL void by_pointers(double *x, const double *end) {
  for (; x != end; x++)
    *x = *x / 3 + 1;
}

KERNEL void by_global(double *x) {
  for (int i = 0; i < length; i++)
    x[i] = x[i] / 3 + 1;
}

/* What `length` holds at the start says nothing about this loop. */
KERNEL void by_later_global(void (*set_length)(void), double *x) {
  set_length();
  for (int i = 0; i < length; i++)
    x[i] = x[i] / 3 + 1;
}

static void make_small(void) { length = 9; }
static void make_large(void) { length = LARGE; }

__attribute__((optnone, noinline)) static void call(int which, int is_large, double *x) {
  int n = is_large ? LARGE : 9;
  length = which == 3 ? n : 9;
  if (which == 0)
    by_count(n, x);
  if (which == 1)
    by_bounds(is_large ? 0 : 3, is_large ? SIDE : 9, x);
  if (which == 2)
    by_pointers(x, x + n);
  if (which == 3)
    by_global(x);
  if (which == 4)
    by_later_global(is_large ? make_large : make_small, x);
}

__attribute__((optnone, noinline)) int main(int argc, char **argv) {
  double *x = calloc(LARGE, sizeof *x);
  for (int is_large = 0; is_large < 2; is_large++) {
    for (int round = 0; round < (is_large ? 1 : 5); round++)
      call(atoi(argv[argc - 1]), is_large, x);
    int threads = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *entry; (entry = readdir(tasks));)
      threads += entry->d_name[0] != '.';
    printf("%.17g %.17g\n", x[8], x[8 * SIDE + 8]);
    fprintf(stderr, "%s\n", threads > 1 ? "shared" : "alone");
  }
}
