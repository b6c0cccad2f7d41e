/* The chances of a Markov chain after four steps, by squaring its matrix twice. */
#include <stdio.h>
#include <stdlib.h>

static void square(int n, double *result, const double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * a[k * n + j];
      result[i * n + j] = sum;
    }
}

int main(int argc, char **argv) {
  int n = argc > 1 ? atoi(argv[1]) : 1100;
  if (n < 1 || n > 40000) {
    fprintf(stderr, "usage: markov [states from 1 to 40000]\n");
    return 2;
  }
  double *chance = malloc(sizeof(double) * n * n), *twice = malloc(sizeof(double) * n * n);
  if (!chance || !twice) {
    perror("markov");
    return 1;
  }
  for (int i = 0; i < n; i++) {
    double total = 0;
    for (int j = 0; j < n; j++)
      total += chance[i * n + j] = 1.0 / (1 + abs(i - j));
    for (int j = 0; j < n; j++)
      chance[i * n + j] /= total;
  }

  square(n, twice, chance);
  square(n, chance, twice);

  double returns = 0;
  for (int i = 0; i < n; i++)
    returns += chance[i * n + i];
  printf("chance of being back at the start %.17g\n", returns / n);
  free(chance);
  free(twice);
}
