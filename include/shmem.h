/* OpenSHMEM 1.6. The routines are listed in farside/shmem_routines.h. */
#ifndef FARSIDE_SHMEM_H
#define FARSIDE_SHMEM_H

#include <stddef.h>
#include <stdint.h>

#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 6
#define SHMEM_MAX_NAME_LEN 256
#define SHMEM_VENDOR_STRING "Farside"

#define SHMEM_THREAD_SINGLE 0
#define SHMEM_THREAD_FUNNELED 1
#define SHMEM_THREAD_SERIALIZED 2
#define SHMEM_THREAD_MULTIPLE 3

/* Bit 0 accepts "less", bit 1 "equal" and bit 2 "greater". */
#define SHMEM_CMP_LT 1
#define SHMEM_CMP_EQ 2
#define SHMEM_CMP_LE 3
#define SHMEM_CMP_GT 4
#define SHMEM_CMP_NE 5
#define SHMEM_CMP_GE 6

#define SHMEM_SIGNAL_SET 0
#define SHMEM_SIGNAL_ADD 1

#define SHMEM_MALLOC_ATOMICS_REMOTE 1L
#define SHMEM_MALLOC_SIGNAL_REMOTE 2L

typedef struct farside_team* shmem_team_t;
#define SHMEM_TEAM_INVALID ((shmem_team_t)0)
#define SHMEM_TEAM_WORLD ((shmem_team_t)1)
#define SHMEM_TEAM_SHARED ((shmem_team_t)2)

typedef struct {
  int num_contexts;
} shmem_team_config_t;
#define SHMEM_TEAM_NUM_CONTEXTS 1L

typedef struct farside_ctx* shmem_ctx_t;
#define SHMEM_CTX_INVALID ((shmem_ctx_t)0)
#define SHMEM_CTX_DEFAULT ((shmem_ctx_t)1)
#define SHMEM_CTX_SERIALIZED 1L
#define SHMEM_CTX_PRIVATE 2L
#define SHMEM_CTX_NOSTORE 4L

typedef struct {
  size_t total_ops;
} shmem_ctx_session_config_t;
#define SHMEM_CTX_SESSION_TOTAL_OPS 1L
#define SHMEM_CTX_SESSION_BATCH 1L

/* Deprecated. Farside touches neither pSync nor pWrk. */
#define SHMEM_SYNC_VALUE 0L
#define SHMEM_SYNC_SIZE 8
#define SHMEM_BARRIER_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_BCAST_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_COLLECT_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALL_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALLS_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_MIN_WRKDATA_SIZE 8

#define _SHMEM_MAJOR_VERSION SHMEM_MAJOR_VERSION
#define _SHMEM_MINOR_VERSION SHMEM_MINOR_VERSION
#define _SHMEM_MAX_NAME_LEN SHMEM_MAX_NAME_LEN
#define _SHMEM_VENDOR_STRING SHMEM_VENDOR_STRING
#define _SHMEM_CMP_LT SHMEM_CMP_LT
#define _SHMEM_CMP_EQ SHMEM_CMP_EQ
#define _SHMEM_CMP_LE SHMEM_CMP_LE
#define _SHMEM_CMP_GT SHMEM_CMP_GT
#define _SHMEM_CMP_NE SHMEM_CMP_NE
#define _SHMEM_CMP_GE SHMEM_CMP_GE
#define _SHMEM_SYNC_VALUE SHMEM_SYNC_VALUE
#define _SHMEM_BARRIER_SYNC_SIZE SHMEM_BARRIER_SYNC_SIZE
#define _SHMEM_BCAST_SYNC_SIZE SHMEM_BCAST_SYNC_SIZE
#define _SHMEM_COLLECT_SYNC_SIZE SHMEM_COLLECT_SYNC_SIZE
#define _SHMEM_REDUCE_SYNC_SIZE SHMEM_REDUCE_SYNC_SIZE
#define _SHMEM_REDUCE_MIN_WRKDATA_SIZE SHMEM_REDUCE_MIN_WRKDATA_SIZE

__extension__ typedef float _Complex farside_complexf;
__extension__ typedef double _Complex farside_complexd;

/* A call that skips the procedure linkage table saves one jump of three. */
#if defined(__has_attribute)
#if __has_attribute(__noplt__)
#define FARSIDE_ROUTINE __attribute__((__visibility__("default"), __noplt__))
#endif
#endif
#ifndef FARSIDE_ROUTINE
#define FARSIDE_ROUTINE __attribute__((__visibility__("default")))
#endif

#include "farside/shmem_routines.h"

#define FARSIDE_DECLARE(R, symbol, op, T, parameters, arguments) FARSIDE_ROUTINE R symbol parameters;

#ifdef __cplusplus
extern "C" {
#else
FARSIDE_SHADOWED_ROUTINES(FARSIDE_DECLARE)
#endif

FARSIDE_ROUTINE __attribute__((__noreturn__)) void shmem_global_exit(int status);
FARSIDE_PLAIN_ROUTINES(FARSIDE_DECLARE)
FARSIDE_TYPED_ROUTINES(FARSIDE_DECLARE)

#ifdef __cplusplus
}
#endif

/* A profiler that defines shmem_sync or shmem_wait_until needs those names for itself. */
#ifndef FARSIDE_NO_GENERIC_NAMES
#include "farside/shmem_generic.h"
#endif

#endif
