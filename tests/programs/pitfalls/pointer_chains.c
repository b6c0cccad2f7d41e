// Arrays and sizes that lie behind several structs.
// lifts: advance
#include "../check.h"

struct field {
  int length;
  double *values;
};
struct state {
  struct field *old, *new;
};
struct model {
  struct state *state;
  double rate;
};

KERNEL void advance(struct model *model) {
  for (int i = 1; i < model->state->old->length; i++)
    model->state->new->values[i] = model->state->old->values[i] + model->rate * model->state->old->values[i - 1];
}

int main(void) {
  EACH(n, 0, 2, 3000) {
    struct field old = {n, doubles(n)}, new = {n, doubles(n)};
    advance(&(struct model){&(struct state){&old, &new}, 0.3});
    advance(&(struct model){&(struct state){&old, &old}, 0.3});
    SHOW(new.values, n);
    SHOW(old.values, n);
  }
}
