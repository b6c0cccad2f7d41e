// An image library under link-time optimisation: tables of rows, bytes that may alias anything, and a callback.
// flags: -flto=full -fuse-ld=lld %dir/parts/image.c
// lifts on cpu: convert
#include "../check.h"
#include "parts/image.h"

SUPPORT struct image made(unsigned width, unsigned height, unsigned channels) {
  struct image image = {width, height, fenced(height * sizeof *image.rows), {0}, apply_table};
  for (unsigned y = 0; y < height; y++)
    image.rows[y] = bytes(width * channels);
  memcpy(image.table, bytes(256), 256);
  return image;
}

KERNEL void convert(struct image *to, const struct image *from) { to_grey(to, from); }

int main(void) {
  EACH(width, 0, 1, 333) {
    struct image colour = made(width, 5, 3), grey = made(width, 5, 1);
    convert(&grey, &colour);
    for (int y = 0; y < opaque(5); y++)
      SHOW(grey.rows[y], width);
  }
}
