// Reads of several fields of records that a search finds. A watch sees only the first and the last of those fields,
// and a loop that writes no memory needs no watch at all.
// shares: interpolate total
// is interrupted: interpolate
#include "../check.h"

typedef struct {
  double key, low, middle, high;
} Record;

static inline double look_up(int count, const double *keys, const Record *table, double key) {
  int below = 0, above = count - 1;
  while (above - below > 1) {
    int middle = (below + above) / 2;
    if (keys[middle] > key)
      above = middle;
    else
      below = middle;
  }
  const Record *record = table + below;
  return cbrt(record[0].middle * key + record[1].high - record[0].key) + record[1].low;
}

KERNEL void interpolate(int n, int count, const double *keys, const Record *table, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[i] = look_up(count, keys, table, x[i]);
}

KERNEL double total(int n, int count, const double *keys, const Record *table, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += look_up(count, keys, table, x[i]);
  return sum;
}

enum { POINTS = 40000, RECORDS = 64, FIELDS = 4 };

int main(void) {
  double *keys = doubles(RECORDS), *x = doubles(POINTS);
  for (int i = 0; i < opaque(RECORDS); i++)
    keys[i] = -1.25 + 2.5 * i / (RECORDS - 1);
  double *memory = doubles(POINTS + RECORDS * FIELDS);
  int n = opaque(POINTS), count = opaque(RECORDS);
  interpolate(n, count, keys, (Record *)memory, x, memory + RECORDS * FIELDS);
  SHOW(memory, POINTS + RECORDS * FIELDS);
  printf("%.17g\n", total(n, count, keys, (Record *)memory, x));

  // The output starts at the table's very last field, which one late point reads.
  x[POINTS - 50] = 1.249;
  interpolate(n, count, keys, (Record *)memory, x, memory + RECORDS * FIELDS - 1);
  SHOW(memory, POINTS + RECORDS * FIELDS);

  // It ends at the very first field, which a point before the last must still find as it was.
  x[POINTS - 50] = 0;
  x[POINTS - 30] = -1.249;
  interpolate(n, count, keys, (Record *)(memory + POINTS - 1), x, memory);
  SHOW(memory, POINTS + RECORDS * FIELDS);
}
