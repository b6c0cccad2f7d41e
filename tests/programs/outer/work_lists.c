// Work arrays from outside the loop, of which each iteration uses a part that depends on the data.
// shares: near_cells explicit_stack columns_of_any_depth counted_first packed_pairs with_ghost_cell
// is interrupted: reads_what_is_left work_is_also_input
// own flags: --gridlift-targets=cpu
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOOP __attribute__((noinline)) void

enum { COUNT = 3000, MOST = 40 };
double places[COUNT + MOST], results[COUNT];
int depths[COUNT], near[MOST];

struct Pair {
  double distance;
  int other, rank;
};

LOOP near_cells(int count) {
  for (int i = 0; i < count; i++) {
    int found = 0;
    for (int j = i; j < i + MOST; j++)
      if (fabs(places[j] - places[i]) < 0.2)
        near[found++] = j;
    double total = 0;
    for (int k = 0; k < found; k++)
      total += sqrt(places[near[k]] + k);
    results[i] = total;
  }
}

LOOP explicit_stack(int count, int *stack) {
  for (int i = 0; i < count; i++) {
    int top = 0;
    double total = 0;
    stack[top++] = 1;
    while (top > 0) {
      int node = stack[--top];
      total += sqrt(node);
      if (node < 60 && places[i] < places[node] + 0.5) {
        stack[top++] = 2 * node;
        stack[top++] = 2 * node + 1;
      }
    }
    results[i] = total;
  }
}

LOOP columns_of_any_depth(int count, double *work) {
  for (int i = 0; i < count; i++) {
    int depth = depths[i];
    double level = places[i];
    for (int k = depth - 1; k >= 0; k--)
      work[k] = level = level / 3 + places[i + k];
    for (int k = 0; k < depth; k++)
      level = level / 2 + work[k];
    results[i] = level;
  }
}

LOOP counted_first(int count, int *bins, int bin_count) {
  for (int i = 0; i < count; i++) {
    memset(bins, 0, bin_count * sizeof *bins);
    for (int k = 0; k < MOST; k++)
      bins[(int)(places[i + k] * bin_count)]++;
    double entropy = 0;
    for (int bin = 0; bin < bin_count; bin++)
      entropy += log(1 + bins[bin]);
    results[i] = entropy;
  }
}

LOOP packed_pairs(int count, struct Pair *pairs) {
  for (int i = 0; i < count; i++) {
    int found = 0;
    for (int j = i; j < i + MOST; j++)
      if (places[j] > places[i]) {
        pairs[found] = (struct Pair){places[j] - places[i], j, found};
        found++;
      }
    double total = 0;
    for (int k = found - 1; k >= 0; k--)
      total = total / 2 + pairs[k].distance * pairs[k].other + pairs[k].rank;
    results[i] = total;
  }
}

// With depths that are all equal it needs no stamps, which would turn down the cell that is set beforehand.
LOOP with_ghost_cell(int count, const int *equal_depths, double *work) {
  work[0] = 0.25;
  for (int i = 0; i < count; i++) {
    int depth = equal_depths[i];
    for (int k = 1; k <= depth; k++)
      work[k] = sqrt(places[i + k]);
    double level = 0;
    for (int k = 0; k <= depth; k++)
      level = level / 2 + work[k];
    results[i] = level;
  }
}

// The later iterations read one element more than they write.
LOOP reads_what_is_left(int count, double *work) {
  for (int i = 0; i < count; i++) {
    int depth = depths[i];
    double level = places[i];
    for (int k = depth - 1; k >= 0; k--)
      work[k] = level = level / 3 + places[i + k];
    for (int k = 0; k < depth + (i > 2000); k++)
      level = level / 2 + work[k];
    results[i] = level;
  }
}

LOOP work_is_also_input(int count, double *work, const double *input) {
  for (int i = 0; i < count; i++) {
    int depth = depths[i];
    double level = input[i];
    for (int k = depth - 1; k >= 0; k--)
      work[k] = level = level / 3 + k;
    for (int k = 0; k < depth; k++)
      level = level / 2 + work[k];
    results[i] = level;
  }
}

static void show(const char *name, const void *work, size_t bytes) {
  double digest = 0;
  for (int i = 0; i < COUNT; i++)
    digest += results[i] * (i % 7 + 1);
  unsigned left = 0;
  for (size_t at = 0; at < bytes; at++)
    left = left * 31 + ((const unsigned char *)work)[at];
  printf("%s %.17g %u\n", name, digest, left);
}

int main(void) {
  for (int i = 0; i < COUNT + MOST; i++)
    places[i] = i * 7919 % 1009 / 1009.0;
  // The longest columns come early, so their ends must outlast all later chunks.
  for (int i = 0; i < COUNT; i++)
    depths[i] = i * 13 % (i < 100 ? MOST - 1 : MOST / 2);
  size_t bytes = MOST * sizeof(struct Pair);
  void *blocks[4];
  for (int i = 0; i < 4; i++)
    blocks[i] = calloc(1, bytes);
  near_cells(COUNT), show("near", near, sizeof near);
  explicit_stack(COUNT, blocks[0]), show("stack", blocks[0], bytes);
  columns_of_any_depth(COUNT, blocks[1]), show("columns", blocks[1], bytes);
  counted_first(COUNT, blocks[2], 17), show("bins", blocks[2], bytes);
  packed_pairs(COUNT, blocks[3]), show("pairs", blocks[3], bytes);
  reads_what_is_left(COUNT, blocks[1]), show("left", blocks[1], bytes);
  static int equal_depths[COUNT];
  for (int i = 0; i < COUNT; i++)
    equal_depths[i] = MOST / 2;
  with_ghost_cell(COUNT, equal_depths, blocks[1]), show("ghost", blocks[1], bytes);
  work_is_also_input(COUNT, places + 1500, places), show("input", places, sizeof places);
  for (int i = 0; i < 4; i++)
    free(blocks[i]);
}
