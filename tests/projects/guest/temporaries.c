/* Each step allocates and frees four arrays. At the end this says whether `malloc` still has their memory. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 400000, STEPS = 30 };

__attribute__((noinline)) static void fill(int step, double *a, double *b, double *c, double *d) {
  for (int i = 0; i < COUNT; i++) {
    a[i] = (i + step) / 3.0;
    b[i] = (i - step) / 5.0;
    c[i] = a[i] / (i + 7.0);
    d[i] = b[i] / (i + 9.0);
  }
}

int main(void) {
  double total = 0;
  for (int step = 0; step < STEPS; step++) {
    double *volatile arrays[4];
    for (int which = 0; which < 4; which++)
      arrays[which] = malloc(COUNT * sizeof(double));
    fill(step, arrays[0], arrays[1], arrays[2], arrays[3]);
    for (int which = 3; which >= 0; which--) {
      total += arrays[which][step];
      free(arrays[which]);
    }
  }
  fputs(mallinfo2().fordblks >= 3 * COUNT * sizeof(double) ? "kept\n" : "returned\n", stderr);
  printf("%a\n", total);
}
