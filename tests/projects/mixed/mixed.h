#pragma once

#ifdef __cplusplus
extern "C" {
#endif

void smooth(int n, int steps, double *u, double *v);
void square(int n, double *to, const double *from);
void shift(int n, double *u);

#ifdef __cplusplus
}
#endif
