#include <time.h>

// Repeats a statement until the thread has worked for some time, so that it is sampled on any machine.
#define FOR_A_WHILE for (double until = worked() + 0.2; worked() < until;)

static inline double worked(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

enum { SHARE = 8 };

void smooth(int n, double *to, const double *from);
void decay(int n, double *x);
double measure(int summed, int redrawn, double *x);
