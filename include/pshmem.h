/* The profiling interface: every routine of shmem.h once more, with a "p" before its name. */
#ifndef FARSIDE_PSHMEM_H
#define FARSIDE_PSHMEM_H

#include "shmem.h"

#define FARSIDE_DECLARE_SHIFTED(R, symbol, op, T, parameters, arguments) FARSIDE_ROUTINE R p##symbol parameters;

#ifdef __cplusplus
extern "C" {
#endif

FARSIDE_ROUTINE __attribute__((__noreturn__)) void pshmem_global_exit(int status);
FARSIDE_PLAIN_ROUTINES(FARSIDE_DECLARE_SHIFTED)
FARSIDE_TYPED_ROUTINES(FARSIDE_DECLARE_SHIFTED)
FARSIDE_SHADOWED_ROUTINES(FARSIDE_DECLARE_SHIFTED)

#ifdef __cplusplus
}
#endif

#endif
