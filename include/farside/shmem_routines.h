/* Every OpenSHMEM routine, once. The declarations, their pshmem twins, the C++ overloads, the library's entry points
 * and its tests all come from this table, as rows of the form
 *
 *   X(result, symbol, operation, element type, (parameters), (arguments))
 *
 * Routines that differ only by type or context have the same operation. The arguments are the operation's, which
 * takes a context last. Whoever uses the last two kinds of column defines FARSIDE_BITS and FARSIDE_ACTIVE_SET.
 *
 * To read the plain declarations: echo '#include <shmem.h>' | farside cc -E -P -xc - | tr ';' '\n' */
#ifndef FARSIDE_SHMEM_ROUTINES_H
#define FARSIDE_SHMEM_ROUTINES_H

#include "shmem_types.h"

/* clang-format off */
#define FARSIDE_LIST(...) __VA_ARGS__

/* A routine on the default context, and its twin on a given one. */
#define FARSIDE_CTX(X, R, name, op, T, parameters, arguments) \
  X(R, shmem##name, op, T, parameters, (FARSIDE_LIST arguments, SHMEM_CTX_DEFAULT)) \
  X(R, shmem_ctx##name, op, T, (shmem_ctx_t ctx, FARSIDE_LIST parameters), (FARSIDE_LIST arguments, ctx))

/* ---- Put and get. P is what the pointers point to, and T the element. ---- */

#define FARSIDE_COPY(X, name, op, P, T) \
  FARSIDE_CTX(X, void, name, op, T, (P *dest, const P *source, size_t nelems, int pe), (dest, source, nelems, pe))
#define FARSIDE_COPY_SIGNAL(X, name, op, P, T) \
  FARSIDE_CTX(X, void, name, op, T, \
              (P *dest, const P *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe), \
              (dest, source, nelems, sig_addr, signal, sig_op, pe))
#define FARSIDE_COPY_STRIDED(X, name, op, P, T) \
  FARSIDE_CTX(X, void, name, op, T, (P *dest, const P *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
              (dest, source, dst, sst, nelems, pe))
#define FARSIDE_COPY_BLOCKS(X, name, op, P, T) \
  FARSIDE_CTX(X, void, name, op, T, \
              (P *dest, const P *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe), \
              (dest, source, dst, sst, bsize, nblocks, pe))

/* N is a type's name, as in shmem_long_put, and S a size, as in shmem_put32. One of them is empty. */
#define FARSIDE_CONTIGUOUS_ROWS(X, P, T, N, S) \
  FARSIDE_COPY(X, N##_put##S, _put, P, T) \
  FARSIDE_COPY(X, N##_get##S, _get, P, T) \
  FARSIDE_COPY(X, N##_put##S##_nbi, _put_nbi, P, T) \
  FARSIDE_COPY(X, N##_get##S##_nbi, _get_nbi, P, T) \
  FARSIDE_COPY_SIGNAL(X, N##_put##S##_signal, _put_signal, P, T) \
  FARSIDE_COPY_SIGNAL(X, N##_put##S##_signal_nbi, _put_signal_nbi, P, T)
#define FARSIDE_STRIDED_ROWS(X, P, T, N, S) \
  FARSIDE_COPY_STRIDED(X, N##_iput##S, _iput, P, T) \
  FARSIDE_COPY_STRIDED(X, N##_iget##S, _iget, P, T) \
  FARSIDE_COPY_BLOCKS(X, N##_ibput##S, _ibput, P, T) \
  FARSIDE_COPY_BLOCKS(X, N##_ibget##S, _ibget, P, T)
#define FARSIDE_SIZED_ROWS(X, S) \
  FARSIDE_CONTIGUOUS_ROWS(X, void, FARSIDE_BITS(S), , S) FARSIDE_STRIDED_ROWS(X, void, FARSIDE_BITS(S), , S)
#define FARSIDE_RMA_ROWS(X, T, N) \
  FARSIDE_CTX(X, void, N##_p, _p, T, (T *dest, T value, int pe), (dest, value, pe)) \
  FARSIDE_CTX(X, T, N##_g, _g, T, (const T *source, int pe), (source, pe)) \
  FARSIDE_CONTIGUOUS_ROWS(X, T, T, N, ) FARSIDE_STRIDED_ROWS(X, T, T, N, )

/* ---- Atomics ---- */

#define FARSIDE_AMO(X, T, N, op, R) FARSIDE_CTX(X, R, N##op, op, T, (T *dest, T value, int pe), (dest, value, pe))
#define FARSIDE_FETCHING_AMO(X, T, N, op) \
  FARSIDE_AMO(X, T, N, op, T) \
  FARSIDE_CTX(X, void, N##op##_nbi, op##_nbi, T, (T *fetch, T *dest, T value, int pe), (fetch, dest, value, pe))

#define FARSIDE_AMO_ROWS(X, T, N) \
  FARSIDE_AMO(X, T, N, _atomic_add, void) FARSIDE_FETCHING_AMO(X, T, N, _atomic_fetch_add) \
  FARSIDE_CTX(X, void, N##_atomic_inc, _atomic_inc, T, (T *dest, int pe), (dest, pe)) \
  FARSIDE_CTX(X, T, N##_atomic_fetch_inc, _atomic_fetch_inc, T, (T *dest, int pe), (dest, pe)) \
  FARSIDE_CTX(X, void, N##_atomic_fetch_inc_nbi, _atomic_fetch_inc_nbi, T, (T *fetch, T *dest, int pe), \
              (fetch, dest, pe)) \
  FARSIDE_CTX(X, T, N##_atomic_compare_swap, _atomic_compare_swap, T, (T *dest, T cond, T value, int pe), \
              (dest, cond, value, pe)) \
  FARSIDE_CTX(X, void, N##_atomic_compare_swap_nbi, _atomic_compare_swap_nbi, T, \
              (T *fetch, T *dest, T cond, T value, int pe), (fetch, dest, cond, value, pe))
#define FARSIDE_EXTENDED_AMO_ROWS(X, T, N) \
  FARSIDE_AMO(X, T, N, _atomic_set, void) FARSIDE_FETCHING_AMO(X, T, N, _atomic_swap) \
  FARSIDE_CTX(X, T, N##_atomic_fetch, _atomic_fetch, T, (const T *source, int pe), (source, pe)) \
  FARSIDE_CTX(X, void, N##_atomic_fetch_nbi, _atomic_fetch_nbi, T, (T *fetch, const T *source, int pe), \
              (fetch, source, pe))
#define FARSIDE_BITWISE_AMO_ROWS(X, T, N) \
  FARSIDE_AMO(X, T, N, _atomic_and, void) FARSIDE_FETCHING_AMO(X, T, N, _atomic_fetch_and) \
  FARSIDE_AMO(X, T, N, _atomic_or, void) FARSIDE_FETCHING_AMO(X, T, N, _atomic_fetch_or) \
  FARSIDE_AMO(X, T, N, _atomic_xor, void) FARSIDE_FETCHING_AMO(X, T, N, _atomic_fetch_xor)

#define FARSIDE_OLD_AMO_ROWS(X, T, N) \
  X(void, shmem##N##_add, _atomic_add, T, (T *dest, T value, int pe), (dest, value, pe, SHMEM_CTX_DEFAULT)) \
  X(T, shmem##N##_fadd, _atomic_fetch_add, T, (T *dest, T value, int pe), (dest, value, pe, SHMEM_CTX_DEFAULT)) \
  X(void, shmem##N##_inc, _atomic_inc, T, (T *dest, int pe), (dest, pe, SHMEM_CTX_DEFAULT)) \
  X(T, shmem##N##_finc, _atomic_fetch_inc, T, (T *dest, int pe), (dest, pe, SHMEM_CTX_DEFAULT)) \
  X(T, shmem##N##_cswap, _atomic_compare_swap, T, (T *dest, T cond, T value, int pe), \
    (dest, cond, value, pe, SHMEM_CTX_DEFAULT))
#define FARSIDE_OLD_EXTENDED_AMO_ROWS(X, T, N) \
  X(void, shmem##N##_set, _atomic_set, T, (T *dest, T value, int pe), (dest, value, pe, SHMEM_CTX_DEFAULT)) \
  X(T, shmem##N##_swap, _atomic_swap, T, (T *dest, T value, int pe), (dest, value, pe, SHMEM_CTX_DEFAULT)) \
  X(T, shmem##N##_fetch, _atomic_fetch, T, (const T *source, int pe), (source, pe, SHMEM_CTX_DEFAULT))

/* ---- Wait and test ---- */

#define FARSIDE_WAIT_ROWS(X, T, N) \
  X(void, shmem##N##_wait_until, _wait_until, T, (T *ivar, int cmp, T cmp_value), (ivar, cmp, cmp_value)) \
  X(int, shmem##N##_test, _test, T, (T *ivar, int cmp, T cmp_value), (ivar, cmp, cmp_value))
#define FARSIDE_OLD_WAIT_ROWS(X, T, N) X(void, shmem##N##_wait, _wait, T, (T *ivar, T cmp_value), (ivar, cmp_value))

/* V is empty, or _vector; C is the type of what the variables are compared with. */
#define FARSIDE_WAIT_SET(X, T, N, op, R, V, C) \
  X(R, shmem##N##op##_all##V, op##_all##V, T, (T *ivars, size_t nelems, const int *status, int cmp, C cmp_value), \
    (ivars, nelems, status, cmp, cmp_value)) \
  X(size_t, shmem##N##op##_any##V, op##_any##V, T, (T *ivars, size_t nelems, const int *status, int cmp, C cmp_value), \
    (ivars, nelems, status, cmp, cmp_value)) \
  X(size_t, shmem##N##op##_some##V, op##_some##V, T, \
    (T *ivars, size_t nelems, size_t *indices, const int *status, int cmp, C cmp_value), \
    (ivars, nelems, indices, status, cmp, cmp_value))
#define FARSIDE_WAIT_SET_ROWS(X, T, N) \
  FARSIDE_WAIT_SET(X, T, N, _wait_until, void, , T) FARSIDE_WAIT_SET(X, T, N, _wait_until, void, _vector, const T *) \
  FARSIDE_WAIT_SET(X, T, N, _test, int, , T) FARSIDE_WAIT_SET(X, T, N, _test, int, _vector, const T *)

/* ---- Collectives ---- */

#define FARSIDE_TEAM(X, name, op, P, T) \
  X(int, shmem##name, op, T, (shmem_team_t team, P *dest, const P *source, size_t nelems), (team, dest, source, nelems))
#define FARSIDE_EXCHANGES(X, P, T, N, S) \
  FARSIDE_TEAM(X, N##_collect##S, _collect, P, T) \
  FARSIDE_TEAM(X, N##_fcollect##S, _fcollect, P, T) \
  FARSIDE_TEAM(X, N##_alltoall##S, _alltoall, P, T) \
  X(int, shmem##N##_alltoalls##S, _alltoalls, T, \
    (shmem_team_t team, P *dest, const P *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems), \
    (team, dest, source, dst, sst, nelems)) \
  X(int, shmem##N##_broadcast##S, _broadcast, T, \
    (shmem_team_t team, P *dest, const P *source, size_t nelems, int PE_root), (team, dest, source, nelems, PE_root))
#define FARSIDE_EXCHANGE_ROWS(X, T, N) FARSIDE_EXCHANGES(X, T, T, N, )

#define FARSIDE_REDUCE(X, T, N, op) FARSIDE_TEAM(X, N##op, op, T, T)
#define FARSIDE_BITWISE_ROWS(X, T, N) \
  FARSIDE_REDUCE(X, T, N, _and_reduce) FARSIDE_REDUCE(X, T, N, _or_reduce) FARSIDE_REDUCE(X, T, N, _xor_reduce)
#define FARSIDE_ORDERED_ROWS(X, T, N) FARSIDE_REDUCE(X, T, N, _min_reduce) FARSIDE_REDUCE(X, T, N, _max_reduce)
#define FARSIDE_ARITHMETIC_ROWS(X, T, N) \
  FARSIDE_REDUCE(X, T, N, _sum_reduce) FARSIDE_REDUCE(X, T, N, _prod_reduce) \
  FARSIDE_REDUCE(X, T, N, _sum_inscan) FARSIDE_REDUCE(X, T, N, _sum_exscan)

#define FARSIDE_ON_SET(X, name, op, S, parameters, arguments) \
  X(void, shmem##name, op, FARSIDE_BITS(S), \
    (void *dest, const void *source, FARSIDE_LIST parameters, int PE_start, int logPE_stride, int PE_size, long *pSync), \
    (FARSIDE_ACTIVE_SET, dest, source, FARSIDE_LIST arguments))
#define FARSIDE_OLD_EXCHANGE_ROWS(X, S) \
  FARSIDE_ON_SET(X, _collect##S, _collect, S, (size_t nelems), (nelems)) \
  FARSIDE_ON_SET(X, _fcollect##S, _fcollect, S, (size_t nelems), (nelems)) \
  FARSIDE_ON_SET(X, _alltoall##S, _alltoall, S, (size_t nelems), (nelems)) \
  FARSIDE_ON_SET(X, _alltoalls##S, _alltoalls, S, (ptrdiff_t dst, ptrdiff_t sst, size_t nelems), (dst, sst, nelems)) \
  FARSIDE_ON_SET(X, _broadcast##S, _broadcast, S, (size_t nelems, int PE_root), (nelems, PE_root))

#define FARSIDE_TO_ALL(X, T, N, op) \
  X(void, shmem##N##op##_to_all, op##_reduce, T, \
    (T *dest, const T *source, int nreduce, int PE_start, int logPE_stride, int PE_size, T *pWrk, long *pSync), \
    (FARSIDE_ACTIVE_SET, dest, source, nreduce))
#define FARSIDE_OLD_BITWISE_ROWS(X, T, N) \
  FARSIDE_TO_ALL(X, T, N, _and) FARSIDE_TO_ALL(X, T, N, _or) FARSIDE_TO_ALL(X, T, N, _xor)
#define FARSIDE_OLD_ORDERED_ROWS(X, T, N) FARSIDE_TO_ALL(X, T, N, _min) FARSIDE_TO_ALL(X, T, N, _max)
#define FARSIDE_OLD_ARITHMETIC_ROWS(X, T, N) FARSIDE_TO_ALL(X, T, N, _sum) FARSIDE_TO_ALL(X, T, N, _prod)

/* ---- The lists ---- */

/* Routines with a generic name. `which` is _TYPES or _ALIASES. */
#define FARSIDE_GENERIC_ROUTINES(X, which) \
  FARSIDE_RMA##which(FARSIDE_RMA_ROWS, X) \
  FARSIDE_AMO##which(FARSIDE_AMO_ROWS, X) \
  FARSIDE_EXTENDED_AMO##which(FARSIDE_EXTENDED_AMO_ROWS, X) \
  FARSIDE_BITWISE_AMO##which(FARSIDE_BITWISE_AMO_ROWS, X) \
  FARSIDE_WAIT##which(FARSIDE_WAIT_ROWS, X) \
  FARSIDE_WAIT##which(FARSIDE_WAIT_SET_ROWS, X) \
  FARSIDE_RMA##which(FARSIDE_EXCHANGE_ROWS, X) \
  FARSIDE_BITWISE##which(FARSIDE_BITWISE_ROWS, X) \
  FARSIDE_RMA##which(FARSIDE_ORDERED_ROWS, X) \
  FARSIDE_ARITHMETIC##which(FARSIDE_ARITHMETIC_ROWS, X)

/* Routines with an element type. */
#define FARSIDE_TYPED_ROUTINES(X) \
  FARSIDE_GENERIC_ROUTINES(X, _TYPES) \
  FARSIDE_GENERIC_ROUTINES(X, _ALIASES) \
  FARSIDE_SIZED_ROWS(X, 8) FARSIDE_SIZED_ROWS(X, 16) FARSIDE_SIZED_ROWS(X, 32) \
  FARSIDE_SIZED_ROWS(X, 64) FARSIDE_SIZED_ROWS(X, 128) \
  FARSIDE_CONTIGUOUS_ROWS(X, void, FARSIDE_BITS(8), , mem) \
  FARSIDE_EXCHANGES(X, void, FARSIDE_BITS(8), , mem) \
  FARSIDE_OLD_AMO_TYPES(FARSIDE_OLD_AMO_ROWS, X) \
  FARSIDE_OLD_EXTENDED_AMO_TYPES(FARSIDE_OLD_EXTENDED_AMO_ROWS, X) \
  FARSIDE_OLD_INTEGER_TYPES(FARSIDE_OLD_WAIT_ROWS, X) FARSIDE_OLD_WAIT_ROWS(X, long, ) \
  FARSIDE_OLD_EXCHANGE_ROWS(X, 32) FARSIDE_OLD_EXCHANGE_ROWS(X, 64) \
  FARSIDE_OLD_INTEGER_TYPES(FARSIDE_OLD_BITWISE_ROWS, X) \
  FARSIDE_OLD_ORDERED_TYPES(FARSIDE_OLD_ORDERED_ROWS, X) \
  FARSIDE_OLD_ARITHMETIC_TYPES(FARSIDE_OLD_ARITHMETIC_ROWS, X)

/* The deprecated function whose name the generic routine has taken. In C++, an overload stands in for it. */
#define FARSIDE_SHADOWED_ROUTINES(X) \
  X(void, shmem_wait_until, _wait_until, long, (long *ivar, int cmp, long cmp_value), (ivar, cmp, cmp_value))

/* Routines without an element type. */
#define FARSIDE_PLAIN_ROUTINES(X) \
  X(void, shmem_init, _init, , (void), ()) \
  X(int, shmem_init_thread, _init_thread, , (int requested, int *provided), (requested, provided)) \
  X(void, shmem_finalize, _finalize, , (void), ()) \
  X(void, shmem_query_initialized, _query_initialized, , (int *initialized), (initialized)) \
  X(void, shmem_query_thread, _query_thread, , (int *provided), (provided)) \
  X(int, shmem_my_pe, _my_pe, , (void), ()) \
  X(int, shmem_n_pes, _n_pes, , (void), ()) \
  X(int, shmem_pe_accessible, _pe_accessible, , (int pe), (pe)) \
  X(int, shmem_addr_accessible, _addr_accessible, , (const void *addr, int pe), (addr, pe)) \
  X(void *, shmem_ptr, _ptr, , (const void *dest, int pe), (SHMEM_TEAM_WORLD, dest, pe)) \
  X(void *, shmem_team_ptr, _ptr, , (shmem_team_t team, const void *dest, int pe), (team, dest, pe)) \
  X(void, shmem_info_get_version, _info_get_version, , (int *major, int *minor), (major, minor)) \
  X(void, shmem_info_get_name, _info_get_name, , (char *name), (name)) \
  X(void, shmem_pcontrol, _pcontrol, , (int level, ...), ()) \
  \
  X(void *, shmem_malloc, _malloc, , (size_t size), (size)) \
  X(void *, shmem_malloc_with_hints, _malloc, , (size_t size, long hints), (size)) \
  X(void *, shmem_calloc, _calloc, , (size_t count, size_t size), (count, size)) \
  X(void *, shmem_align, _align, , (size_t alignment, size_t size), (alignment, size)) \
  X(void *, shmem_realloc, _realloc, , (void *ptr, size_t size), (ptr, size)) \
  X(void, shmem_free, _free, , (void *ptr), (ptr)) \
  \
  X(int, shmem_team_my_pe, _team_my_pe, , (shmem_team_t team), (team)) \
  X(int, shmem_team_n_pes, _team_n_pes, , (shmem_team_t team), (team)) \
  X(int, shmem_team_get_config, _team_get_config, , \
    (shmem_team_t team, long config_mask, shmem_team_config_t *config), (team, config_mask, config)) \
  X(int, shmem_team_translate_pe, _team_translate_pe, , (shmem_team_t src_team, int src_pe, shmem_team_t dest_team), \
    (src_team, src_pe, dest_team)) \
  X(int, shmem_team_split_strided, _team_split_strided, , \
    (shmem_team_t parent_team, int start, int stride, int size, const shmem_team_config_t *config, long config_mask, \
     shmem_team_t *new_team), \
    (parent_team, start, stride, size, config, config_mask, new_team)) \
  X(int, shmem_team_split_2d, _team_split_2d, , \
    (shmem_team_t parent_team, int xrange, const shmem_team_config_t *xaxis_config, long xaxis_mask, \
     shmem_team_t *xaxis_team, const shmem_team_config_t *yaxis_config, long yaxis_mask, shmem_team_t *yaxis_team), \
    (parent_team, xrange, xaxis_config, xaxis_mask, xaxis_team, yaxis_config, yaxis_mask, yaxis_team)) \
  X(void, shmem_team_destroy, _team_destroy, , (shmem_team_t team), (team)) \
  \
  X(int, shmem_ctx_create, _ctx_create, , (long options, shmem_ctx_t *ctx), (SHMEM_TEAM_WORLD, options, ctx)) \
  X(int, shmem_team_create_ctx, _ctx_create, , (shmem_team_t team, long options, shmem_ctx_t *ctx), \
    (team, options, ctx)) \
  X(void, shmem_ctx_destroy, _ctx_destroy, , (shmem_ctx_t ctx), (ctx)) \
  X(int, shmem_ctx_get_team, _ctx_get_team, , (shmem_ctx_t ctx, shmem_team_t *team), (ctx, team)) \
  X(void, shmem_ctx_session_start, _ctx_session_start, , \
    (shmem_ctx_t ctx, long options, const shmem_ctx_session_config_t *config, long config_mask), (ctx)) \
  X(void, shmem_ctx_session_stop, _ctx_session_stop, , (shmem_ctx_t ctx), (ctx)) \
  \
  FARSIDE_CTX(X, void, _signal_add, _signal_add, , (uint64_t *sig_addr, uint64_t signal, int pe), \
              (sig_addr, signal, pe)) \
  FARSIDE_CTX(X, void, _signal_set, _signal_set, , (uint64_t *sig_addr, uint64_t signal, int pe), \
              (sig_addr, signal, pe)) \
  X(uint64_t, shmem_signal_fetch, _signal_fetch, , (const uint64_t *sig_addr), (sig_addr)) \
  X(uint64_t, shmem_signal_wait_until, _signal_wait_until, , (uint64_t *sig_addr, int cmp, uint64_t cmp_value), \
    (sig_addr, cmp, cmp_value)) \
  \
  X(void, shmem_fence, _fence, , (void), (SHMEM_CTX_DEFAULT)) \
  X(void, shmem_ctx_fence, _fence, , (shmem_ctx_t ctx), (ctx)) \
  X(void, shmem_quiet, _quiet, , (void), (SHMEM_CTX_DEFAULT)) \
  X(void, shmem_ctx_quiet, _quiet, , (shmem_ctx_t ctx), (ctx)) \
  FARSIDE_CTX(X, void, _pe_quiet, _pe_quiet, , (const int *target_pes, size_t npes), (target_pes, npes)) \
  X(void, shmem_barrier_all, _barrier, , (void), (SHMEM_TEAM_WORLD)) \
  X(void, shmem_sync_all, _sync, , (void), (SHMEM_TEAM_WORLD)) \
  X(int, shmem_team_sync, _sync, , (shmem_team_t team), (team)) \
  X(void, shmem_set_lock, _set_lock, , (long *lock), (lock)) \
  X(int, shmem_test_lock, _test_lock, , (long *lock), (lock)) \
  X(void, shmem_clear_lock, _clear_lock, , (long *lock), (lock)) \
  \
  X(void, start_pes, _start_pes, , (int npes), ()) \
  X(int, _my_pe, _my_pe, , (void), ()) \
  X(int, _num_pes, _n_pes, , (void), ()) \
  X(void *, shmalloc, _malloc, , (size_t size), (size)) \
  X(void *, shmemalign, _align, , (size_t alignment, size_t size), (alignment, size)) \
  X(void *, shrealloc, _realloc, , (void *ptr, size_t size), (ptr, size)) \
  X(void, shfree, _free, , (void *ptr), (ptr)) \
  X(void, shmem_barrier, _barrier, , (int PE_start, int logPE_stride, int PE_size, long *pSync), (FARSIDE_ACTIVE_SET)) \
  X(void, shmem_sync, _sync, , (int PE_start, int logPE_stride, int PE_size, long *pSync), (FARSIDE_ACTIVE_SET))
/* clang-format on */

#endif
