// One loop through every stage.
void scale(long n, double factor, double *to, const double *from) {
  for (long i = 0; i < n; i++)
    to[i] = factor * from[i];
}
