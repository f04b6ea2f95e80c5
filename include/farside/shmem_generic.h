/* The generic names: macros in C11, and overloads in C++. */
#ifndef FARSIDE_SHMEM_GENERIC_H
#define FARSIDE_SHMEM_GENERIC_H

#if defined(__cplusplus)

/* An overload is the typed routine itself, under another name. */
#define FARSIDE_OVERLOAD(R, symbol, op, T, parameters, arguments) \
  FARSIDE_ROUTINE R shmem##op parameters __asm__(#symbol);
extern "C++" {
int shmem_sync(shmem_team_t team) __asm__("shmem_team_sync");
void shmem_signal_add(shmem_ctx_t ctx, uint64_t* sig_addr, uint64_t signal, int pe) __asm__("shmem_ctx_signal_add");
void shmem_signal_set(shmem_ctx_t ctx, uint64_t* sig_addr, uint64_t signal, int pe) __asm__("shmem_ctx_signal_set");
FARSIDE_GENERIC_ROUTINES(FARSIDE_OVERLOAD, _TYPES)
}

#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L

/* clang-format off */
#define FARSIDE_FIRST(first, ...) (first)
#define FARSIDE_SECOND(first, second, ...) (second)
#define FARSIDE_FIFTH(first, second, third, fourth, fifth, ...) fifth
#define FARSIDE_CHOICE(op, T, N) , T *: shmem##N##op, const T *: shmem##N##op
#define FARSIDE_CTX_CHOICE(op, T, N) , T *: shmem_ctx##N##op, const T *: shmem_ctx##N##op

/* By the type of the first argument, of the one after a team, or of the one after an optional context. */
#define FARSIDE_BY_FIRST(types, op, ...) _Generic(FARSIDE_FIRST(__VA_ARGS__, ) types(FARSIDE_CHOICE, op))(__VA_ARGS__)
#define FARSIDE_BY_TEAM(types, op, ...) _Generic(FARSIDE_SECOND(__VA_ARGS__, ) types(FARSIDE_CHOICE, op))(__VA_ARGS__)
#define FARSIDE_BY_CTX(types, op, ...) \
  _Generic(FARSIDE_FIRST(__VA_ARGS__, ) types(FARSIDE_CHOICE, op), \
           shmem_ctx_t: _Generic(FARSIDE_SECOND(__VA_ARGS__, ) types(FARSIDE_CTX_CHOICE, op), \
                                 default: (struct farside_no_routine_for_this_type *)0))(__VA_ARGS__)

#define shmem_sync(...) FARSIDE_FIFTH(__VA_ARGS__, shmem_sync, , , shmem_team_sync, )(__VA_ARGS__)
#define shmem_signal_add(...) FARSIDE_FIFTH(__VA_ARGS__, shmem_ctx_signal_add, shmem_signal_add, )(__VA_ARGS__)
#define shmem_signal_set(...) FARSIDE_FIFTH(__VA_ARGS__, shmem_ctx_signal_set, shmem_signal_set, )(__VA_ARGS__)

#define shmem_p(...) FARSIDE_BY_CTX(FARSIDE_RMA_TYPES, _p, __VA_ARGS__)
#define shmem_g(...) FARSIDE_BY_CTX(FARSIDE_RMA_TYPES, _g, __VA_ARGS__)
#define shmem_put(...) FARSIDE_BY_CTX(FARSIDE_RMA_TYPES, _put, __VA_ARGS__)
#define shmem_get(...) FARSIDE_BY_CTX(FARSIDE_RMA_TYPES, _get, __VA_ARGS__)
#define shmem_put_nbi(...) FARSIDE_BY_CTX(FARSIDE_RMA_TYPES, _put_nbi, __VA_ARGS__)
#define shmem_get_nbi(...) FARSIDE_BY_CTX(FARSIDE_RMA_TYPES, _get_nbi, __VA_ARGS__)
#define shmem_put_signal(...) FARSIDE_BY_CTX(FARSIDE_RMA_TYPES, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) FARSIDE_BY_CTX(FARSIDE_RMA_TYPES, _put_signal_nbi, __VA_ARGS__)
#define shmem_iput(...) FARSIDE_BY_CTX(FARSIDE_RMA_TYPES, _iput, __VA_ARGS__)
#define shmem_iget(...) FARSIDE_BY_CTX(FARSIDE_RMA_TYPES, _iget, __VA_ARGS__)
#define shmem_ibput(...) FARSIDE_BY_CTX(FARSIDE_RMA_TYPES, _ibput, __VA_ARGS__)
#define shmem_ibget(...) FARSIDE_BY_CTX(FARSIDE_RMA_TYPES, _ibget, __VA_ARGS__)

