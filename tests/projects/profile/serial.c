#include "phases.h"
#include <stdlib.h>

double measure(int summed, int redrawn, double *x) {
  double total = 0;
  for (int i = 0; i < summed; i++) // <script>document.title = 'ran'</script>
    total += x[i];
  for (int i = 0; i < redrawn / SHARE; i++)
    x[i] = drand48();
  return total;
}
