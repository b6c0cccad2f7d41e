// lifts: annotated one_row
#include "parts/pragmas.h"
