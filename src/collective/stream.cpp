#include "collective/stream.hpp"

namespace farside::collective {
namespace {

/// A lane's budget is shared among the ranks that could send at once.
struct WindowRule {
  Bytes budget;
  Bytes least;
  Bytes most;
};
constexpr WindowRule within_host{4 << 20, 2 * Slot::capacity, 256 << 10};
constexpr WindowRule between_hosts{16 << 20, 8 << 10, 2 << 20};

/// Up to here, a second cache miss and a slot's release cost more than copying an early message aside.
constexpr Bytes most_inside_ring = 8 << 10;

}  // namespace

void Stream::open(const Group& group) noexcept {
  const WindowRule& rule = near_ ? within_host : between_hosts;
  window_ = std::clamp(rule.budget / (near_ ? std::ssize(group.near_ranks()) : group.size()), rule.least, rule.most);
}

void Stream::connect() {
  peer_ = &fabric_.peer(world_rank_);
  most_inside_message_ = static_cast<Bytes>(peer_->link().largest_message() - sizeof(Header));
  if (near_) most_inside_message_ = std::min(most_inside_message_, most_inside_ring);
}

}  // namespace farside::collective
