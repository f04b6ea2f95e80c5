#pragma once

#include <memory>
#include <vector>

#include "collective/engine.hpp"
#include "fabric/fabric.hpp"
#include "rma/windows.hpp"
#include "runtime/communicator.hpp"

namespace farside::runtime {

/// Everything of Farside's in one process, from the host's start to its end.
class Job {
 public:
  /// Collective over the host's world. An Error is thrown on every rank or on none.
  explicit Job(Host& host);
  /// Collective. Returns when no rank needs this one any more; the job may be destroyed after
  /// Fabric::take_leave().
  void finish();

  fabric::Fabric& fabric() noexcept { return fabric_; }
  rma::Windows& windows() noexcept { return windows_; }
  /// A communicator's collectives (collective/team.hpp). The fabric must join its group, and it must not outlive the
  /// job.
  collective::Team& team_of(Communicator& communicator) { return communicator.team(collectives_); }
  /// Whether other ranks may be waiting for this one to poll.
  [[nodiscard]] bool is_awaited() const noexcept { return fabric_.wants_polling() || collectives_.busy(); }

  [[nodiscard]] std::shared_ptr<const Group> make_group(std::vector<int> world_ranks) const {
    return std::make_shared<const Group>(fabric_.placement(), std::move(world_ranks));
  }

 private:
  fabric::Fabric fabric_;
  collective::Engine collectives_;
  rma::Windows windows_;
};

}  // namespace farside::runtime
