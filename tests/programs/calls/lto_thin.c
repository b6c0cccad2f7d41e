// With link-time optimisation, a time loop that calls kernels in another file is one region.
// flags: -flto=thin -fuse-ld=lld %dir/parts/sweeps.c
// lifts: evolve
// runs: evolve 1
#include "parts/evolve.h"
