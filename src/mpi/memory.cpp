// MPI_Alloc_mem gives memory that the other ranks of the machine can map, so windows made over it are reached directly.
#include "mpi/memory.hpp"

#include <cstdlib>

#include "base/error.hpp"
#include "mpi/hints.hpp"
#include "mpi/process.hpp"
#include "runtime/job.hpp"

namespace farside::mpi {
namespace {

constinit std::atomic<std::size_t> allocations{0};

Outcome alloc_mem(MPI_Aint size, MPI_Info info, void* result) {
  if (job() == nullptr) return forward_without_job();
  if (size < 0) fail(Fault::argument, "the size, {}, is negative", size);
  if (result == nullptr) fail(Fault::argument, "the place for the address is null");
  const auto alignment = info_value(info, "mpi_minimum_memory_alignment");
  if (alignment && std::strtoull(alignment->c_str(), nullptr, 10) > cache_line) {
    return forward("it asks for more than a cache line's alignment");
  }
  *static_cast<void**>(result) = job()->fabric().heap().allocate(std::max<std::size_t>(size, 1));
  ++allocations;
  return MPI_SUCCESS;
}

Outcome free_mem(void* base) {
  if (job() == nullptr) return forward_without_job();
  fabric::Heap& heap = job()->fabric().heap();
  if (!heap.view().offset_of(base)) return forward("the memory is the host's");
  if (!heap.release(base)) fail(Fault::base, "{} is not an address that MPI_Alloc_mem gave, or was freed before", base);
  --allocations;
  return MPI_SUCCESS;
}

}  // namespace

std::size_t allocations_in_use() noexcept { return allocations; }

FARSIDE_ENTRY(Alloc_mem, 3, OnProcess, alloc_mem)
FARSIDE_ENTRY(Free_mem, 1, OnProcess, free_mem)

}  // namespace farside::mpi
