#include "mpi/polling_scope.hpp"

#include <algorithm>
#include <vector>

#include "collective/team.hpp"
#include "mpi/communicators.hpp"
#include "runtime/job.hpp"

namespace farside::mpi {

/// Shared by a communicator and the scopes made on it.
struct PollingScope::Members {
  [[nodiscard]] bool include(const Group& group) const {
    const std::span<const int> ranks = group.world_ranks();
    return sorted_world_ranks.size() == job()->fabric().placement().host.size() ||
           std::all_of(ranks.begin(), ranks.end(), [&](int rank) {
             return std::binary_search(sorted_world_ranks.begin(), sorted_world_ranks.end(), rank);
           });
  }

  std::vector<int> sorted_world_ranks;
  mutable std::atomic<int> scopes{0};
};

namespace {

/// Those with a live scope, in a job without threads.
std::vector<const PollingScope::Members*>& polling() {
  static auto* const all = new std::vector<const PollingScope::Members*>;
  return *all;
}

}  // namespace

PollingScope::PollingScope(MPI_Comm comm) {
  std::shared_ptr<const Members>& shared = tracked_comms.find(comm)->polling;
  if (shared == nullptr) {
    const std::span<const int> ranks = find_communicator(comm)->group()->world_ranks();
    auto members = std::make_shared<Members>();
    members->sorted_world_ranks.assign(ranks.begin(), ranks.end());
    std::sort(members->sorted_world_ranks.begin(), members->sorted_world_ranks.end());
    shared = std::move(members);
  }
  members_ = shared;
  if (members_->scopes++ == 0 && !process.threaded_anywhere) polling().push_back(members_.get());
}

PollingScope::~PollingScope() {
  if (--members_->scopes == 0 && !process.threaded_anywhere) std::erase(polling(), members_.get());
}

bool PollingScope::synchronise(MPI_Comm comm) {
  if (!process.threaded_anywhere) {
    const auto covers = [&](const Members* members) { return members->include(*find_communicator(comm)->group()); };
    if (std::none_of(polling().begin(), polling().end(), covers)) return false;
    job()->team_of(*find_communicator(comm)).barrier();
    return true;
  }
  std::shared_ptr<const Members>& own = tracked_comms.find(comm)->polling;
  if (own == nullptr) return false;
  std::byte any_scope{own->scopes > 0};
  job()->team_of(*find_communicator(comm)).allreduce({&any_scope, 1}, layout::Op::bor, layout::Element::uint8);
  if (any_scope == std::byte{0}) own = nullptr;
  return true;
}

}  // namespace farside::mpi
