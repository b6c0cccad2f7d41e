/* Runs a loop in one child after another, with the first, the second, the third allocation failing, and all after it. */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mixed.h"

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);

enum { N = 400000, NEVER_REFUSED = 77 };
static double u[N] = {[3] = 5, [777] = 1}, v[N];
static atomic_long allowed = 1 << 30;

static int grants(void) {
  if (allowed-- > 0)
    return 1;
  errno = ENOMEM;
  return 0;
}

void *malloc(size_t bytes) { return grants() ? __libc_malloc(bytes) : NULL; }
void *calloc(size_t count, size_t bytes) { return grants() ? __libc_calloc(count, bytes) : NULL; }
void *realloc(void *block, size_t bytes) { return grants() ? __libc_realloc(block, bytes) : NULL; }

int posix_memalign(void **block, size_t alignment, size_t bytes) {
  *block = grants() ? __libc_memalign(alignment, bytes) : NULL;
  return *block ? 0 : ENOMEM;
}

/* Its plan needs scratch memory. */
__attribute__((noinline)) void multiply(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        v[i * n + j] += u[i * n + k] * u[k * n + j];
}

/* The runtime allocates a record for each of these, and takes it from `malloc` because its threads have started by then. */
#define SCALING(name, factor)                                                                                          \
  __attribute__((noinline)) void name(int n) {                                                                         \
    for (int i = 0; i < n; i++)                                                                                        \
      v[i] = v[i] * factor + u[i];                                                                                     \
  }
SCALING(halve, 0.5)
SCALING(quarter, 0.25)
SCALING(treble, 3)
SCALING(negate, -1)
SCALING(stretch, 1.5)
SCALING(shrink, 0.75)

int main(int argc, char **argv) {
  int side = argc > 1 ? atoi(argv[1]) : 200;
  for (long granted = 0;; granted++) {
    int status;
    if (fork() == 0) {
      allowed = granted;
      smooth(N, 2, u, v);
      multiply(side);
      halve(N), quarter(N), treble(N), negate(N), stretch(N), shrink(N);
      smooth(N, 2, v, u);
      long left = atomic_exchange(&allowed, 1 << 30);
      printf("%a %a\n", u[779], v[177]);
      return left >= 0 ? NEVER_REFUSED : 0;
    }
    wait(&status);
    if (status) {
      fprintf(stderr, "status %#x with %ld allocations\n", status, granted);
      return !WIFEXITED(status) || WEXITSTATUS(status) != NEVER_REFUSED;
    }
  }
}
