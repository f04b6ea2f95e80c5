// One call of each of C11's generic names. The compiler checks that a routine of the right type was chosen.
#include <complex.h>
#include <shmem.h>

#pragma GCC diagnostic error "-Wincompatible-pointer-types"

#define EXPECT(condition) \
  if (!(condition)) return __LINE__

static int transfers(int self) {
  static short there[4];
  static uint64_t signal;
  const short here[4] = {1, 2, 3, 4};
  short got[4];
  const shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
  shmem_put(there, here, 4, self), shmem_put_nbi(ctx, there, here, 4, self), shmem_quiet();
  shmem_iput(there, here, 1, 1, 4, self), shmem_ibput(ctx, there, here, 2, 2, 2, 2, self);
  shmem_put_signal(there, here, 4, &signal, 1, SHMEM_SIGNAL_ADD, self);
  shmem_put_signal_nbi(ctx, there, here, 4, &signal, 1, SHMEM_SIGNAL_ADD, self), shmem_quiet();
  shmem_p(ctx, there, 7, self), shmem_quiet();
  shmem_get(got, there, 1, self), shmem_get_nbi(got + 1, there + 1, 1, self), shmem_quiet();
  shmem_iget(got + 2, there + 2, 1, 1, 1, self), shmem_ibget(got + 3, there + 3, 1, 1, 1, 1, self);
  EXPECT(got[0] == 7 && got[1] == 2 && got[2] == 3 && got[3] == 4 && shmem_g((const short*)there, self) == 7);
  shmem_signal_add(&signal, 1, self), shmem_signal_add(ctx, &signal, 1, self);
  EXPECT(shmem_signal_fetch(&signal) == 4);
  shmem_signal_set(&signal, 8, self);
  EXPECT(shmem_signal_fetch(&signal) == 8);
  shmem_signal_set(ctx, &signal, 9, self);
  EXPECT(shmem_signal_fetch(&signal) == 9);
  return 0;
}

static int atomics(int self) {
  static int32_t x;
  int32_t old;
  shmem_atomic_set(&x, 1, self), shmem_atomic_add(&x, 2, self), shmem_atomic_inc(SHMEM_CTX_DEFAULT, &x, self);
  shmem_atomic_or(&x, 3, self), shmem_atomic_and(&x, 6, self), shmem_atomic_xor(&x, 3, self);
  EXPECT(shmem_atomic_fetch(&x, self) == 5 && shmem_atomic_fetch_inc(&x, self) == 5);
  EXPECT(shmem_atomic_fetch_add(&x, 2, self) == 6 && shmem_atomic_fetch_or(&x, 3, self) == 8);
  EXPECT(shmem_atomic_fetch_and(&x, 9, self) == 11 && shmem_atomic_fetch_xor(&x, 1, self) == 9);
  EXPECT(shmem_atomic_swap(&x, 2, self) == 8 && shmem_atomic_compare_swap(&x, 2, 3, self) == 2);
  shmem_atomic_fetch_inc_nbi(&old, &x, self), shmem_atomic_fetch_add_nbi(&old, &x, 4, self);
  shmem_atomic_fetch_or_nbi(&old, &x, 3, self), shmem_atomic_fetch_and_nbi(&old, &x, 9, self);
  shmem_atomic_fetch_xor_nbi(&old, &x, 1, self), shmem_atomic_compare_swap_nbi(&old, &x, 8, 3, self);
  shmem_atomic_swap_nbi(&old, &x, 6, self), shmem_quiet();
  EXPECT(old == 3);
  shmem_atomic_fetch_nbi(&old, &x, self), shmem_quiet();
  EXPECT(old == 6);
  shmem_set(&x, 1, self), shmem_add(&x, 2, self), shmem_inc(&x, self);
  EXPECT(shmem_fadd(&x, 2, self) == 4 && shmem_finc(&x, self) == 6 && shmem_cswap(&x, 7, 1, self) == 7);
  EXPECT(shmem_swap(&x, 2, self) == 1 && shmem_fetch(&x, self) == 2);
  return 0;
}

static int waits(void) {
  static long x = 1;
  const long one = 1;
  const int eq = SHMEM_CMP_EQ;
  size_t index;
  (shmem_wait_until)(&x, eq, 1);  // the deprecated function
  shmem_wait_until(&x, eq, 1), shmem_wait_until_all(&x, 1, 0, eq, 1), shmem_wait_until_all_vector(&x, 1, 0, eq, &one);
  EXPECT(shmem_wait_until_any(&x, 1, 0, eq, 1) == 0 && shmem_wait_until_any_vector(&x, 1, 0, eq, &one) == 0);
  EXPECT(shmem_wait_until_some(&x, 1, &index, 0, eq, 1) && shmem_wait_until_some_vector(&x, 1, &index, 0, eq, &one));
  EXPECT(shmem_test(&x, eq, 1) && shmem_test_all(&x, 1, 0, eq, 1) && shmem_test_all_vector(&x, 1, 0, eq, &one));
  EXPECT(shmem_test_any(&x, 1, 0, eq, 1) == 0 && shmem_test_any_vector(&x, 1, 0, eq, &one) == 0);
  EXPECT(shmem_test_some(&x, 1, &index, 0, eq, 1) && shmem_test_some_vector(&x, 1, &index, 0, eq, &one));
  return 0;
}

static int collectives(int self, int pes) {
  static const unsigned char ones[4] = {1, 1, 1, 1};
  static unsigned char out[13][4];
  static const double complex i = I;
  static double complex power;
  static long sync[SHMEM_SYNC_SIZE];
  const shmem_team_t all = SHMEM_TEAM_WORLD;
  shmem_broadcast(all, out[0], ones, 1, 0), shmem_collect(all, out[1], ones, 1), shmem_fcollect(all, out[2], ones, 1);
  shmem_alltoall(all, out[3], ones, 1), shmem_alltoalls(all, out[4], ones, 1, 1, 1);
  shmem_min_reduce(all, out[5], ones, 1), shmem_max_reduce(all, out[6], ones, 1);
  shmem_and_reduce(all, out[7], ones, 1), shmem_or_reduce(all, out[8], ones, 1);
  for (int k = 0; k < 9; ++k) EXPECT(out[k][0] == 1);
  shmem_xor_reduce(all, out[9], ones, 1), shmem_sum_reduce(all, out[10], ones, 1);
  shmem_sum_inscan(all, out[11], ones, 1), shmem_sum_exscan(all, out[12], ones, 1);
  EXPECT(out[9][0] == pes % 2 && out[10][0] == pes && out[11][0] == self + 1 && out[12][0] == self);
  shmem_prod_reduce(all, &power, &i, 1);
  EXPECT(power == (pes % 2 ? I : 1) * (pes % 4 < 2 ? 1 : -1));
  shmem_sync(0, 0, pes, sync);
  EXPECT(shmem_sync(all) == 0);
  return 0;
}

/// Zero, or the line of the first wrong result.
int generic_names_choose_by_type(void) {
  int line = transfers(shmem_my_pe());
  if (line == 0) line = atomics(shmem_my_pe());
  if (line == 0) line = waits();
  return line != 0 ? line : collectives(shmem_my_pe(), shmem_n_pes());
}
