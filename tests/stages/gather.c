// An inspector finds the range of the indirect read, and the sum becomes a fold.
// stages: 4
long gather(long n, const int *at, const int *from) {
  long sum = 0;
  for (long i = 0; i < n; i++)
    sum += from[at[i]];
  return sum;
}
