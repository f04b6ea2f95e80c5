#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mpi/host.hpp"

namespace farside::mpi {

/// Owns a group of the host's.
class HostGroup {
 public:
  explicit HostGroup(MPI_Comm comm) { expect_success(HOST(Comm_group)(comm, &handle_), "read a communicator's group"); }
  HostGroup(const HostGroup&) = delete;
  HostGroup& operator=(const HostGroup&) = delete;
  ~HostGroup() { HOST(Group_free)(&handle_); }

  [[nodiscard]] MPI_Group handle() const noexcept { return handle_; }

 private:
  MPI_Group handle_{};
};

/// The ranks in `to` of the members of `from`; MPI_UNDEFINED for those that it lacks.
std::vector<int> translate_group(MPI_Group from, MPI_Group to);

/// Remembers the last translation: a program posts to and starts with the same neighbours in every step.
class SubgroupRanks {
 public:
  /// Throws Fault::group unless `part` lies within `whole`, which must be the same in every call.
  std::span<const int> of(MPI_Group part, const HostGroup& whole);

 private:
  MPI_Group part_{};
  std::uint64_t era_ = 0;
  std::vector<int> ranks_;
};

}  // namespace farside::mpi
