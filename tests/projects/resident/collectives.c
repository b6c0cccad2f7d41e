/* Two ranks pass small parts of a large field between its sweeps. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 200000, PART = 600, STEPS = 6 };

__attribute__((noinline)) void relax(int n, double *x, double shift) {
  for (int i = 0; i < n; i++)
    x[i] = x[i] / 3 + shift * i;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double *x = calloc(CELLS, sizeof *x);
  for (int step = 0; step < STEPS; step++) {
    relax(CELLS, x, rank + step);
    if (rank == 0) {
      MPI_Send(x + 10000, PART, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
      MPI_Recv(x + 20000, PART, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
      MPI_Recv(x + 30000, PART, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Ssend(x + 30300, PART, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Bcast(x + 40000, PART, MPI_DOUBLE, step % 2, MPI_COMM_WORLD);
    MPI_Allreduce(x + 50000, x + 60000, PART, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  for (int i = 100; rank == 0 && i < 70000; i += 10000)
    printf("%a %a\n", x[i], x[i + 400]);
  MPI_Finalize();
}