#define shmem_atomic_add(...) FARSIDE_BY_CTX(FARSIDE_AMO_TYPES, _atomic_add, __VA_ARGS__)
#define shmem_atomic_inc(...) FARSIDE_BY_CTX(FARSIDE_AMO_TYPES, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) FARSIDE_BY_CTX(FARSIDE_AMO_TYPES, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) FARSIDE_BY_CTX(FARSIDE_AMO_TYPES, _atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) FARSIDE_BY_CTX(FARSIDE_AMO_TYPES, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) FARSIDE_BY_CTX(FARSIDE_AMO_TYPES, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_compare_swap(...) FARSIDE_BY_CTX(FARSIDE_AMO_TYPES, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) FARSIDE_BY_CTX(FARSIDE_AMO_TYPES, _atomic_compare_swap_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) FARSIDE_BY_CTX(FARSIDE_EXTENDED_AMO_TYPES, _atomic_set, __VA_ARGS__)
#define shmem_atomic_fetch(...) FARSIDE_BY_CTX(FARSIDE_EXTENDED_AMO_TYPES, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) FARSIDE_BY_CTX(FARSIDE_EXTENDED_AMO_TYPES, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_swap(...) FARSIDE_BY_CTX(FARSIDE_EXTENDED_AMO_TYPES, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) FARSIDE_BY_CTX(FARSIDE_EXTENDED_AMO_TYPES, _atomic_swap_nbi, __VA_ARGS__)
#define shmem_atomic_and(...) FARSIDE_BY_CTX(FARSIDE_BITWISE_AMO_TYPES, _atomic_and, __VA_ARGS__)
#define shmem_atomic_or(...) FARSIDE_BY_CTX(FARSIDE_BITWISE_AMO_TYPES, _atomic_or, __VA_ARGS__)
#define shmem_atomic_xor(...) FARSIDE_BY_CTX(FARSIDE_BITWISE_AMO_TYPES, _atomic_xor, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) FARSIDE_BY_CTX(FARSIDE_BITWISE_AMO_TYPES, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) FARSIDE_BY_CTX(FARSIDE_BITWISE_AMO_TYPES, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) FARSIDE_BY_CTX(FARSIDE_BITWISE_AMO_TYPES, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) FARSIDE_BY_CTX(FARSIDE_BITWISE_AMO_TYPES, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) FARSIDE_BY_CTX(FARSIDE_BITWISE_AMO_TYPES, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) FARSIDE_BY_CTX(FARSIDE_BITWISE_AMO_TYPES, _atomic_fetch_xor_nbi, __VA_ARGS__)

