/* Calls one loop again and again at one size, and prints the mean seconds of a call: sweep product|stencil|scale N */
#include "../programs/harness.h"

NOINLINE void product(int n, const double *a, const double *b, double *c)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

NOINLINE void stencil(int n, const double *a, const double *b, double *c)
{
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            c[i * n + j] = b[i * n + j] + a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] + a[i * n + j + 1];
}

NOINLINE void scale(int n, const double *a, const double *b, double *c)
{
    for (int i = 0; i < n * n; i++)
        c[i] = 3 * a[i] + b[i];
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int n = atoi(argv[2]);
    void (*loop)(int, const double *, const double *, double *) =
        strcmp(argv[1], "product") == 0 ? product : strcmp(argv[1], "stencil") == 0 ? stencil : scale;
    double *arrays[3];
    for (int i = 0; i < 3; i++) {
        arrays[i] = xmalloc(sizeof(double) * n * n);
        memset(arrays[i], 0x3f, sizeof(double) * n * n);
    }
    /* The first calls count too, with all that they set up and try out. */
    double start = timer_start();
    long calls = 0;
    for (long batch = 1; timer_start() - start < 0.25; batch += batch / 4 + 1)
        for (long call = 0; call < batch; call++, calls++)
            loop(n, arrays[0], arrays[1], arrays[2]);
    fprintf(stderr, "seconds %.12f\n", (timer_start() - start) / calls);
}
