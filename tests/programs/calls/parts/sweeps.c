void diffuse(int n, double *to, const double *from) {
  for (int y = 1; y < n - 1; y++)
    for (int x = 1; x < n - 1; x++)
      to[y * n + x] = (from[y * n + x - 1] + from[y * n + x + 1] + from[(y - 1) * n + x] + from[(y + 1) * n + x]) / 4;
}

void react(int n, double *u, const double *v) {
  for (int y = 1; y < n - 1; y++)
    for (int x = 1; x < n - 1; x++)
      u[y * n + x] = v[y * n + x] * (1 - v[y * n + x]);
}
