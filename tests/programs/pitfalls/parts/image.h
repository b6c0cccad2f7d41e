#pragma once

#include <stdint.h>

struct image {
  unsigned width, height;
  uint8_t **rows;
  uint8_t table[256];
  void (*finish)(struct image *);
};

void to_grey(struct image *to, const struct image *from);
void apply_table(struct image *image);
