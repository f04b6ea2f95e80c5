/* For two PEs, in the manner of mpi.c. */
#include <shmem.h>
#include <string.h>

static int wrong, pe, *heap;
static _Thread_local volatile int sink;

static void unquiet(void) {
  static int data;
  if (pe == 0) shmem_int_p(&data, 1, 1); /* unquiet */
  if (!wrong) shmem_quiet();
  shmem_sync_all();
  if (pe == 1) sink = data; /* unquiet */
}

static void fenced_flag(void) {
  static long flag;
  if (pe == 0) {
    shmem_int_p(heap, 1, 1); /* fenced_flag */
    if (!wrong) shmem_fence();
    shmem_long_p(&flag, 1, 1);
    return;
  }
  shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
  flag = 0;
  sink = *heap; /* fenced_flag */
}

static void signalled(void) {
  static uint64_t signal;
  static const int values[4] = {1, 2, 3, 4};
  if (pe == 0) shmem_int_put_signal(heap, values, 4, &signal, 1, SHMEM_SIGNAL_ADD, 1); /* signalled */
  while (pe == 1 && !wrong && shmem_signal_fetch(&signal) == 0) continue;
  if (pe == 1) sink = heap[3]; /* signalled */
}

static void buffer(void) {
  int value;
  shmem_int_get_nbi(&value, heap, 1, 1); /* buffer */
  (wrong ? shmem_fence : shmem_quiet)();
  sink = value; /* buffer */
  shmem_quiet();
}

static void context(void) {
  shmem_ctx_t ctx;
  if (pe == 1 || shmem_ctx_create(0, &ctx) != 0) return;
  shmem_ctx_int_p(ctx, heap, 1, 1); /* context */
  shmem_ctx_quiet(wrong ? SHMEM_CTX_DEFAULT : ctx);
  sink = shmem_int_g(heap, 1); /* context */
  shmem_ctx_destroy(ctx);
}

static void locked(void) {
  static long lock;
  if (!wrong) shmem_set_lock(&lock);
  if (pe == 0) shmem_int_p(heap, 1, 1); /* locked */
  if (pe == 1) *heap = 2;               /* locked */
  if (!wrong) shmem_clear_lock(&lock);
}

static void strided(void) {
  static const int values[4];
  if (pe == 0) shmem_int_iput(heap, values, 2, 1, 4, 1); /* strided */
  if (pe == 1) heap[5 - wrong] = 1;                      /* strided */
}

static void mixed_types(void) {
  if (pe == 0) shmem_int_atomic_set(heap, 1, 1); /* mixed_types */
  if (pe == 1 && !wrong) shmem_int_atomic_add(heap, 1, 1);
  if (pe == 1 && wrong) shmem_float_atomic_set((float*)heap, 1, 1); /* mixed_types */
}

static void reduction(void) {
  shmem_int_sum_reduce(SHMEM_TEAM_WORLD, heap, heap + 1, 1); /* reduction */
  if (!wrong) shmem_sync_all();
  if (pe == 0) shmem_int_p(heap, 1, 1); /* reduction */
}

int main(int argc, char** argv) {
  wrong = argc > 1 && strcmp(argv[1], "wrong") == 0;
  shmem_init();
  pe = shmem_my_pe();
  void (*const cases[])(void) = {unquiet, fenced_flag, signalled,   buffer,   context,
                                 locked,  strided,     mixed_types, reduction};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    heap = shmem_calloc(8, sizeof(int));
    cases[i]();
    shmem_free(heap);
  }
  shmem_finalize();
  return 0;
}
