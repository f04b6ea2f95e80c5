/* A profiler of the usual kind, which the program links. */
#include <mpi.h>
#include <stdio.h>

static int fences;

int MPI_Win_fence(int assertion, MPI_Win window) {
  ++fences;
  return PMPI_Win_fence(assertion, window);
}

int MPI_Finalize(void) {
  printf("the profiler saw %d fences\n", fences);
  (void)fflush(stdout);
  return PMPI_Finalize();
}
