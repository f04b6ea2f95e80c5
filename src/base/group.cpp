#include "base/group.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace farside {

Group::Group(const Placement& placement, std::vector<int> world_ranks)
    : placement_(&placement), world_ranks_(std::move(world_ranks)), near_indices_(world_ranks_.size(), -1) {
  for (int rank = 0; rank < size(); ++rank) {
    if (world_rank(rank) == placement.self) self_ = rank;
    if (host_of(rank) != placement.host[placement.self]) continue;
    near_indices_[rank] = static_cast<int>(near_ranks_.size());
    near_ranks_.push_back(rank);
  }
}

bool Group::spans_machines() const noexcept {
  const std::vector<int>& machine = placement_->machine;
  return std::any_of(world_ranks_.begin(), world_ranks_.end(),
                     [&](int member) { return machine[member] != machine[placement_->self]; });
}

Group Group::joined() const {
  Group group = *this;
  std::iota(group.near_indices_.begin(), group.near_indices_.end(), 0);
  group.near_ranks_ = group.near_indices_;
  return group;
}

}  // namespace farside
