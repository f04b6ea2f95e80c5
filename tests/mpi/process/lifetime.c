/* Uses a window at the edges of MPI's lifetime, and of the process's. The argument says where. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void use_a_window(MPI_Comm comm) {
  int rank = 0;
  int size = 0;
  int* cell = NULL;
  MPI_Win window;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  MPI_Win_allocate(16, sizeof *cell, MPI_INFO_NULL, comm, &cell, &window);
  MPI_Win_fence(0, window);
  MPI_Put(&rank, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  if (*cell != (rank + size - 1) % size) abort();
  MPI_Win_free(&window);
}

static int on_delete(MPI_Comm comm, int key, void* value, void* state) {
  (void)comm, (void)key, (void)value, (void)state;
  use_a_window(MPI_COMM_WORLD);
  return MPI_SUCCESS;
}

static void on_exit_of_process(void) {
  use_a_window(MPI_COMM_WORLD);
  MPI_Finalize();
}

/* One put in an attribute's callback, during MPI_Finalize, and one before it, in an exit handler. */
static void late(void) {
  int key = 0;
  if (atexit(on_exit_of_process) != 0) abort();
  MPI_Init(NULL, NULL);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static void unfreed(void) {
  volatile int* memory = NULL;
  volatile int* cell = NULL;
  MPI_Win window;
  MPI_Init(NULL, NULL);
  MPI_Alloc_mem(sizeof *memory, MPI_INFO_NULL, (void*)&memory);
  MPI_Win_allocate(16, 1, MPI_INFO_NULL, MPI_COMM_WORLD, (void*)&cell, &window);
  *memory = *cell = 5;
  MPI_Finalize();
  if (*memory + *cell != 10) abort();
}

static void session(void) {
#if MPI_VERSION >= 4
  MPI_Session own;
  MPI_Group group;
  MPI_Comm comm;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &own);
  MPI_Group_from_session_pset(own, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  use_a_window(comm);
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  MPI_Session_finalize(&own);
#else
  abort();
#endif
}

/* Each job has a window of its own, which is Farside's, and both share one, which is the host's. */
static void spawn(char* program) {
  char* arguments[] = {"spawn", NULL};
  MPI_Comm other;
  MPI_Comm both;
  int sum = 1;
  MPI_Init(NULL, NULL);
  MPI_Comm_get_parent(&other);
  const int spawned = other != MPI_COMM_NULL;
  if (!spawned) MPI_Comm_spawn(program, arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
  MPI_Intercomm_merge(other, spawned, &both);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, both);
  if (sum != 2) abort();
  use_a_window(MPI_COMM_WORLD);
  use_a_window(both);
  MPI_Comm_free(&both);
  MPI_Comm_disconnect(&other);
  MPI_Finalize();
}

int main(int argc, char** argv) {
  const char* where = argc > 1 ? argv[1] : "";
  if (strcmp(where, "late") == 0) {
    late();
  } else if (strcmp(where, "unfreed") == 0) {
    unfreed();
  } else if (strcmp(where, "session") == 0) {
    session();
  } else if (strcmp(where, "spawn") == 0) {
    spawn(argv[0]);
  } else {
    MPI_Init(&argc, &argv);
    use_a_window(MPI_COMM_WORLD);
    MPI_Finalize();
  }
  return 0;
}
