// Both loops carry a dependence.
// stages: 4
void paths(long n, int count[n][n]) {
  for (long i = 1; i < n; i++)
    for (long j = 1; j < n; j++)
      count[i][j] = count[i - 1][j] ^ count[i][j - 1];
}
