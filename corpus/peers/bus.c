/* Two loops that do nothing but move malloc'ed memory: `upload` to the device, and `download` from it.
 *
 *   bus small|medium|large [calls]
 */
#include "../programs/harness.h"

NOINLINE void download(size_t n, uint64_t *x)
{
    for (size_t i = 0; i < n; i++) x[i] = i * i;
}

NOINLINE uint64_t upload(size_t n, const uint64_t *x)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < n; i++) sum += x[i];
    return sum;
}

__attribute__((annotate("gridlift_skip"))) int main(int argc, char **argv)
{
    static const size_t mebibytes[3] = {4, 128, 1024};
    size_t n = (mebibytes[harness_setting(argc, argv)] << 20) / sizeof(uint64_t);
    uint64_t *x = xmalloc(n * sizeof *x), sum = 0;

    for (int call = 0; call < harness_calls(argc, argv); call++) {
        download(n, x);
        sum = upload(n, x);
    }
    printf("sum %llx\n", (unsigned long long)sum);

    free(x);
    return 0;
}
