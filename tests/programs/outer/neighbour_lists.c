// Pair forces through lists of neighbours. Finding the ranges of such a chain of indices costs as much as the loop.
// shares: on_own_atom
// declines: on_both_atoms
#include "../check.h"

enum { ATOMS = 3000, MOST_NEIGHBOURS = 24, KINDS = 3 };

struct lists {
  const int *count, *neighbours, *kind;
  const double *reach;
};

KERNEL void on_own_atom(int n, struct lists lists, const double *x, double *force) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = 0; k < lists.count[i]; k++) {
      int j = lists.neighbours[i * MOST_NEIGHBOURS + k];
      double distance = x[i] - x[j];
      if (distance < lists.reach[lists.kind[i] * KINDS + lists.kind[j]])
        sum += 1 / (1 + distance * distance);
    }
    force[i] += sum;
  }
}

// The random numbers keep the atoms in order. One list is too short to share, so nothing may be put in front of it.
KERNEL void on_both_atoms(int n, const int *count, const int *neighbours, const double *x, double *force) {
  for (int i = 0; i < n; i++) {
    double sum = force[i];
    for (int k = 0, length = count[i]; k < length; k++) {
      int j = neighbours[i * MOST_NEIGHBOURS + k];
      double distance = x[i] - x[j], push = distance / (1 + distance * distance) / (2 + distance * distance);
      sum += push;
      force[j] -= push;
    }
    force[i] = sum + rand() % 2;
  }
}

int main(void) {
  int n = opaque(ATOMS);
  struct lists lists = {indices(n, MOST_NEIGHBOURS + 1), indices(n * MOST_NEIGHBOURS, n), indices(n, KINDS),
                        doubles(KINDS * KINDS)};
  double *x = doubles(n), *force = doubles(n);
  on_own_atom(n, lists, x, force);
  SHOW(force, n);
  on_both_atoms(n, lists.count, lists.neighbours, x, force);
  SHOW(force, n);
}
