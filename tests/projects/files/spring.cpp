#include "spring.hpp"

double Spring::force(int which, double stretch) const { return stiffness.at(which % 4) * stretch / (1 + stretch); }
