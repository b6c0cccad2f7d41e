// The second call throws, in its last quarter.
#include <cstdio>
#include <numeric>
#include <stdexcept>

#include "spring.hpp"

__attribute__((noinline)) static void pull(const Spring &spring, int first, std::vector<double> &forces) {
  int count = static_cast<int>(forces.size());
  for (int i = 0; i < count; i++)
    forces[i] += spring.force(first - i, i);
}

int main() {
  Spring spring{{1, 2, 3, 4}};
  std::vector<double> forces(20000);
  try {
    pull(spring, 30000, forces);
    pull(spring, 15000, forces);
  } catch (const std::out_of_range &) {
    std::puts("thrown");
  }
  std::printf("%a\n", std::accumulate(forces.begin(), forces.end(), 0.0));
}
