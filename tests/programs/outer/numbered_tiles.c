// Loops that number the tiles of a grid with one counter. There are too many tiles to look at each.
// shares: blocks bricks until_negative
// is refused: overlapping
// is interrupted: until_negative
#include "../check.h"

enum { SIDE = 4 };
int tracing;

/* Each cell needs the one before it, so that only whole tiles are independent. */
static inline void relax(double *corner, int pitch) {
  double carried = 0;
  if (tracing)
    puts("tile");
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++)
      corner[i * pitch + j] = carried = carried / 3 + corner[i * pitch + j];
}

KERNEL void blocks(int first, int end, int across, int pitch, double *a) {
  for (int tile = first; tile < end; tile++)
    relax(a + (tile / across * pitch + tile % across) * SIDE, pitch);
}

KERNEL void bricks(int planes, int down, int across, int pitch, double *a) {
  for (int tile = 0; tile < planes * down * across; tile++) {
    int plane = tile / (down * across), row = tile / across % down, column = tile % across;
    relax(a + (plane * (down * SIDE + 1) + row * SIDE) * pitch + column * SIDE, pitch);
  }
}

/* The last tile of each row reaches into the first. */
KERNEL void overlapping(int count, int across, int pitch, double *a) {
  for (int tile = 0; tile < count; tile++)
    relax(a + (tile / across * pitch + tile % across) * SIDE, pitch);
}

/* The tiles after the one that stops are taken back. */
KERNEL void until_negative(int count, int across, int pitch, const int *marks, double *a) {
  for (int tile = 0; tile < count; tile++) {
    if (marks[tile] < 0)
      printf("tile %d after %a\n", tile, a[(count - 1) / across * pitch * SIDE]);
    relax(a + (tile / across * pitch + tile % across) * SIDE, pitch);
  }
}

__attribute__((optnone)) int main(void) {
  int across = 300, pitch = across * SIDE + 3, cells = (across * SIDE + 10) * pitch;
  double *a = doubles(cells);
  blocks(7, across * across - 11, across, pitch, a), SHOW(a, cells);
  bricks(10, across / 10, across, pitch, a), SHOW(a, cells);
  overlapping(6 * 20, 20, 20 * SIDE - 1, a), SHOW(a, cells);
  int *marks = indices(across * across, 5);
  until_negative(across * across, across, pitch, marks, a), SHOW(a, cells);
  marks[across * across - 450] = -1;
  until_negative(across * across, across, pitch, marks, a), SHOW(a, cells);
}
