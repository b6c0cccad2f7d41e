// Ranks exchange the edge rows of their strips with non-blocking calls, and sweep the other rows meanwhile.
#define OMPI_SKIP_MPICXX
#include <cstdio>
#include <cstring>
#include <mpi.h>
#include <vector>

constexpr int ROWS = 200, WIDTH = 1500, STEPS = 12;

__attribute__((noinline)) void sweep(int first, int end, const double *old, double *next) {
  for (int y = first; y < end; y++)
    for (int x = 1; x < WIDTH - 1; x++) {
      int cell = y * WIDTH + x;
      next[cell] = (old[cell - 1] + old[cell + 1] + old[cell - WIDTH] + old[cell + WIDTH]) / 4 + y;
    }
}

// Its writes can only be bounded, and the bound reaches past the array's end.
__attribute__((noinline)) void mark(int n, const double *field, double *marks) {
  for (int cell = 0; cell < n; cell++)
    if (field[cell] < 0)
      marks[cell] = field[cell];
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::vector<double> old((ROWS + 2) * WIDTH, rank + 1), next(old), marks(100);
  bool has_marks = argc > 1 && !std::strcmp(argv[1], "marks");
  double middle = 0, total = 0;
  for (int step = 0; step < STEPS; step++) {
    MPI_Request requests[5] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    if (rank > 0) {
      MPI_Irecv(&old[0], WIDTH, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD, &requests[0]);
      MPI_Isend(&old[WIDTH], WIDTH, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD, &requests[1]);
    }
    int below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    MPI_Irecv(&old[(ROWS + 1) * WIDTH], WIDTH, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(&old[ROWS * WIDTH], WIDTH, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Iallreduce(&middle, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &requests[4]);
    sweep(2, ROWS, old.data(), next.data());
    if (has_marks)
      mark(ROWS * WIDTH, next.data(), marks.data());
    double probe = next[ROWS / 2 * WIDTH + step];
    int position = 0, is_done = 0;
    if (step % 3 == 0)
      MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
    else if (step % 3 == 1)
      while (position != MPI_UNDEFINED)
        MPI_Waitany(5, requests, &position, MPI_STATUS_IGNORE);
    else {
      MPI_Test(&requests[2], &is_done, MPI_STATUS_IGNORE);
      for (MPI_Request &request : requests)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    sweep(1, 2, old.data(), next.data());
    sweep(ROWS, ROWS + 1, old.data(), next.data());
    middle = probe + total + next[WIDTH + 9] + next[ROWS * WIDTH + 9];
    old.swap(next);
  }
  for (int y = 0; rank == 0 && y < ROWS + 2; y += 3)
    std::printf("%a %a\n", old[y * WIDTH + y], total);
  MPI_Finalize();
}
