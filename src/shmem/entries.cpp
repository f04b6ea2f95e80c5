// The exported routines: one for each row of the table, under its own name and its profiling name.
#include <pshmem.h>

#include "shmem/atomics.hpp"
#include "shmem/collectives.hpp"
#include "shmem/operations.hpp"
#include "shmem/transfers.hpp"
#include "shmem/waits.hpp"

// Hints and work arrays are of no use here.
#pragma GCC diagnostic ignored "-Wunused-parameter"

template <int bits>
using Bits = std::array<std::byte, bits / 8>;
#define FARSIDE_BITS(bits) Bits<bits>
#define FARSIDE_ACTIVE_SET (ActiveSet{PE_start, logPE_stride, PE_size, pSync})

#define FARSIDE_DEFINE(R, symbol, parameters, statement) \
  R p##symbol parameters {                               \
    using namespace farside::shmem;                      \
    caller.routine = #symbol;                            \
    caller.return_address = __builtin_return_address(0); \
    statement;                                           \
  }                                                      \
  [[gnu::alias("p" #symbol)]] FARSIDE_ROUTINE decltype(p##symbol) symbol;
#define FARSIDE_DEFINE_PLAIN(R, symbol, op, T, parameters, arguments) \
  FARSIDE_DEFINE(R, symbol, parameters, return static_cast<R>(do##op arguments))
#define FARSIDE_DEFINE_TYPED(R, symbol, op, T, parameters, arguments) \
  FARSIDE_DEFINE(R, symbol, parameters, return static_cast<R>(do##op<T> arguments))

extern "C" {
FARSIDE_DEFINE(void, shmem_global_exit, (int status), do_global_exit(status))
FARSIDE_PLAIN_ROUTINES(FARSIDE_DEFINE_PLAIN)
FARSIDE_TYPED_ROUTINES(FARSIDE_DEFINE_TYPED)
FARSIDE_SHADOWED_ROUTINES(FARSIDE_DEFINE_TYPED)
}
