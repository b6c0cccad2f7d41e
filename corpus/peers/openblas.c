/* Times a chain of BLAS calls, each given as a routine and its m, n and k: openblas dgemm 780 820 740 */
#include <cblas.h>

#include "../programs/harness.h"

static double time_call(const char *routine, int m, int n, int k)
{
    size_t side = m > n ? m : n, cells = side * (side > (size_t)k ? side : (size_t)k);
    void *a = xmalloc(8 * cells), *b = xmalloc(8 * cells), *c = xmalloc(8 * cells);
    void *arrays[] = {a, b, c};
    for (int i = 0; i < 3; i++)
        routine[0] == 's' ? fill_float(arrays[i], cells, i, -1, 1) : fill_double(arrays[i], cells, i, -1, 1);
    double start = timer_start();
    if (strcmp(routine, "sgemm") == 0)
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0, c, n);
    else if (strcmp(routine, "dgemm") == 0)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0, c, n);
    else
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, k, 1, a, k, 0, c, n);
    double seconds = timer_start() - start;
    for (int i = 0; i < 3; i++) free(arrays[i]);
    return seconds;
}

int main(int argc, char **argv)
{
    for (int round = 0; round < 5; round++) {
        double seconds = 0;
        for (char **call = argv + 1; call + 3 < argv + argc; call += 4)
            seconds += time_call(call[0], atoi(call[1]), atoi(call[2]), atoi(call[3]));
        fprintf(stderr, "seconds %.6f\n", seconds);
    }
}
