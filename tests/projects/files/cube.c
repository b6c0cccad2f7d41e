#include "model.h"

double cube(double x) { return x * x * x + 0.1; }
