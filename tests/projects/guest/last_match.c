/* The loop only runs in vectors while LLVM knows that `n` is positive. The size comes from a call, so the function is not split. */
int length(void);

int last_match(const int *keys, int wanted) {
  int n = length();
  int last = -1;
  for (int i = 0; i < n; i++)
    if (keys[i] == wanted)
      last = i;
  return last;
}
