/* Five-point Jacobi sweeps over a grid that lies in a window, for measuring what the checker costs.
 *
 *   stencil [SIDE [STEPS]]
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void sweep(const double* now, double* next, long side) {
  for (long i = 1; i <= side; ++i) {
    for (long at = i * side + 1; at < (i + 1) * side - 1; ++at) {
      next[at] = 0.25 * (now[at - 1] + now[at + 1] + now[at - side] + now[at + side]);
    }
  }
}

int main(int argc, char** argv) {
  const int side = argc > 1 ? atoi(argv[1]) : 2048;
  const int steps = argc > 2 ? atoi(argv[2]) : 50;
  const long cells = (side + 2L) * side;
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  double* grids = NULL;
  MPI_Win window;
  MPI_Win_allocate(2 * cells * (long)sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &grids, &window);
  for (long i = 0; i < 2 * cells; ++i) grids[i] = 1 + rank;

  for (int step = 0; step < steps; ++step) {
    const long now = step % 2 * cells;
    const long ghost_row = now + cells - side;
    MPI_Win_fence(0, window);
    MPI_Put(&grids[now + side], side, MPI_DOUBLE, (rank + ranks - 1) % ranks, ghost_row, side, MPI_DOUBLE, window);
    MPI_Put(&grids[ghost_row - side], side, MPI_DOUBLE, (rank + 1) % ranks, now, side, MPI_DOUBLE, window);
    MPI_Win_fence(0, window);
    sweep(&grids[now], &grids[cells - now], side);
  }
  if (rank == 0) printf("%.6f\n", grids[steps % 2 * cells + side + side / 2]);
  MPI_Win_free(&window);
  return MPI_Finalize();
}
