#include "mpi/shadow.hpp"

#include <mutex>

#include "base/error.hpp"
#include "mpi/world.hpp"

namespace farside::mpi {
namespace {

/// In MPICH's family each takes one of 2,048 contexts, which communicators need too, and the host crashes when they
/// run out.
constexpr std::size_t most_in_mpich = 2000;
constexpr std::size_t most_idle = 128;

/// It also keeps two threads from making collective calls on the private communicator at once.
constinit std::mutex pool_mutex;
constinit std::array<MPI_Win, most_idle> idle{};
constinit std::size_t idle_count = 0;
constinit std::size_t existing = 0;

void reset(MPI_Win handle) {
  HOST(Win_set_name)(handle, "");
  HOST(Win_set_errhandler)(handle, MPI_ERRORS_ARE_FATAL);
}

MPI_Win make() {
  if (!open_mpi_family && existing >= most_in_mpich) {
    fail(Fault::other, "this host MPI has handles for only {} windows at once", most_in_mpich);
  }
  void* base = nullptr;
  MPI_Win handle{};
  int code = HOST(Win_allocate_shared)(0, 1, MPI_INFO_NULL, world().self(), &base, &handle);
  // The user may have chosen a component of Open MPI's that has no shared windows.
  if (code != MPI_SUCCESS) code = HOST(Win_allocate)(0, 1, MPI_INFO_NULL, world().self(), &base, &handle);
  expect_success(code, "make a window handle");
  ++existing;
  reset(handle);
  return handle;
}

void destroy(MPI_Win handle) {
  HOST(Win_free)(&handle);
  --existing;
}

}  // namespace

Shadow::Shadow() {
  const std::lock_guard lock(pool_mutex);
  handle_ = idle_count > 0 ? idle[--idle_count] : make();
}

Shadow::~Shadow() {
  reset(handle_);
  const std::lock_guard lock(pool_mutex);
  if (idle_count < most_idle) {
    idle[idle_count++] = handle_;
  } else {
    destroy(handle_);
  }
}

void Shadow::close_pool() noexcept {
  while (idle_count > 0) destroy(idle[--idle_count]);
}

}  // namespace farside::mpi
