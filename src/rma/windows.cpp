#include "rma/windows.hpp"

#include "base/error.hpp"
#include "fabric/net/rdma.hpp"
#include "rma/window.hpp"

namespace farside::rma {

using packet::Kind;

Windows::Windows(fabric::Fabric& fabric) : fabric_(fabric), scheduler_(fabric) {
  const auto guard = fabric.lock();
  fabric.set_receiver(fabric::Channel::window, this);
}

Windows::Registration::Registration(Windows& windows, std::uint64_t identity, Window& window)
    : windows_(windows), identity_(identity) {
  const auto guard = windows.fabric_.lock();
  windows.windows_.insert(identity, &window);
}

Windows::Registration::~Registration() {
  const auto guard = windows_.fabric_.lock();
  windows_.windows_.erase(identity_);
  if (fabric::Rdma* rdma = windows_.fabric_.rdma()) rdma->forget(identity_);
}

Outbox& Windows::outbox(int world_rank) {
  return outboxes_.try_emplace(world_rank, fabric_, fabric_.peer(world_rank)).first->second;
}

void Windows::receive(int from, std::span<const std::byte> message) noexcept {
  try {
    const std::optional<packet::Packet> packet = packet::parse(message);
    if (!packet || !route(from, *packet)) tell_user(compose("refused a damaged or stray packet from rank {}", {from}));
  } catch (const std::exception& error) {
    die(compose("cannot serve rank {}: {}", {from, error.what()}));
  }
}

bool Windows::route(int from, const packet::Packet& packet) {
  const packet::Header& header = packet.header;
  if (header.kind == Kind::define || header.kind == Kind::forget) return layouts_[from].update(packet);

  Window* window = header.window == 0 ? nullptr : windows_.find(header.window);
  if (window == nullptr || header.sender < 0 || header.sender >= window->group().size() ||
      window->group().world_rank(header.sender) != from) {
    return false;
  }
  if (is_answer(header.kind)) return window->traffic_.take_answer(packet);

  fabric::Peer& origin = fabric_.peer(from);
  if (is_fetch(header.kind) &&
      sizeof header + static_cast<std::size_t>(header.size) > origin.link().largest_message()) {
    return false;
  }
  const bool is_cached = header.shape >= packet::shape::first_slot;
  window->server_.serve(origin, packet, is_cached ? layouts_[from].find(header.shape) : nullptr);
  return true;
}

}  // namespace farside::rma
