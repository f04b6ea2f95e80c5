/* For two ranks. Each case is right, unless the argument "wrong" is given: it then has one race, between the two
   lines that are marked with its name. */
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { size = 64 };
static const int one = 1;
static int wrong, rank, *memory;
static MPI_Win win;
static _Thread_local volatile int sink;

static void barrier(void) { MPI_Barrier(MPI_COMM_WORLD); }
static void flush(void) { MPI_Win_flush_all(win); }
static void notify(int tag) { MPI_Send(NULL, 0, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD); }
#define PUT(at) MPI_Put(&one, 1, MPI_INT, 1, at, 1, MPI_INT, win)
#define GET(to) MPI_Get(to, 1, MPI_INT, 1, 0, 1, MPI_INT, win)

/* Inside a lock-all epoch */

static void unflushed(void) {
  if (rank == 0) PUT(3); /* unflushed */
  if (!wrong) flush();
  barrier();
  if (rank == 1) sink = memory[3]; /* unflushed */
}

static void two_calls(void) {
  int value;
  if (rank == 1) return;
  PUT(0); /* two_calls */
  (wrong ? MPI_Win_flush_local : MPI_Win_flush)(1, win);
  GET(&value); /* two_calls */
  flush();
}

static void request(void) {
  int first, second;
  MPI_Request requests[2];
  MPI_Rget(&first, 1, MPI_INT, 1, 0, 1, MPI_INT, win, &requests[0]); /* request */
  MPI_Rget(&second, 1, MPI_INT, 1, 0, 1, MPI_INT, win, &requests[1]);
  MPI_Wait(&requests[wrong], MPI_STATUS_IGNORE);
  sink = first; /* request */
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void columns(void) {
  MPI_Datatype column;
  MPI_Type_vector(8, 1, 8, MPI_INT, &column);
  MPI_Type_commit(&column);
  static const int values[8];
  if (rank == 0) MPI_Put(values, 8, MPI_INT, 1, 2, 1, column, win); /* columns */
  for (int row = 0; row < 8 && rank == 1; ++row) {
    memory[row * 8 + (wrong && row == 5 ? 2 : 3)] = row; /* columns */
  }
  MPI_Type_free(&column);
}

static void clearing(void) {
  if (rank == 0) PUT(4);                                     /* clearing */
  if (rank == 1) memset(memory, 0, 4 * sizeof(int) + wrong); /* clearing */
}

static void copying(void) {
  static int buffer[4], copy[4];
  GET(&buffer[3]); /* copying */
  if (!wrong) flush();
  memcpy(copy, buffer, sizeof copy); /* copying */
  sink = copy[3];
}

static void mixed_types(void) {
  MPI_Datatype type = wrong ? MPI_FLOAT : MPI_INT;
  if (rank == 0) MPI_Accumulate(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, win); /* mixed_types */
  if (rank == 1) MPI_Accumulate(&one, 1, type, 1, 0, 1, type, MPI_SUM, win);       /* mixed_types */
}

static void flag(void) {
  if (rank == 0) {
    PUT(1); /* flag */
    if (!wrong) flush();
    MPI_Accumulate(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_REPLACE, win);
    return;
  }
  for (int seen = 0; seen == 0; flush()) MPI_Fetch_and_op(NULL, &seen, MPI_INT, 1, 0, MPI_NO_OP, win);
  memory[0] = 0;
  sink = memory[1]; /* flag */
}

static void receives_out_of_turn(void) {
  if (rank == 0) {
    notify(0);
    PUT(0); /* receives_out_of_turn */
    flush();
    notify(0);
    return;
  }
  MPI_Request requests[2];
  MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Wait(&requests[!wrong], MPI_STATUS_IGNORE);
  sink = memory[0]; /* receives_out_of_turn */
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void persistent(void) {
  MPI_Request request;
  if (rank == 0) MPI_Send_init(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
  if (rank == 1) MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
  for (int round = 0; round < 3; ++round) {
    if (rank == 0) PUT(round); /* persistent */
    flush();
    MPI_Start(&request);
    for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (rank == 1) sink = memory[round + wrong]; /* persistent */
  }
  MPI_Request_free(&request);
}

static void broadcast(void) {
  int token = 0;
  if (rank == 0) PUT(0); /* broadcast */
  flush();
  MPI_Bcast(&token, 1, MPI_INT, wrong, MPI_COMM_WORLD);
  if (rank == 1) sink = memory[0]; /* broadcast */
}

static void late_put(void) {
  MPI_Comm reversed;
  MPI_Request request;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  if (wrong) MPI_Ibarrier(reversed, &request);
  if (rank == 0) PUT(0); /* late_put */
  flush();
  if (!wrong) MPI_Ibarrier(reversed, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (rank == 1) sink = memory[0]; /* late_put */
  MPI_Comm_free(&reversed);
}

static void message_buffer(void) {
  if (rank == 0) PUT(0); /* message_buffer */
  if (rank == 0) MPI_Send(&one, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(&memory[!wrong], 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* message_buffer */
}

/* Threads, inside a lock-all epoch */

static int fetched;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int ready;

static void* fetch_under_mutex(void* unused) {
  pthread_mutex_lock(&mutex);
  GET(&fetched); /* mutex_held */
  flush();
  pthread_mutex_unlock(&mutex);
  return unused;
}

static void mutex_held(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, fetch_under_mutex, NULL);
  if (!wrong) pthread_mutex_lock(&mutex);
  sink = fetched; /* mutex_held */
  if (!wrong) pthread_mutex_unlock(&mutex);
  pthread_join(thread, NULL);
  fetched = 0;
}

static void* fetch_and_publish(void* unused) {
  GET(&fetched); /* published */
  flush();
  if (wrong) atomic_store_explicit(&ready, 1, memory_order_relaxed);
  if (!wrong) atomic_store_explicit(&ready, 1, memory_order_release);
  return unused;
}

static void published(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, fetch_and_publish, NULL);
  while (!atomic_load(&ready)) continue;
  sink = fetched; /* published */
  pthread_join(thread, NULL);
}

static void sections(void) {
#pragma omp parallel num_threads(2)
  {
#pragma omp sections
    {
#pragma omp section
      GET(&fetched), flush(); /* sections */
#pragma omp section
      if (wrong) sink = fetched; /* sections */
    }
    sink = fetched;
  }
}

/* These have no wrong form. */

static void any_thread_may_flush(void) {
#pragma omp parallel num_threads(2)
  {
#pragma omp single
    GET(&fetched);
    flush();
    sink = fetched;
  }
}

static void openmp_constructs(void) {
  static int cells[8];
#pragma omp parallel num_threads(2)
  {
#pragma omp critical
    GET(&fetched), flush();
#pragma omp barrier
#pragma omp for ordered schedule(static, 1)
    for (int i = 0; i < 4; ++i) {
#pragma omp ordered
      GET(&fetched), flush();
    }
#pragma omp single
    {
#pragma omp task depend(out : fetched)
      GET(&fetched), flush();
#pragma omp task depend(in : fetched)
      sink = fetched;
#pragma omp taskwait
      fetched = 0;
#pragma omp taskloop
      for (int i = 0; i < 8; ++i) cells[i] = i + 1;
      MPI_Put(cells, 8, MPI_INT, 1, 8 + 8 * rank, 8, MPI_INT, win);
      flush();
      if (cells[7] != 8) abort();
    }
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 64; ++i) {
      int* block = malloc(1 << 20);
      GET(block), flush();
      sink = *block;
      free(block);
    }
  }
}

/* With epochs of their own */

static void locks(void) {
  MPI_Win_lock(wrong ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 1, 0, win);
  if (rank == 0) PUT(0);           /* locks */
  if (rank == 1) sink = memory[0]; /* locks */
  MPI_Win_unlock(1, win);
}

static void fences(void) {
  MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
  if (rank == 0) PUT(0); /* fences */
  if (!wrong) MPI_Win_fence(0, win);
  if (rank == 1) memory[0] = 2; /* fences */
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

static void exposure(void) {
  MPI_Group world, peer;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_excl(world, 1, &rank, &peer);
  if (rank == 0) {
    MPI_Win_start(peer, 0, win);
    PUT(0); /* exposure */
    MPI_Win_complete(win);
  } else {
    memory[0] = 2;
    MPI_Win_post(peer, 0, win);
    if (!wrong) MPI_Win_wait(win);
    sink = memory[0]; /* exposure */
    if (wrong) MPI_Win_wait(win);
  }
  MPI_Group_free(&peer);
  MPI_Group_free(&world);
}

static void shared_memory(void) {
  MPI_Win shared;
  int* mine;
  MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &shared);
  if (rank == 0) mine[1] = 1; /* shared_memory */
  if (!wrong) MPI_Win_fence(0, shared);
  if (rank == 1) sink = mine[0]; /* shared_memory */
  MPI_Win_free(&shared);
}

static void attached(void) {
  static int cell;
  MPI_Win dynamic;
  MPI_Aint address;
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &dynamic);
  MPI_Win_attach(dynamic, &cell, sizeof cell);
  MPI_Get_address(&cell, &address);
  MPI_Bcast(&address, 1, MPI_AINT, 1, MPI_COMM_WORLD);
  MPI_Win_lock_all(0, dynamic);
  if (rank == 0) MPI_Put(&one, 1, MPI_INT, 1, address, 1, MPI_INT, dynamic); /* attached */
  MPI_Win_unlock_all(dynamic);
  if (!wrong) barrier();
  sink = cell; /* attached */
  MPI_Win_free(&dynamic);
}

static void run(void (*body)(void), int locked) {
  MPI_Win_allocate(size * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
  memset(memory, 0, size * sizeof(int));
  if (locked) MPI_Win_lock_all(0, win);
  barrier();
  body();
  if (locked) MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  wrong = strcmp(mode, "wrong") == 0;

  void (*const locked[])(void) = {unflushed,
                                  two_calls,
                                  request,
                                  columns,
                                  clearing,
                                  copying,
                                  mixed_types,
                                  flag,
                                  receives_out_of_turn,
                                  persistent,
                                  broadcast,
                                  late_put,
                                  message_buffer,
                                  mutex_held,
                                  published,
                                  sections,
                                  any_thread_may_flush,
                                  openmp_constructs};
  void (*const unlocked[])(void) = {locks, fences, exposure, shared_memory, attached};
  for (size_t i = 0; i < sizeof locked / sizeof *locked; ++i) run(locked[i], 1);
  for (size_t i = 0; i < sizeof unlocked / sizeof *unlocked; ++i) run(unlocked[i], 0);
  return MPI_Finalize();
}
