/* Both loops only run in vectors while LLVM knows that no pointer in `mesh` leads to `scaled`. */
#include <stdlib.h>

struct mesh {
  double *weights, *forces;
  int *left;
};

void push(struct mesh *mesh, int n) {
  double *scaled = malloc(n * sizeof *scaled);
  const double *weights = mesh->weights;
  double *forces = mesh->forces;
  const int *left = mesh->left;
  for (int i = 0; i < n; i++)
    scaled[i] = weights[left[i]] / (weights[i] + 3) / (weights[i] + 5);
  for (int i = 0; i < n; i++)
    forces[i] = scaled[left[i]] / (scaled[i] + 3);
  free(scaled);
}
