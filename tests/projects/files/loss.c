#include "model.h"

double loss(double heat) { return cube(heat) / (300 + heat * heat); }
