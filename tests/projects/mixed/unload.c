/* Loads a library, uses it and unloads it, three times over. */
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
  static double u[50000] = {[777] = 1}, v[50000];
  for (int round = 0; round < 3; round++) {
    void *library = dlopen("./libsmooth.so", RTLD_NOW);
    void (*smooth)(int, int, double *, double *) = dlsym(library, "smooth");
    smooth(50000, 3, u, v);
    dlclose(library);
    printf("%a\n", u[779]);
  }
}
