#pragma once

#include <span>
#include <vector>

namespace farside {

/// Where the job's ranks are, by world rank. A *host* is a set of ranks that Farside joins through shared memory;
/// a *machine* is one that could be. They differ under FARSIDE_SPLIT_HOSTS. Each is named by its lowest rank.
struct Placement {
  int self = 0;
  std::vector<int> host;
  std::vector<int> machine;
};

/// An ordered set of the job's ranks, this process among them. Immutable.
class Group {
 public:
  Group(const Placement& placement, std::vector<int> world_ranks);

  [[nodiscard]] int size() const noexcept { return static_cast<int>(world_ranks_.size()); }
  [[nodiscard]] int self() const noexcept { return self_; }
  [[nodiscard]] int world_rank(int rank) const noexcept { return world_ranks_[rank]; }
  [[nodiscard]] std::span<const int> world_ranks() const noexcept { return world_ranks_; }
  [[nodiscard]] int host_of(int rank) const noexcept { return placement_->host[world_rank(rank)]; }

  /// The members on this host, in order, this one included.
  [[nodiscard]] std::span<const int> near_ranks() const noexcept { return near_ranks_; }
  /// For each member, its index in near_ranks(), or -1.
  [[nodiscard]] std::span<const int> near_indices() const noexcept { return near_indices_; }
  [[nodiscard]] bool spans_hosts() const noexcept { return near_ranks_.size() != world_ranks_.size(); }
  [[nodiscard]] bool spans_machines() const noexcept;
  /// The same group with all members near, for one that lies on one machine.
  [[nodiscard]] Group joined() const;

 private:
  const Placement* placement_;
  std::vector<int> world_ranks_;
  std::vector<int> near_ranks_;
  std::vector<int> near_indices_;
  int self_ = -1;
};

}  // namespace farside
