/* What the test programs share. Its own loops are never optimised, so they are never lifted. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A function under test keeps its symbol, and learns nothing from its callers. */
#define KERNEL __attribute__((noinline))
#define SUPPORT static __attribute__((noinline, optnone, unused))

/* Runs the statement with `name` at each of the values. */
#define EACH(name, ...)                                                                                                \
  for (int name##s[] = {__VA_ARGS__}, name##_at = 0, name = 0;                                                         \
       name##_at < opaque(sizeof name##s / sizeof(int)) && (name = name##s[name##_at], 1); name##_at++)

SUPPORT int opaque(int value) { return value; }

SUPPORT uint32_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(state >> 33);
}

/* Zeros that end where an unmapped page begins. */
SUPPORT void *fenced(size_t bytes) {
  size_t page = 4096, mapped = (bytes + page - 1) / page * page;
  char *start = (char *)mmap(NULL, mapped + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + page;
  if (mprotect(start, mapped, PROT_READ | PROT_WRITE))
    abort();
  return start + mapped - bytes;
}

#define RANDOM_ARRAY(name, type, value)                                                                                \
  SUPPORT type *name(size_t count) {                                                                                   \
    type *array = (type *)fenced(count * sizeof(type));                                                                \
    for (size_t i = 0; i < count; i++)                                                                                 \
      array[i] = (type)(value);                                                                                        \
    return array;                                                                                                      \
  }

RANDOM_ARRAY(doubles, double, next_random() / 1073741827.0 - 1)
RANDOM_ARRAY(floats, float, next_random() / 1073741827.0 - 1)
RANDOM_ARRAY(ints, int, (int)(next_random() % 2001) - 1000)
RANDOM_ARRAY(bytes, unsigned char, next_random())

/* Values below `limit`, with repeats. */
SUPPORT int *indices(size_t count, int limit) {
  int *array = ints(count);
  for (size_t i = 0; i < count; i++)
    array[i] = (int)(next_random() % (uint32_t)limit);
  return array;
}

SUPPORT void show_bytes(const char *label, const void *data, size_t count) {
  uint64_t hash = 14695981039346656037u;
  for (size_t i = 0; i < count; i++)
    hash = (hash ^ ((const unsigned char *)data)[i]) * 1099511628211u;
  printf("%s bits %016llx\n", label, (unsigned long long)hash);
}

#define SHOW(array, count) show_bytes(#array, array, (size_t)(count) * sizeof *(array))

/* A NaN's sign and payload may depend on the device, so all NaNs are made alike first. */
SUPPORT void show_reals(const char *label, void *data, size_t count, size_t size) {
  for (size_t i = 0; i < count; i++)
    if (size == sizeof(float) ? isnan(((float *)data)[i]) : isnan(((double *)data)[i]))
      memset((char *)data + i * size, 0xff, size);
  show_bytes(label, data, count * size);
}

#define SHOW_REALS(array, count) show_reals(#array, array, count, sizeof *(array))

/* For results that a tolerance applies to. */
#define SHOW_VALUES(array, count)                                                                                      \
  for (int at = 0; at < opaque(count); at += 1 + (count) / 16)                                                         \
  printf("%s %d %.17g\n", #array, at, (double)(array)[at])
