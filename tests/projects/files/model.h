typedef double (*law)(double);

double cube(double x);
double loss(double heat);
double noise(void);
void fill_table(double step);
double tabulated(int i);
law law_for(double heat);
int is_linear(law which);
