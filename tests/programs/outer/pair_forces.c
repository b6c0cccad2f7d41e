// Each pair of particles adds a force to one and takes it from the other, so the updates are made in order.
// shares: half_of_pairs
// is refused: half_of_pairs
// also runs: threads
#include <math.h>
#include <stdio.h>

enum { N = 600 };
typedef struct {
  double x, y, z;
} Vector;
Vector place[N], force[N];

static double wrapped(double apart) { return apart - rint(apart); }

__attribute__((noinline)) double half_of_pairs(int n, const Vector *place, Vector *force, double reach) {
  double energy = 0;
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++) {
      double x = wrapped(place[i].x - place[j].x), y = wrapped(place[i].y - place[j].y);
      double z = wrapped(place[i].z - place[j].z), square = x * x + y * y + z * z;
      if (square > reach)
        continue;
      double inverse = 1 / (square + 0.01), push = inverse * inverse * (inverse - 0.5);
      force[i].x += push * x, force[i].y += push * y, force[i].z += push * z;
      force[j].x -= push * x, force[j].y -= push * y, force[j].z -= push * z;
      energy += inverse;
    }
  return energy;
}

static void show(const Vector *vectors) {
  for (int i = 0; i < N; i += 97)
    printf("%a %a %a\n", vectors[i].x, vectors[i].y, vectors[i].z);
}

int main(int count, char **arguments) {
  (void)arguments;
  for (int i = 0; i < N; i++)
    place[i] = (Vector){fmod(i * 0.618034, 1), fmod(i * 0.754878, 1), fmod(i * 0.569840, 1)};
  printf("%a\n", half_of_pairs(N - 1 + count, place, force, 0.04));
  show(force);
  // Now each update moves a particle, which later pairs must see.
  printf("%a\n", half_of_pairs(N - 1 + count, place, place, 0.002));
  show(place);
}
