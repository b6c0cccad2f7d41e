// Lists whose length lies in memory: grown by `realloc`, emptied when full, and overwritten by their own elements.
// shares: doubling by_small_steps flushed optionally
// is interrupted: doubling by_small_steps flushed
// also runs: threads
#include "../check.h"

// It calls no `sin`, whose last bit may differ on a device.
static inline double heavy(double x) {
  double wave = 40 * x - 2 * floor(20 * x) - 1;
  return wave / (2 + x * x) / sqrt(1 + wave * wave);
}

struct list {
  int *items;
  long length, room;
};

KERNEL void doubling(int n, const double *x, struct list *list) {
  for (int i = 0; i < n; i++)
    if (heavy(x[i]) > 0.1) {
      if (list->length == list->room)
        list->items = realloc(list->items, (list->room = 2 * list->room + 1) * sizeof(int));
      list->items[list->length++] = i;
    }
}

KERNEL double by_small_steps(int n, const double *x, long room, long step) {
  double *items = malloc(room * sizeof(double)), total = 0;
  long length = 0;
  for (int i = 0; i < n; i++) {
    double value = heavy(x[i]);
    total += value;
    if (value > 0) {
      if (length >= room)
        items = realloc(items, (room += step) * sizeof(double));
      items[length++] = value;
    }
  }
  SHOW(items, length);
  return total + room;
}

KERNEL int flushed(int n, double *x, int room, int *buffer) {
  int length = 0;
  for (int i = 0; i < n; i++)
    if ((x[i] = heavy(x[i])) > 0) {
      buffer[length++] = i;
      if (length == room)
        SHOW(buffer, room), SHOW(x, n), length = 0;
    }
  return length;
}

KERNEL void counted_through_pointer(int n, const double *x, int *length, int *items) {
  for (int i = 0; i < n; i++)
    if (heavy(x[i]) > 0.1)
      items[(*length)++] = i % 5;
}

static int record[5000];

// The caller may pass no length.
KERNEL void optionally(int n, double *x, long *length) {
  for (int i = 0; i < n; i++)
    if ((x[i] = heavy(x[i])) > 0 && length) {
      if (*length == 5000)
        SHOW(record, 5000), *length = 0;
      record[(*length)++] = i;
    }
}

int main(void) {
  int n = opaque(20000);
  double *x = doubles(n);
  struct list list = {0};
  EACH(part, 1, 2, 3) doubling(n / part, x, &list), SHOW(list.items, list.length), SHOW(&list.room, 1);
  EACH(step, 1, 3000) printf("%a\n", by_small_steps(n, x, opaque(2000), step));
  int *items = ints(n);
  EACH(room, 300, 4000) printf("%d\n", flushed(n, x, room, items)), SHOW(x, n);
  long length = 0;
  optionally(n, x, &length), optionally(n, x, NULL), SHOW(x, n), SHOW(record, 5000), SHOW(&length, 1);
  // In the second call, the list runs over its own length.
  EACH(place, 19999, 5000) {
    items[place] = 0;
    counted_through_pointer(n, x, items + place, items), SHOW(items, n);
  }
}
