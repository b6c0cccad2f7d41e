// flags: -fopenmp
// lifts: one_row
#include "parts/pragmas.h"
