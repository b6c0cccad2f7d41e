// One global structure holds a work array between two results.
// shares: sweep
// is refused: carry_on
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 40, LINES = 300 };

struct {
  int length;
  double heat[LINES][CELLS];
  double work[CELLS];
  double flux[LINES][CELLS];
} fields;

static void eliminate(int line) {
  for (int i = 1; i < fields.length; i++) {
    if (fields.heat[line][i] < 0)
      abort();
    fields.work[i] = fields.work[i - 1] / 3 + sqrt(fields.heat[line][i]);
  }
  for (int i = 0; i < fields.length; i++) {
    fields.flux[line][i] = fields.work[fields.length - 1 - i];
    fields.heat[line][i] += fields.work[i];
  }
}

__attribute__((noinline)) void sweep(int lines) {
  for (int line = 0; line < lines; line++) {
    fields.work[0] = fields.heat[line][0];
    eliminate(line);
  }
}

// Each line starts from what the one before has left in the work array.
__attribute__((noinline)) void carry_on(int lines, int from) {
  for (int line = 0; line < lines; line++) {
    fields.work[0] = fields.work[from];
    eliminate(line);
  }
}

static void show(void) {
  printf("%a %a %a %a\n", fields.work[0], fields.work[CELLS - 1], fields.heat[100][5], fields.flux[LINES - 1][3]);
}

int main(int count, char **arguments) {
  (void)arguments;
  fields.length = CELLS - 1 + count;
  for (int line = 0; line < LINES; line++)
    for (int i = 0; i < CELLS; i++)
      fields.heat[line][i] = 1 + (line * 5 + i * 7) % 13 / 7.0;
  sweep(LINES - 1 + count);
  show();
  carry_on(LINES - 1 + count, 3 * count);
  show();
}
