// The intra-communicators that Farside knows. All members of a communicator know it, or none does.
#pragma once

#include <atomic>
#include <memory>

#include "base/handle_table.hpp"
#include "mpi/polling_scope.hpp"
#include "mpi/process.hpp"
#include "mpi/topology.hpp"
#include "runtime/communicator.hpp"

namespace farside::mpi {

/// Making a communicator settles only its identity. Its group is worked out, with no message, on first use.
struct TrackedComm {
  std::uint64_t identity = 0;
  std::uint64_t children = 0;
  std::atomic<runtime::Communicator*> used{nullptr};
  std::unique_ptr<runtime::Communicator> owner;
  std::shared_ptr<const PollingScope::Members> polling;
  std::unique_ptr<const Neighbourhood> neighbourhood;  ///< from its first neighbourhood collective on

  runtime::Communicator* first_use(MPI_Comm comm);
};

inline constinit HandleTable<MPI_Comm, TrackedComm> tracked_comms;

/// Null for a communicator that the host must serve, and for all while job() is null. Valid until the handle is freed.
inline runtime::Communicator* find_communicator(MPI_Comm comm) {
  TrackedComm* tracked = tracked_comms.find(comm);
  if (tracked == nullptr) return nullptr;
  runtime::Communicator* used = tracked->used.load(std::memory_order_acquire);
  return used != nullptr ? used : tracked->first_use(comm);
}

/// What an entry point returns for a communicator that was not found.
inline Outcome forward_unknown_communicator() noexcept {
  if (job() == nullptr) return forward_without_job();
  return forward("an inter-communicator, or one of a session or with spawned processes");
}

void track_predefined_communicators();
void forget_communicators() noexcept;

}  // namespace farside::mpi
