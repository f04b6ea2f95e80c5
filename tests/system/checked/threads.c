/* For two ranks: orderings between threads that the checker must follow. Each case is right, unless the argument
   "wrong" is given: those that have marked lines then have one race between them. */
#define _GNU_SOURCE
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

static int wrong, fetched;
static MPI_Win win;
static _Thread_local volatile int sink;

#define FETCH() (MPI_Get(&fetched, 1, MPI_INT, 1, 0, 1, MPI_INT, win), MPI_Win_flush_all(win))

/* These decide which thread runs what, and order nothing. */
static atomic_int stage;
static void advance(void) { atomic_fetch_add_explicit(&stage, 1, memory_order_relaxed); }
static void await_stage(int wanted) {
  while (atomic_load_explicit(&stage, memory_order_relaxed) < wanted) sched_yield();
}

/* C11 and POSIX threads */

static mtx_t mutex;
static cnd_t changed;
static int ready;

static int fetch_under_mutex(void* unused) {
  (void)unused;
  mtx_lock(&mutex);
  FETCH();
  ready = 1;
  cnd_signal(&changed);
  mtx_unlock(&mutex);
  if (wrong) FETCH(); /* standard_mutex */
  return -7;
}

static void standard_mutex(void) {
  thrd_t thread;
  int result;
  mtx_init(&mutex, mtx_plain);
  cnd_init(&changed);
  fetched = 0;
  mtx_lock(&mutex);
  thrd_create(&thread, fetch_under_mutex, NULL);
  while (!ready) cnd_wait(&changed, &mutex);
  sink = fetched; /* standard_mutex */
  mtx_unlock(&mutex);
  thrd_join(thread, &result);
  if (result != -7) abort();
}

static void fetch(void) { FETCH(); }

static int fetch_once(void* flag) {
  call_once(flag, fetch);
  sink = fetched;
  return 0;
}

static void once(void) {
  static once_flag flag = ONCE_FLAG_INIT;
  thrd_t thread;
  thrd_create(&thread, fetch_once, &flag);
  fetch_once(&flag);
  thrd_join(thread, NULL);
  FETCH();
}

static pthread_mutex_t posix_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posix_changed = PTHREAD_COND_INITIALIZER;

static void* fetch_and_signal(void* unused) {
  pthread_mutex_lock(&posix_mutex);
  FETCH();
  ready = 2;
  pthread_cond_signal(&posix_changed);
  pthread_mutex_unlock(&posix_mutex);
  sink = fetched;
  return unused;
}

static void posix_condition(void) {
  pthread_t thread;
  pthread_mutex_lock(&posix_mutex);
  pthread_create(&thread, NULL, fetch_and_signal, NULL);
  while (ready != 2) pthread_cond_wait(&posix_changed, &posix_mutex);
  pthread_mutex_unlock(&posix_mutex);
  sink = fetched;
  while (pthread_tryjoin_np(thread, NULL) != 0) sched_yield();
  FETCH();
}

/* OpenMP's tasks. The second thread runs them, in the region's closing barrier. */

static void grandchild(void) {
#pragma omp parallel num_threads(2)
#pragma omp master
  {
#pragma omp task
    {
#pragma omp task
      FETCH(), advance();
    }
    await_stage(1);
  }
  sink = fetched;
}

static void group_in_task(void) {
#pragma omp parallel num_threads(3)
#pragma omp master
  {
#pragma omp task
    {
#pragma omp taskgroup
      {
#pragma omp task
        FETCH(), advance();
        await_stage(1);
      }
      sink = fetched;
      advance();
    }
    await_stage(2);
  }
}

static void wait_for_dependence(void) {
#pragma omp parallel num_threads(2)
#pragma omp master
  {
#pragma omp task depend(out : fetched)
    FETCH(), advance(); /* wait_for_dependence */
    await_stage(1);
    if (wrong) sink = fetched; /* wait_for_dependence */
#pragma omp taskwait depend(in : fetched)
    sink = fetched;
  }
}

static void loop_of_tasks(int tasks) {
  _Alignas(64) int step = 2;
  long sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp master
  {
    FETCH();
#pragma omp taskloop grainsize(1) firstprivate(step) reduction(+ : sum)
    for (int i = 0; i < tasks; ++i) {
      sink = fetched;
      sum += (long)i * step;
    }
    FETCH();
  }
  if (sum != (long)tasks * (tasks - 1)) abort();
}

static void few_tasks(void) { loop_of_tasks(100); }
static void more_tasks_than_a_stack_holds(void) { loop_of_tasks(50000); }

int main(int argc, char** argv) {
  int provided, rank, *memory;
  wrong = argc > 1 && strcmp(argv[1], "wrong") == 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
  MPI_Win_lock_all(0, win);
  void (*const cases[])(void) = {standard_mutex,  once,
                                 posix_condition, grandchild,
                                 group_in_task,   wait_for_dependence,
                                 few_tasks,       more_tasks_than_a_stack_holds};
  for (size_t i = 0; i < sizeof cases / sizeof *cases && rank == 0; ++i) {
    stage = 0;
    cases[i]();
  }
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  return MPI_Finalize();
}
