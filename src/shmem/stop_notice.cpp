#include "shmem/stop_notice.hpp"

#include <chrono>
#include <cstdio>

namespace farside::shmem {

StopNotice::StopNotice(fabric::Fabric& fabric) : fabric_(fabric) {
  const auto lock = fabric_.lock();
  fabric_.set_receiver(fabric::Channel::stop, this);
}

StopNotice::~StopNotice() {
  const auto lock = fabric_.lock();
  fabric_.set_receiver(fabric::Channel::stop, nullptr);
}

void StopNotice::send() {
  using Clock = std::chrono::steady_clock;
  std::vector<fabric::Peer*> unsent;
  std::vector<std::pair<fabric::Link*, fabric::Ticket>> undelivered;
  const auto try_to_send = [&](fabric::Peer* peer) {
    const bool sent = peer->try_send(fabric::Channel::stop, 1, [](std::byte* room) { *room = {}; });
    if (sent) undelivered.emplace_back(&peer->link(), peer->link().sent());
    peer->link().confirm();
    peer->alert();
    return sent;
  };

  const Placement& placement = fabric_.placement();
  for (int pe = 0; pe < std::ssize(placement.host); ++pe) {
    const auto lock = fabric_.lock();
    if (pe != placement.self) unsent.push_back(&fabric_.peer(pe));
  }
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(2);
  fabric_.wait_until([&] {
    const auto lock = fabric_.lock();
    std::erase_if(unsent, try_to_send);
    std::erase_if(undelivered, [](const auto& notice) { return notice.first->delivered(notice.second); });
    return (unsent.empty() && undelivered.empty()) || Clock::now() > deadline;
  });
}

void StopNotice::receive(int /*from*/, std::span<const std::byte> /*message*/) noexcept {
  std::fflush(stdout);  // first: flushing all streams waits for a thread that is reading one
  std::fflush(nullptr);
}

}  // namespace farside::shmem
