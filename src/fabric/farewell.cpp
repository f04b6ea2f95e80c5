#include "fabric/farewell.hpp"

#include "fabric/fabric.hpp"

namespace farside::fabric {

void Farewell::take_leave(Fabric& fabric) {
  const std::int64_t ranks = std::ssize(fabric.placement().host);
  for (int round = 0; (std::int64_t{1} << round) < ranks; ++round) {
    Peer& partner = fabric.peer(static_cast<int>((fabric.placement().self + (std::int64_t{1} << round)) % ranks));
    const auto notice = static_cast<std::byte>(round);
    partner.send(Channel::farewell, {&notice, 1}, {});
    Link& link = partner.link();
    while (partner.backlogged() || !link.delivered(link.sent()) || (rounds_heard_ >> round & 1U) == 0) {
      link.confirm();
      if (!fabric.poll()) sched_yield();
    }
  }
}

void Farewell::receive(int /*from*/, std::span<const std::byte> message) noexcept {
  if (message.size() == 1) rounds_heard_ |= 1U << (std::to_integer<unsigned>(message[0]) % 32);
}

}  // namespace farside::fabric
