/* The plate of heat.c in strips, one for each MPI rank, which exchange their edge rows at every step. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 1200, ROWS = 600, STEPS = 20 };

static void sweep(double (*next)[WIDTH], double (*now)[WIDTH]) {
  for (int y = 1; y <= ROWS; y++)
    for (int x = 1; x < WIDTH - 1; x++)
      next[y][x] = 0.25 * (now[y - 1][x] + now[y + 1][x] + now[y][x - 1] + now[y][x + 1]);
}

static void exchange(double *send, int to, double *receive, int from) {
  MPI_Sendrecv(send, WIDTH, MPI_DOUBLE, to, 0, receive, WIDTH, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;

  double(*now)[WIDTH] = calloc(ROWS + 2, sizeof *now), (*next)[WIDTH] = calloc(ROWS + 2, sizeof *next);
  if (!now || !next)
    MPI_Abort(MPI_COMM_WORLD, 1);
  now[1][WIDTH / 2] = 1e6 * (rank + 1);
  for (int step = 0; step < STEPS; step++) {
    exchange(now[1], above, now[ROWS + 1], below);
    exchange(now[ROWS], below, now[0], above);
    sweep(next, now);
    double(*old)[WIDTH] = now;
    now = next;
    next = old;
  }

  double own = 0, total;
  for (int y = 1; y <= ROWS; y++)
    for (int x = 0; x < WIDTH; x++)
      own += now[y][x] * y;
  MPI_Reduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0)
    printf("moment of heat %.17g\n", total);
  free(now);
  free(next);
  MPI_Finalize();
}
