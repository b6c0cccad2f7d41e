// lu.c with the elimination loop tiled twice: panels of 32 columns inside blocks of `outer`.
// Every element still takes its updates one FMA at a time in ascending order, so nothing changes.
#define KERNEL_ONLY
#include "contraction_f64.cu"

constexpr int NB = 32;

// Factors the size x size corner (size <= NB) with one warp: a row per lane, the pivot row by shuffle.
__global__ void __launch_bounds__(32) factor_corner(double *a, long n, int size) {
  int lane = threadIdx.x;
  double row[NB];
#pragma unroll
  for (int j = 0; j < NB; j++) row[j] = lane < size && j < size ? a[lane * n + j] : lane == j;
#pragma unroll
  for (int k = 0; k < NB - 1; k++) {
    double factor = row[k] / __shfl_sync(~0u, row[k], k);
    if (lane > k) row[k] = factor;
#pragma unroll
    for (int j = k + 1; j < NB; j++) {
      double above = __shfl_sync(~0u, row[j], k);
      if (lane > k) row[j] = fma(-factor, above, row[j]);
    }
  }
#pragma unroll
  for (int j = 0; j < NB; j++)
    if (lane < size && j < size) a[lane * n + j] = row[j];
}

// Applies the factored corner to the `rest` rows below it (blockIdx.y = 0) and the `rest` columns to
// its right (blockIdx.y = 1). Those are independent: one thread each, held in registers.
__global__ void __launch_bounds__(64) solve_sides(double *a, long n, int rest) {
  __shared__ double corner[NB][NB];
  int index = blockIdx.x * 64 + threadIdx.x;
  bool below = blockIdx.y == 0;
  double *line = a + (NB + min(index, rest - 1)) * (below ? n : 1), v[NB];
  long step = below ? 1 : n;
  stage_tile<NB, NB, NB, 1, 64>(&corner[0][0], a, n, NB, NB);
  commit_copies();
#pragma unroll
  for (int j = 0; j < NB; j++) v[j] = line[j * step];
  wait_copies<0>();
  __syncthreads();
  if (index >= rest) return;
  if (below) {
#pragma unroll
    for (int k = 0; k < NB; k++) {
      v[k] /= corner[k][k];
#pragma unroll
      for (int j = k + 1; j < NB; j++) v[j] = fma(-v[k], corner[k][j], v[j]);
    }
  } else {
#pragma unroll
    for (int k = 0; k < NB; k++)
#pragma unroll
      for (int i = k + 1; i < NB; i++) v[i] = fma(-corner[i][k], v[k], v[i]);
  }
#pragma unroll
  for (int j = 0; j < NB; j++) line[j * step] = v[j];
}

template <class S> void blocked(int n, double *a, int outer) {
  auto at = [&](long i, long j) { return a + i * n + j; };
  // Gives rows [i0, i1) x columns [j0, j1) the updates of steps [k0, k1).
  auto update = [&](int i0, int i1, int j0, int j1, int k0, int k1) {
    contract<S, true>({i1 - i0, j1 - j0, k1 - k0, at(i0, k0), at(k0, j0), at(i0, j0), n, n, n});
  };
  for (int start = 0; start < n; start += outer) {
    int end = std::min(start + outer, n);
    for (int k = start; k < end; k += NB) {
      int next = k + NB;
      factor_corner<<<1, 32>>>(at(k, k), n, std::min(NB, n - k));
      if (next >= n) break;
      solve_sides<<<dim3(ceil_div(n - next, 64), 2), 64>>>(at(k, k), n, n - next);
      update(next, n, next, end, k, next);  // the rest of this block's columns
      update(next, end, end, n, k, next);   // and of its rows
    }
    update(end, n, end, n, start, end);
  }
}

__global__ void naive_factors(int n, double *a, long col) {
  long row = col + 1 + blockIdx.x * 256 + threadIdx.x;
  if (row < n) a[row * n + col] /= a[col * n + col];
}
__global__ void naive_update(int n, double *a, long col) {
  long row = col + 1 + blockIdx.y, j = col + 1 + blockIdx.x * 256 + threadIdx.x;
  if (j < n) a[row * n + j] = fma(-a[row * n + col], a[col * n + j], a[row * n + j]);
}
__global__ void dominate(int n, double *a) {
  long i = blockIdx.x * 256 + threadIdx.x;
  if (i < n) a[i * n + i] = n * (1.125 - 0.5 * a[i * n + i]);
}

void test(int n, int runs) {
  printf("n=%d\n", n);
  Array<double> a((size_t)n * n), want(a.count);
  auto prepare = [&](Array<double> &m) { m.fill(1, -1.25, -0.25), dominate<<<ceil_div(n, 256), 256>>>(n, m.data); };
  double work = 2e-12 / 3 * n * n * n;
  float ms = median_ms(1, [&] { prepare(want); }, [&] {
    for (int col = 0; col < n - 1; col++) {
      int rest = n - 1 - col;
      naive_factors<<<ceil_div(rest, 256), 256>>>(n, want.data, col);
      naive_update<<<dim3(ceil_div(rest, 256), rest), 256>>>(n, want.data, col);
    }
  });
  report("naive: two launches per column", ms, work, "TFLOP/s");
  auto run = [&](const char *tiling, auto shape) {
    for (int outer : {32, 128, 256, 512}) {
      ms = median_ms(runs, [&] { prepare(a); }, [&] { shape(n, a.data, outer); });
      char name[64];
      snprintf(name, sizeof name, "%s; outer %d", tiling, outer);
      report(name, ms, work, "TFLOP/s", verdict(a.same_bits(want)));
    }
  };
#define RUN(...) run(#__VA_ARGS__, blocked<Tiling<__VA_ARGS__>>)
  RUN(64, 64, 16, 32, 32, 3, 3);
  RUN(64, 128, 16, 32, 64, 3, 2);
}

int main(int argc, char **) {
  test(61, 1);
  test(601, 1);
  if (argc > 1) return failed;  // any argument: small sizes only
  test(5599, 5);
  test(5600, 5);
  return failed;
}
