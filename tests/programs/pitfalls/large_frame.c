/* A short function's local array takes most of the stack, so there is no room for a second frame of that function. */
// lifts on cpu: mirror
// flags: -pthread
#include "../check.h"
#include <pthread.h>

enum { STACK_BYTES = 1 << 20, CELLS = 80000 };

KERNEL double *mirror(int n, const double *in, double *out) {
  double halves[CELLS];
  for (int i = 0; i < n; i++)
    halves[i] = in[i] / 2;
  for (int i = 0; i < n; i++)
    out[i] = halves[i] + halves[n - 1 - i];
  return out;
}

SUPPORT void *work(void *unused) {
  double *in = doubles(CELLS), *out = doubles(CELLS);
  EACH(n, 3, CELLS) mirror(n, in, out);
  SHOW(out, CELLS);
  return unused;
}

int main(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  return pthread_create(&thread, &attributes, work, NULL) || pthread_join(thread, NULL);
}
