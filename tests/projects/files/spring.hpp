#include <vector>

struct Spring {
  std::vector<double> stiffness;
  double force(int which, double stretch) const;
};
