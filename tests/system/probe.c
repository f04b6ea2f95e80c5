/* An MPI program for the tests of the command line. Its first argument says what it does once MPI has started.
 *
 *   say WORD...   prints its rank, the words, and the variable PROBE
 *   exit CODE     rank 0 exits with the code, after MPI_Finalize
 *   duplicate     makes MPI_Comm_dup its first collective call
 *   churn         prints its process id, then makes, uses and frees windows until it is killed
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank;
static int ranks;

static void use_a_window(int allocated) {
  enum { SIZE = 1 << 18 };
  static char own[SIZE];
  static char ones[SIZE] = {1};
  char* base = own;
  MPI_Win window;
  if (allocated) {
    MPI_Win_allocate(SIZE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
  } else {
    MPI_Win_create(base, SIZE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  }
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, (rank + 1) % ranks, 0, window);
  MPI_Put(ones, SIZE, MPI_CHAR, (rank + 1) % ranks, 0, SIZE, MPI_CHAR, window);
  MPI_Win_unlock((rank + 1) % ranks, window);
  MPI_Win_fence(0, window);
  if (base[0] != 1) abort();
  MPI_Win_free(&window);
}

int main(int argc, char** argv) {
  const char* action = argc > 1 ? argv[1] : "";
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  static char buffer[BUFSIZ];
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer); /* MPICH turns buffering off, which would mix the ranks' lines. */
  if (strcmp(action, "say") == 0) {
    printf("%d of %d", rank, ranks);
    for (int i = 2; i < argc; ++i) printf(" [%s]", argv[i]);
    printf(" %s\n", getenv("PROBE") ? getenv("PROBE") : "-");
  } else if (strcmp(action, "duplicate") == 0) {
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Barrier(copy);
  } else if (strcmp(action, "churn") == 0) {
    printf("%d\n", (int)getpid());
    fflush(stdout);
    for (int allocated = 0;; allocated = !allocated) use_a_window(allocated);
  }
  use_a_window(1);
  if (chdir("/") != 0) abort();
  MPI_Finalize();
  return strcmp(action, "exit") == 0 && rank == 0 ? atoi(argv[2]) : 0;
}
