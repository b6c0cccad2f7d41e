// The electric potential at each of many point charges, from all the others.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

struct Charge {
  float x, y, z, strength;
};

static void find_potentials(const std::vector<Charge> &charges, std::vector<float> &potentials) {
  for (size_t i = 0; i < charges.size(); i++) {
    float sum = 0;
    for (const Charge &other : charges) {
      float dx = other.x - charges[i].x, dy = other.y - charges[i].y, dz = other.z - charges[i].z;
      sum += other.strength / std::sqrt(dx * dx + dy * dy + dz * dz + 1e-4f);
    }
    potentials[i] = sum;
  }
}

int main(int argc, char **argv) {
  std::vector<Charge> charges(argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 24000);
  std::mt19937 random;
  std::uniform_real_distribution<float> unit(-1, 1);
  for (Charge &charge : charges)
    charge = {unit(random), unit(random), unit(random), unit(random)};

  std::vector<float> potentials(charges.size());
  find_potentials(charges, potentials);
  std::printf("total potential %.17g\n", std::accumulate(potentials.begin(), potentials.end(), 0.0));
}
