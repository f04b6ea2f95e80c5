/* Programs that do not end well. */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char** argv) {
  int rank, *memory;
  MPI_Win win;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Win_allocate(16, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
  if (strcmp(argv[1], "no-epoch") == 0 && rank == 0) MPI_Put(&rank, 1, MPI_INT, 1, 0, 1, MPI_INT, win); /* no-epoch */
  if (strcmp(argv[1], "crash") == 0) {
    MPI_Win_lock_all(0, win);
    MPI_Put(&rank, 1, MPI_INT, 1, 2, 1, MPI_INT, win); /* crash */
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) raise(SIGKILL);
    MPI_Win_unlock_all(win);
  }
  MPI_Win_free(&win);
  if (strcmp(argv[1], "quit") == 0 && rank == 1) MPI_Abort(MPI_COMM_WORLD, 0);
  if (strcmp(argv[1], "lose-trace") == 0 && rank == 1) {
    MPI_Abort(MPI_COMM_WORLD, system("rm \"$FARSIDE_CHECK_TRACE\"/1.*.open"));
  }
  MPI_Finalize();
  return 3;
}
