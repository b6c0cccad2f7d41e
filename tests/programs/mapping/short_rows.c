// Several short rows share a tile, and the narrow elements that do not fill a vector are left to scalars.
// lifts: brighten widen scale last_bright
#include "../check.h"

KERNEL void brighten(int rows, int n, int pitch, unsigned char *pixels) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < n; j++)
      pixels[i * pitch + j] += j;
}

KERNEL int widen(int n, const unsigned char *pixels, short *levels) {
  int total = 0;
  for (int i = 0; i < n; i++)
    total += levels[i] = 3 * pixels[i];
  return total;
}

KERNEL void scale(int rows, int n, int pitch, double *a) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < n; j++)
      a[i * pitch + j] = 2 * a[i * pitch + j] + i;
}

KERNEL int last_bright(int n, const unsigned char *pixels) {
  int last = -1;
  for (int i = 0; i < n; i++)
    if (pixels[i] > 250)
      last = i;
  return last;
}

__attribute__((optnone)) int main(void) {
  EACH(rows, 1, 129, 1000) {
    EACH(n, 1, 5, 12, 67, 300) {
      int pitch = n + 2, count = (rows - 1) * pitch + n;
      unsigned char *pixels = bytes(count);
      short *levels = fenced(count * sizeof *levels);
      double *a = doubles(count);
      brighten(rows, n, pitch, pixels), SHOW(pixels, count);
      printf("%d %d\n", widen(count, pixels, levels), last_bright(count, pixels)), SHOW(levels, count);
      scale(rows, n, pitch, a), SHOW(a, count);
    }
  }
}
