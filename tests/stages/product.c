// Flat subscripts become rows and columns, and the loop over `k` moves inwards and sums in a register.
// stages: 4
void product(long n, float *c, const float *a, const float *b) {
  for (long i = 0; i < n; i++)
    for (long k = 0; k < n; k++)
      for (long j = 0; j < n; j++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
