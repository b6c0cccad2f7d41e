// A bound that comes out of a long hash. Its estimate must not follow each path through that on its own.
// shares: sample
// own flags: --gridlift-targets=cpu
#include <math.h>
#include <stdio.h>

#define MIX(x) ((x) ^= (x) << 7, (x) += (x) >> 9)
#define MIX8(x) (MIX(x), MIX(x), MIX(x), MIX(x), MIX(x), MIX(x), MIX(x), MIX(x))

enum { COUNT = 2000 };
double results[COUNT];

__attribute__((noinline)) void sample(long count) {
  for (long i = 0; i < count; i++) {
    unsigned long hash = i;
    MIX8(hash), MIX8(hash), MIX8(hash);
    double level = i;
    for (unsigned long k = 0; k <= (hash & 31); k++) {
      level = sqrt(level + k);
      if (level < 0)
        puts("negative");
    }
    results[i] = level;
  }
}

int main(void) {
  sample(COUNT);
  double digest = 0;
  for (int i = 0; i < COUNT; i++)
    digest += results[i] * (i % 7);
  printf("%.17g\n", digest);
}
