// flags: -fopenmp
// lifts: annotated
#include "parts/pragmas.h"
