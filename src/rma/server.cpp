#include "rma/server.hpp"

#include <algorithm>

#include "fabric/net/rdma.hpp"
#include "packet/handlers.hpp"
#include "rma/local_access.hpp"

namespace farside::rma {
namespace {

using fabric::Channel;
using packet::Header;
using packet::Kind;

/// How long a guest gives way to exclusive claims. Past that, they may well be waiting for what the guest holds.
constexpr std::chrono::milliseconds guests_patience{50};

LockKind lock_kind_of(const Header& notice) { return static_cast<LockKind>(std::clamp<Bytes>(notice.argument, 0, 2)); }

Header answer_to(const Header& request, Kind kind, int own_rank) {
  return {
      .kind = kind, .sender = own_rank, .window = request.window, .argument = request.argument, .size = request.size};
}

void send_answer(fabric::Peer& origin, const Header& answer, fabric::ByteSpan payload = {}) {
  origin.send(Channel::window, std::as_bytes(std::span(&answer, 1)), payload);
}

}  // namespace

void apply_notice(const Header& notice, Control& control, Tally& posts) noexcept {
  if (notice.kind == Kind::post) {
    posts.fetch_add(1, std::memory_order_release);
  } else if (notice.kind == Kind::complete) {
    control.completions.fetch_add(1, std::memory_order_release);
  } else if (notice.kind == Kind::arrive && notice.size >= 0 && notice.size < Control::most_rounds) {
    control.arrivals[notice.size].store(static_cast<std::uint32_t>(notice.argument), std::memory_order_release);
  }
}

void Server::serve(fabric::Peer& origin, const packet::Packet& packet, const layout::Layout* cached) {
  const auto claimant =
      std::find_if(waiting_.begin(), waiting_.end(), [&](const Claimant& each) { return each.origin == &origin; });
  if (claimant != waiting_.end() && (is_access(packet.header.kind) || packet.header.kind == Kind::unlock)) {
    claimant->held.push_back({packet.header,
                              packet.stream,
                              {packet.payload.begin(), packet.payload.end()},
                              cached == nullptr ? std::nullopt : std::optional(*cached)});
  } else if (packet.header.kind == Kind::lock) {
    Claimant fresh{&origin, packet.header, {lock_kind_of(packet.header), 0}, std::chrono::steady_clock::now(), false,
                   {}};
    if (fresh.claim.kind != LockKind::guest) fresh.claim = memory_.self().control->lock.claim(fresh.claim.kind);
    if (try_to_grant(fresh)) return;
    if (waiting_.empty()) fabric_.start(*this);
    waiting_.push_back(fresh);
  } else {
    apply(origin, packet, cached);
  }
}

fabric::Task::State Server::advance() noexcept {
  const std::size_t granted = waiting_.remove_if([&](Claimant& claimant) { return try_to_grant(claimant); });
  if (waiting_.empty()) return State::done;
  return granted > 0 ? State::moved : State::blocked;  // a neighbour that unlocks sends no message
}

bool Server::try_to_lock(Claimant& claimant) {
  FairLock& lock = memory_.self().control->lock;
  if (claimant.claim.kind != LockKind::guest) return lock.try_to_take(claimant.claim);
  if (!claimant.at_door) {
    if (lock.is_wanted_exclusively() && std::chrono::steady_clock::now() - claimant.since < guests_patience)
      return false;
    lock.add_guest();
    claimant.at_door = true;
  }
  return lock.admits_guests();
}

bool Server::try_to_grant(Claimant& claimant) {
  if (!try_to_lock(claimant)) return false;
  for (const Held& held : claimant.held) {
    apply(*claimant.origin, {held.header, held.stream, held.payload}, held.layout ? &*held.layout : nullptr);
  }
  // Last, so that the grant also says that the held packets are applied.
  send_answer(*claimant.origin, answer_to(claimant.request, Kind::granted, memory_.group().self()));
  return true;
}

void Server::apply(fabric::Peer& origin, const packet::Packet& packet, const layout::Layout* cached) {
  const Header& header = packet.header;
  if (is_access(header.kind)) return access(origin, packet, cached);
  if (header.kind == Kind::ask_key) return give_key(origin, header);
  Control& control = *memory_.self().control;
  if (header.kind == Kind::unlock) return control.lock.release(lock_kind_of(header));
  apply_notice(header, control, memory_.posts_of(memory_.member(header.sender)));
}

void Server::give_key(fabric::Peer& origin, const Header& request) {
  const Target& self = memory_.self();
  Header answer = answer_to(request, Kind::key, self.rank);
  answer.argument = self.address;
  // A dynamic window has no size, and so no key: only its owner can check an access.
  const std::span memory(reinterpret_cast<std::byte*>(self.address), static_cast<std::size_t>(self.size));
  fabric::Rdma* rdma = fabric_.rdma();
  send_answer(origin, answer, rdma == nullptr ? fabric::ByteSpan() : rdma->expose(request.window, memory));
}

void Server::access(fabric::Peer& origin, const packet::Packet& packet, const layout::Layout* cached) {
  const Header& header = packet.header;
  const Target& self = memory_.self();
  const std::optional<layout::Array> array = packet::array_of(packet, cached);
  if (!array || !exposes(*array, packet)) {
    const Kind refusal = is_fetch(header.kind) ? Kind::refused_fetch : Kind::refused_store;
    return send_answer(origin, answer_to(header, refusal, self.rank));
  }

  const layout::Destination target{reinterpret_cast<std::byte*>(self.address + header.argument), *array};
  if (header.kind == Kind::get && array->dense()) {
    const std::span bytes(target.first_byte() + packet.stream.offset, static_cast<std::size_t>(header.size));
    return send_answer(origin, answer_to(header, Kind::reply, self.rank), bytes);
  }
  const auto handle = [&](std::byte* reply) {
    if (!is_atomic(header.kind)) return packet::apply(packet, target, reply);
    const auto guard = exclude_others(self, *array, header.argument, packet.stream.offset, header.size);
    packet::apply(packet, target, reply);
  };
  if (!is_fetch(header.kind)) return handle(nullptr);
  origin.send(Channel::window, sizeof header + static_cast<std::size_t>(header.size),
              [&](std::byte* room) { handle(packet::write_prefix(room, answer_to(header, Kind::reply, self.rank))); });
}

bool Server::exposes(const layout::Array& array, const packet::Packet& access) const {
  const Bytes start = access.header.argument;
  const std::optional<packet::Reach> reach = packet::reach_of(array, start);
  if (!reach) return false;
  if (memory_.flavour() != Flavour::dynamic) return reach->first >= 0 && reach->end <= memory_.self().size;

  // Each packet checks the ends of the whole array, so that one which overshoots is refused in all its pieces.
  const RegionView regions = Memory::regions_of(memory_.self());
  return regions.covers(*reach) || (!array.dense() && regions.covers({reach->first, reach->first + 1}) &&
                                    regions.covers({reach->end - 1, reach->end}) &&
                                    regions.covers(array, start, access.stream.offset, access.header.size));
}

}  // namespace farside::rma