#define shmem_wait_until(...) FARSIDE_BY_FIRST(FARSIDE_WAIT_TYPES, _wait_until, __VA_ARGS__)
#define shmem_test(...) FARSIDE_BY_FIRST(FARSIDE_WAIT_TYPES, _test, __VA_ARGS__)
#define shmem_wait_until_all(...) FARSIDE_BY_FIRST(FARSIDE_WAIT_TYPES, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_any(...) FARSIDE_BY_FIRST(FARSIDE_WAIT_TYPES, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_some(...) FARSIDE_BY_FIRST(FARSIDE_WAIT_TYPES, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) FARSIDE_BY_FIRST(FARSIDE_WAIT_TYPES, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) FARSIDE_BY_FIRST(FARSIDE_WAIT_TYPES, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) FARSIDE_BY_FIRST(FARSIDE_WAIT_TYPES, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test_all(...) FARSIDE_BY_FIRST(FARSIDE_WAIT_TYPES, _test_all, __VA_ARGS__)
#define shmem_test_any(...) FARSIDE_BY_FIRST(FARSIDE_WAIT_TYPES, _test_any, __VA_ARGS__)
#define shmem_test_some(...) FARSIDE_BY_FIRST(FARSIDE_WAIT_TYPES, _test_some, __VA_ARGS__)
#define shmem_test_all_vector(...) FARSIDE_BY_FIRST(FARSIDE_WAIT_TYPES, _test_all_vector, __VA_ARGS__)
#define shmem_test_any_vector(...) FARSIDE_BY_FIRST(FARSIDE_WAIT_TYPES, _test_any_vector, __VA_ARGS__)
#define shmem_test_some_vector(...) FARSIDE_BY_FIRST(FARSIDE_WAIT_TYPES, _test_some_vector, __VA_ARGS__)

#define shmem_broadcast(...) FARSIDE_BY_TEAM(FARSIDE_RMA_TYPES, _broadcast, __VA_ARGS__)
#define shmem_collect(...) FARSIDE_BY_TEAM(FARSIDE_RMA_TYPES, _collect, __VA_ARGS__)
#define shmem_fcollect(...) FARSIDE_BY_TEAM(FARSIDE_RMA_TYPES, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) FARSIDE_BY_TEAM(FARSIDE_RMA_TYPES, _alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) FARSIDE_BY_TEAM(FARSIDE_RMA_TYPES, _alltoalls, __VA_ARGS__)
#define shmem_min_reduce(...) FARSIDE_BY_TEAM(FARSIDE_RMA_TYPES, _min_reduce, __VA_ARGS__)
#define shmem_max_reduce(...) FARSIDE_BY_TEAM(FARSIDE_RMA_TYPES, _max_reduce, __VA_ARGS__)
#define shmem_and_reduce(...) FARSIDE_BY_TEAM(FARSIDE_BITWISE_TYPES, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) FARSIDE_BY_TEAM(FARSIDE_BITWISE_TYPES, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) FARSIDE_BY_TEAM(FARSIDE_BITWISE_TYPES, _xor_reduce, __VA_ARGS__)
#define shmem_sum_reduce(...) FARSIDE_BY_TEAM(FARSIDE_ARITHMETIC_TYPES, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) FARSIDE_BY_TEAM(FARSIDE_ARITHMETIC_TYPES, _prod_reduce, __VA_ARGS__)
#define shmem_sum_inscan(...) FARSIDE_BY_TEAM(FARSIDE_ARITHMETIC_TYPES, _sum_inscan, __VA_ARGS__)
#define shmem_sum_exscan(...) FARSIDE_BY_TEAM(FARSIDE_ARITHMETIC_TYPES, _sum_exscan, __VA_ARGS__)
/* clang-format on */

#endif

#if defined(__cplusplus) || defined(FARSIDE_BY_CTX)
/* Deprecated. */
#define shmem_add(...) shmem_atomic_add(__VA_ARGS__)
#define shmem_inc(...) shmem_atomic_inc(__VA_ARGS__)
#define shmem_fadd(...) shmem_atomic_fetch_add(__VA_ARGS__)
#define shmem_finc(...) shmem_atomic_fetch_inc(__VA_ARGS__)
#define shmem_cswap(...) shmem_atomic_compare_swap(__VA_ARGS__)
#define shmem_set(...) shmem_atomic_set(__VA_ARGS__)
#define shmem_fetch(...) shmem_atomic_fetch(__VA_ARGS__)
#define shmem_swap(...) shmem_atomic_swap(__VA_ARGS__)
#endif

#endif
