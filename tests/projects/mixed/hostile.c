/* Runs loops in a process that makes life hard for a runtime, in the way that its argument names. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "mixed.h"

enum { N = 400000 };
static double u[N] = {[777] = 1}, v[N];
static pthread_t main_thread;

static void on_alarm(int number) {
  if (!pthread_equal(pthread_self(), main_thread))
    _exit(number);
}

static void *smooth_for_ever(void *nothing) {
  static double a[N], b[N];
  for (;;)
    smooth(N, 2, a, b);
  return nothing;
}

/* Leaves room for small allocations, but not for a thread's stack or a copy of an array. */
static void exhaust_memory(void) {
  long pages = 0;
  FILE *sizes = fopen("/proc/self/statm", "r");
  if (!sizes || fscanf(sizes, "%ld", &pages) != 1)
    abort();
  rlim_t limit = pages * getpagesize() + (1 << 20);
  setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit});
}

int main(int argc, char **argv) {
  const char *way = argc > 1 ? argv[1] : "";
  pthread_t other;
  main_thread = pthread_self();
  if (!strcmp(way, "signals")) {
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  } else if (!strcmp(way, "exit")) {
    pthread_create(&other, NULL, smooth_for_ever, NULL);
  } else if (!strcmp(way, "memory")) {
    exhaust_memory();
  }
  for (int call = 0; call < 20; call++) {
    smooth(N, 2, u, v);
    if (!strcmp(way, "descriptors"))
      closefrom(3);
  }
  printf("%a\n", u[779]);
}
