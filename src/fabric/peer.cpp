#include "fabric/peer.hpp"

namespace farside::fabric {

std::byte* Peer::add_to_backlog(Channel channel, std::size_t size) {
  if (backlog_.empty()) backlogged_.push_back(this);
  return backlog_.emplace_back(Waiting{channel, std::vector<std::byte>(size)}).message.data();
}

bool Peer::send_backlog() {
  bool moved = false;
  for (; !backlog_.empty(); backlog_.pop_front(), moved = true) {
    const Waiting& next = backlog_.front();
    if (!link_->send(next.channel, {}, next.message)) break;
  }
  alert();  // either to make room, or because whoever sent these may have alerted too early
  return moved;
}

}  // namespace farside::fabric
