#pragma once

#include <cstddef>

namespace farside::mpi {

/// How many blocks from MPI_Alloc_mem have not been freed.
std::size_t allocations_in_use() noexcept;

}  // namespace farside::mpi
