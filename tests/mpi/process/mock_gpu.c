/* Makes the host look GPU-aware, and gives the last of two ranks a GPU. */
#include <fcntl.h>
#include <mpi.h>
#include <string.h>
#include <unistd.h>

int MPIX_Query_cuda_support(void) { return 1; }

int access(const char* name, int type) {
  int started = 0;
  int rank = 0;
  if (strcmp(name, "/dev/nvidiactl") != 0) return faccessat(AT_FDCWD, name, type, 0);
  MPI_Initialized(&started);
  if (started) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank == 1 ? 0 : -1;
}
