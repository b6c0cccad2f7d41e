/* Harness for the corpus programs (C and C++).
 *
 *   prog small|medium|large [calls]
 *
 * stderr: one line "seconds <float>" per call of compute().
 * stdout: for each output array, taken after the last call,
 *   <name> sum <value>         sum of w[i] * |x[i]|, w pseudo-random in [1,2)
 *   <name> at<index> <value>   16 samples, the first and last element included
 *   <name> bits <hex>          64-bit FNV-style hash of all its bytes
 * and for a scalar result one line "<name> value <value>".
 */
#ifndef HARNESS_H
#define HARNESS_H

#if defined(__STRICT_ANSI__) && !defined(_POSIX_C_SOURCE)
#define _POSIX_C_SOURCE 200809L
#endif

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

static inline void harness_usage(const char *prog)
{
    fprintf(stderr, "usage: %s small|medium|large [calls]\n", prog);
    exit(2);
}

/* 0 for small, 1 for medium, 2 for large. */
static inline int harness_setting(int argc, char **argv)
{
    if (argc == 2 || argc == 3) {
        if (strcmp(argv[1], "small") == 0) return 0;
        if (strcmp(argv[1], "medium") == 0) return 1;
        if (strcmp(argv[1], "large") == 0) return 2;
    }
    harness_usage(argv[0]);
    return 0;
}

static inline int harness_calls(int argc, char **argv)
{
    int calls = argc > 2 ? atoi(argv[2]) : 1;
    if (calls < 1) harness_usage(argv[0]);
    return calls;
}

static inline void *xmalloc(size_t bytes)
{
    void *p = malloc(bytes);
    if (!p) {
        fprintf(stderr, "out of memory (%zu bytes)\n", bytes);
        exit(1);
    }
    return p;
}

static inline double timer_start(void)
{
    struct timespec ts;
    clock_gettime(CLOCK_MONOTONIC, &ts);
    return (double)ts.tv_sec + 1e-9 * (double)ts.tv_nsec;
}

static inline void timer_report(double start)
{
    fprintf(stderr, "seconds %.6f\n", timer_start() - start);
}

/* Element i of pseudo-random stream `seed` (the SplitMix64 mixing function). */
static inline uint64_t random_bits(uint64_t seed, uint64_t i)
{
    uint64_t z = ((seed << 40) + i + 1) * 0x9e3779b97f4a7c15ull;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ull;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebull;
    return z ^ (z >> 31);
}

/* In [lo, hi). */
static inline double random_real(uint64_t seed, uint64_t i, double lo, double hi)
{
    double unit = (double)(int64_t)(random_bits(seed, i) >> 11) / 9007199254740992.0;
    return lo + (hi - lo) * unit;
}

/* In [lo, hi). */
static inline int random_int(uint64_t seed, uint64_t i, int lo, int hi)
{
    return lo + (int)(((random_bits(seed, i) >> 32) * (uint64_t)(hi - lo)) >> 32);
}

static inline void fill_double(double *x, size_t n, int seed, double lo, double hi)
{
    for (size_t i = 0; i < n; i++) x[i] = random_real(seed, i, lo, hi);
}

static inline void fill_float(float *x, size_t n, int seed, double lo, double hi)
{
    for (size_t i = 0; i < n; i++) x[i] = (float)random_real(seed, i, lo, hi);
}

static inline void fill_int(int *x, size_t n, int seed, int lo, int hi)
{
    for (size_t i = 0; i < n; i++) x[i] = random_int(seed, i, lo, hi);
}

/* FNV-1a taken eight bytes at a time, folded so that high bits reach low ones. */
static inline uint64_t hash_bytes(const void *data, size_t bytes)
{
    const unsigned char *p = (const unsigned char *)data;
    uint64_t h = 0xcbf29ce484222325ull;
    size_t i = 0;
    for (; i + 8 <= bytes; i += 8) {
        uint64_t word;
        memcpy(&word, p + i, 8);
        h = (h ^ word) * 0x100000001b3ull;
        h ^= h >> 32;
    }
    for (; i < bytes; i++) h = (h ^ p[i]) * 0x100000001b3ull;
    return h;
}

/* Sample k of 16: the two ends, and one element from each fourteenth between. */
static inline size_t sample_index(int k, size_t n)
{
    if (k == 0) return 0;
    if (k == 15) return n - 1;
    return ((size_t)(k - 1) * n + (size_t)(random_bits(1001, k) >> 1) % n) / 14;
}

#define HARNESS_DIGEST(function, type)                                          \
    static inline void function(const char *name, const type *x, size_t n)      \
    {                                                                           \
        double sum = 0.0;                                                       \
        for (size_t i = 0; i < n; i++)                                          \
            sum += random_real(1000, i, 1.0, 2.0) * fabs((double)x[i]);         \
        printf("%s sum %.17g\n", name, sum);                                    \
        for (int k = 0; k < 16; k++) {                                          \
            size_t i = sample_index(k, n);                                      \
            printf("%s at%zu %.17g\n", name, i, (double)x[i]);                  \
        }                                                                       \
        printf("%s bits %016llx\n", name,                                       \
               (unsigned long long)hash_bytes(x, n * sizeof(type)));            \
    }

HARNESS_DIGEST(digest_double, double)
HARNESS_DIGEST(digest_float, float)
HARNESS_DIGEST(digest_int, int)
HARNESS_DIGEST(digest_uchar, unsigned char)

static inline void digest_scalar(const char *name, double value)
{
    printf("%s value %.17g\n", name, value);
}

#endif
