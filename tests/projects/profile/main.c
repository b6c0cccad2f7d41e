#include "phases.h"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 400000 };
static double a[CELLS], b[CELLS];

// Ends as its first argument says.
int main(int argc, char **argv) {
  FOR_A_WHILE decay(CELLS, a);
  if (argc > 1 && strcmp(argv[1], "killed") == 0)
    raise(SIGKILL);
  if (argc > 1)
    return atoi(argv[1]);
  FOR_A_WHILE smooth(CELLS, b, a);
  FOR_A_WHILE measure(CELLS, 0, b);
  FOR_A_WHILE measure(0, CELLS, b);
  puts("done");
}
