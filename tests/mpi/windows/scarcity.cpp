// A process short of address space, file size or descriptors gets MPI_ERR_NO_MEM or a window that works.

#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "window.hpp"

namespace test {
namespace {

/// Lowers one limit of rank 0 while it lives.
class Limit {
 public:
  Limit(int resource, rlim_t value) : resource_(resource) {
    getrlimit(resource, &before_);
    const rlimit lowered = {value, before_.rlim_max};
    if (rank() == 0) CHECK_EQ(setrlimit(resource, &lowered), 0);
  }
  Limit(const Limit&) = delete;
  Limit& operator=(const Limit&) = delete;
  ~Limit() { setrlimit(resource_, &before_); }

 private:
  int resource_;
  rlimit before_{};
};

/// Holds all that malloc has left for small objects.
class Hoard {
 public:
  Hoard() {
    for (std::size_t size = 256; size >= sizeof(void*); size -= sizeof(void*)) {
      while (void* block = std::malloc(size)) *static_cast<void**>(block) = std::exchange(last_, block);
    }
  }
  Hoard(const Hoard&) = delete;
  Hoard& operator=(const Hoard&) = delete;
  ~Hoard() {
    while (last_ != nullptr) std::free(std::exchange(last_, *static_cast<void**>(last_)));
  }

 private:
  void* last_ = nullptr;
};

/// Asks for a gibibyte on one rank. All ranks must get the same class, and a window that they get must work.
int try_to_allocate(int owner) {
  constexpr MPI_Aint size = 1L << 30;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  char* base = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  const int outcome =
      error_class(MPI_Win_allocate(rank() == owner ? size : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window));
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  int outcome_of_first = outcome;
  MPI_Bcast(&outcome_of_first, 1, MPI_INT, 0, MPI_COMM_WORLD);
  CHECK_EQ(outcome, outcome_of_first);
  if (outcome != MPI_SUCCESS) {
    CHECK_EQ(outcome, MPI_ERR_NO_MEM);
    return outcome;
  }
  MPI_Win_fence(0, window);
  MPI_Put("x", 1, MPI_CHAR, owner, size - 1 - rank(), 1, MPI_CHAR, window);
  MPI_Win_fence(0, window);
  if (rank() == owner) CHECK_EQ(std::string(base + size - ranks(), ranks()), std::string(ranks(), 'x'));
  MPI_Win_free(&window);
  return outcome;
}

CASE(scarce_file_size) {
  const Limit limit(RLIMIT_FSIZE, 200 << 20);
  CHECK_EQ(try_to_allocate(0), MPI_ERR_NO_MEM);
}

CASE(scarce_address_space) {
  const Limit limit(RLIMIT_AS, (process_kib(Extent::mapped) << 10) + (200 << 20));
  CHECK_EQ(try_to_allocate(0), MPI_ERR_NO_MEM);
  try_to_allocate(1);  // Its owner can map it, and rank 0 cannot.
}

CASE(scarce_descriptors) {
  const int lowest_free = dup(STDERR_FILENO);
  close(lowest_free);
  const Limit limit(RLIMIT_NOFILE, lowest_free);
  try_to_allocate(1);
  try_to_allocate(0);
}

CASE(scarce_memory_for_requests) {
  int* cell = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate(sizeof *cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  MPI_Win_lock_all(0, window);
  std::vector<MPI_Request> requests(100, MPI_REQUEST_NULL);
  const auto put = [&](MPI_Request& request) {
    return MPI_Rput("x", 1, MPI_CHAR, rank(), 0, 1, MPI_CHAR, window, &request);
  };
  int code = put(requests[0]);
  if (rank() == 0) {
    const Limit limit(RLIMIT_AS, 0);
    const Hoard hoard;
    for (std::size_t i = 1; i < requests.size() && code == MPI_SUCCESS; ++i) code = put(requests[i]);
  }
  CHECK_ERROR(code, rank() == 0 ? MPI_ERR_NO_MEM : MPI_SUCCESS);
  CHECK_EQ(put(requests.back()), MPI_SUCCESS);
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

CASE(scarce_no_longer) {
  CHECK_EQ(try_to_allocate(0), MPI_SUCCESS);
  CHECK_EQ(try_to_allocate(1), MPI_SUCCESS);
}

}  // namespace
}  // namespace test
