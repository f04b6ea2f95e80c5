// Short OpenSHMEM programs, chosen by name: ways to start and end, and mistakes.
#include <mpi.h>
#include <mpp/shmem.h>
#include <pshmem.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), _exit(99)))
#define SCENE(name) if (strcmp(scene, name) == 0)

static long variable;
static const long constant = 1;
static long sync_words[SHMEM_SYNC_SIZE];
static int fences;

// A profiler's wrapper.
void shmem_fence(void) {
  ++fences;
  pshmem_fence();
}

static void use_shmem(void) {
  const int next = (shmem_my_pe() + 1) % shmem_n_pes();
  long* flag = shmem_calloc(1, sizeof *flag);
  const long before = variable;
  shmem_barrier_all();
  for (int i = 0; i < 100; ++i) shmem_atomic_inc(&variable, next);
  shmem_fence();
  shmem_atomic_set(flag, 1, next);
  shmem_wait_until(flag, SHMEM_CMP_EQ, 1);
  REQUIRE(variable == before + 100 && fences > 0);
  shmem_free(flag);
}

static void use_mpi(void) {
  int size = 0, sum = 1;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  REQUIRE(sum == size);
}

// s and S start and end OpenSHMEM, and m and M do so for MPI. After each step, whatever is running must work.
static void live(const char* steps) {
  int depth = 0, started = 0, ended = 0, flag;
  for (; *steps != '\0'; ++steps) {
    if (*steps == 's') shmem_init(), ++depth;
    if (*steps == 'S') shmem_finalize(), --depth;
    if (*steps == 'm') MPI_Init(NULL, NULL), started = 1;
    if (*steps == 'M') MPI_Finalize(), ended = 1;
    REQUIRE((shmem_query_initialized(&flag), flag == (depth > 0)));
    REQUIRE((MPI_Initialized(&flag), flag == started));
    REQUIRE((MPI_Finalized(&flag), flag == ended));
    if (depth > 0) use_shmem();
    if (started && !ended) use_mpi();
  }
}

static long ticks;
static int stop;

static void* count_ticks(void* total) {
  for (; !__atomic_load_n(&stop, __ATOMIC_RELAXED); ++*(long*)total) __atomic_fetch_add(&ticks, 1, __ATOMIC_RELAXED);
  return NULL;
}

// On variables that stayed private, where a neighbour's atomic is a read and a write.
static void contend(void) {
  enum { turns = 1000 };
  static long lock, counter;
  for (int i = 0; i < turns; ++i) {
    shmem_set_lock(&lock);
    shmem_p(&counter, shmem_g(&counter, 0) + 1, 0);
    shmem_clear_lock(&lock);
  }
  shmem_barrier_all();
  REQUIRE(lock == 0 && shmem_g(&counter, 0) == (long)turns * shmem_n_pes());
}

// No write of a thread that runs through shmem_init may be lost.
static void start_beside_thread(void) {
  pthread_t thread;
  long total = 0;
  pthread_create(&thread, NULL, count_ticks, &total);
  shmem_init();
  __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
  pthread_join(thread, NULL);
  REQUIRE(ticks == total);
  use_shmem();
  REQUIRE(shmem_g(&variable, 0) == 100);
  contend();
  shmem_finalize();
}

static void clean_up(void) {
  shmem_barrier_all();
  printf("cleaned up\n");
  shmem_finalize();
}

static long* block;
static void free_and_clean_up(void) { shmem_free(block), clean_up(); }
static void reduce_late(void) { shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &variable, &variable, 1); }
static void exit_again(void) { shmem_global_exit(9); }

static void make_mistake(const char* scene, long* heap) {
  long local[2] = {0, 0};
  shmem_ctx_t ctx;
  shmem_team_t team;
  SCENE("stack") shmem_long_put(local, &variable, 1, 0);
  SCENE("constant") shmem_long_p((long*)&constant, 2, 0);
  SCENE("overrun") shmem_getmem(local, heap, (size_t)1 << 40, 0);
  SCENE("overflow") shmem_long_put(heap, local, ((size_t)1 << 61) + 1, 0);
  SCENE("null") shmem_long_get(NULL, heap, 1, 0);
  SCENE("pe") shmem_long_atomic_inc(heap, shmem_n_pes());
  SCENE("stride") shmem_long_ibput(heap, local, 1, 2, 2, 2, 0);
  SCENE("misaligned") shmem_int_atomic_add((int*)((char*)heap + 1), 1, 0);
  SCENE("signal") shmem_long_put_signal(heap, local, 1, (uint64_t*)local, 1, SHMEM_SIGNAL_SET, 0);
  SCENE("comparison") shmem_long_wait_until(heap, 17, 0);
  SCENE("unlocked") shmem_clear_lock(heap);
  SCENE("free") shmem_free(heap + 1);
  SCENE("root") shmem_long_broadcast(SHMEM_TEAM_WORLD, heap, heap, 1, -1);
  SCENE("set") shmem_barrier(0, 0, shmem_n_pes() + 1, sync_words);
  SCENE("context") {
    shmem_team_split_strided(SHMEM_TEAM_SHARED, 0, 1, 1, NULL, 0, &team);
    shmem_team_create_ctx(team, 0, &ctx);
    shmem_team_destroy(team);
    shmem_ctx_long_p(ctx, heap, 1, 0);
  }
}

int main(int argc, char** argv) {
  const char* scene = argc > 1 ? argv[1] : "";
  SCENE("live") return live(argv[2]), 0;
  SCENE("thread") return start_beside_thread(), 0;
  SCENE("early") shmem_long_p(&variable, 1, 0);
  SCENE("old") return start_pes(0), use_shmem(), 0;
  SCENE("handler") return atexit(clean_up), shmem_init(), 0;
  SCENE("fail-in-handlers") atexit(reduce_late), atexit(free_and_clean_up);
  SCENE("global-exit") atexit(clean_up), atexit(reduce_late), atexit(exit_again);

  shmem_init();
  const int me = shmem_my_pe();
  long* heap = shmem_calloc(8, sizeof *heap);
  SCENE("global-exit") {
    FILE* file = fopen(me == 0 ? "0.txt" : "1.txt", "w");
    fputs("buffered", file);
    shmem_barrier_all();
    atexit(shmem_finalize);  // which must not wait for the others
    if (me == 1) shmem_global_exit(atoi(argv[2]));
    for (;;) pause();
  }
  SCENE("fail") if (me == 1) exit(3);
  SCENE("fail-in-handlers") {
    block = heap;
    if (me == 1) exit(3);
    if (strcmp(argv[2], "exit") == 0) exit(0);
    for (;;) pause();
  }
  SCENE("child") {
    int status = -1;
    if (fork() == 0) exit(0);
    REQUIRE(wait(&status) > 0 && status == 0);
  }
  SCENE("sizes") shmem_malloc(8 + me);
  if (me == shmem_n_pes() - 1) make_mistake(scene, heap);
  shmem_finalize();
  return 0;
}
