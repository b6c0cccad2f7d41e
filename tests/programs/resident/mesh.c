// A time step of a mesh code stays on the GPU through sums into shared nodes, stores through a list, a check of its data, a
// message that is never printed, and arrays that it makes between its loops.
// lifts: step
// stays: 8
// also runs: cards
// remark: on a GPU it runs in parallel
#include "../check.h"

enum { ELEMENTS = 20000, NODES = 9000, FIXED = 300, CORNERS = 4, STEPS = 12 };

struct mesh {
  int elements, nodes, fixed_count;
  int *corners, *fixed, *kinds;
  double *x, *force, *torque, *stress, *strain;
};

KERNEL static void finish(struct mesh *mesh) { free(mesh->strain), mesh->strain = NULL; }

KERNEL void step(struct mesh *mesh) {
  int elements = mesh->elements, nodes = mesh->nodes;
  for (int node = 0; node < nodes; node++)
    mesh->force[node] = mesh->torque[node] = 0;
  double *strain = mesh->strain = malloc(elements * sizeof *strain);
  for (int e = 0; e < elements; e++)
    strain[e] = mesh->x[mesh->corners[CORNERS * e]] - mesh->x[mesh->corners[CORNERS * e + 2]] / 3;
  for (int e = 0; e < elements; e++)
    if (strain[e] > 1e9)
      exit(3);
  for (int e = 0; e < elements; e++) {
    if (mesh->kinds[e] > 1)
      fprintf(stderr, "element %d is of no known kind\n", e);
    mesh->stress[e] = mesh->kinds[e] ? strain[e] / 7 : mesh->stress[e] / 3 - strain[e];
  }
  for (int e = 0; e < elements; e++)
    for (int corner = 0; corner < CORNERS; corner++) {
      int node = mesh->corners[CORNERS * e + corner];
      mesh->force[node] += mesh->stress[e] / (3 + corner);
      mesh->torque[node] -= mesh->stress[e] * mesh->x[node];
    }
  for (int i = 0; i < mesh->fixed_count; i++)
    mesh->force[mesh->fixed[i]] = i;
  for (int node = 0; node < nodes; node++)
    mesh->x[node] += (mesh->force[node] + mesh->torque[node]) / 1024;
  finish(mesh);
}

int main(void) {
  struct mesh mesh = {ELEMENTS, NODES, FIXED, indices(CORNERS * ELEMENTS, NODES), indices(FIXED, NODES), indices(ELEMENTS, 2),
                      doubles(NODES), doubles(NODES), doubles(NODES), doubles(ELEMENTS), NULL};
  for (int time = 0; time < STEPS; time++) {
    step(&mesh);
    printf("%a\n", mesh.x[time * 701]);
  }
  SHOW(mesh.x, NODES), SHOW(mesh.force, NODES), SHOW(mesh.torque, NODES), SHOW(mesh.stress, ELEMENTS);
}
