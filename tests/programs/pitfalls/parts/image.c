#include "image.h"

void to_grey(struct image *to, const struct image *from) {
  unsigned width = to->width;
  for (unsigned y = 0; y < to->height; y++) {
    const uint8_t *in = from->rows[y];
    uint8_t *out = to->rows[y];
    for (unsigned x = width; x > 0; x--, in += 3)
      *out++ = (uint8_t)((77 * in[0] + 150 * in[1] + 29 * in[2] + 128) >> 8);
  }
  if (to->finish)
    to->finish(to);
}

void apply_table(struct image *image) {
  for (unsigned y = 0; y < image->height; y++)
    for (uint8_t *pixel = image->rows[y], *end = pixel + image->width; pixel != end; pixel++)
      *pixel = image->table[*pixel];
}
