#pragma once

#include <chrono>
#include <list>
#include <vector>

#include "rma/memory.hpp"

namespace farside::rma {

/// Applies a post, complete or arrive notice to a member's control block. `posts` counts the sender's posts there.
void apply_notice(const packet::Header& notice, Control& control, Tally& posts) noexcept;

/// The target's side of a window: applies other members' packets, and takes the lock for those on other hosts.
/// Used under the fabric's lock.
class Server final : public fabric::Task {
 public:
  Server(fabric::Fabric& fabric, Memory& memory) : fabric_(fabric), memory_(memory) {}

  /// `cached` is the layout that the packet's shape names, if any.
  void serve(fabric::Peer& origin, const packet::Packet& packet, const layout::Layout* cached);

  State advance() noexcept override;

 private:
  /// A packet that came behind a lock request.
  struct Held {
    packet::Header header;
    packet::Stream stream;
    std::vector<std::byte> payload;
    std::optional<layout::Layout> layout;
  };
  struct Claimant {
    fabric::Peer* origin;
    packet::Header request;
    FairLock::Claim claim;
    std::chrono::steady_clock::time_point since;
    bool at_door;
    std::vector<Held> held;
  };

  void apply(fabric::Peer& origin, const packet::Packet& packet, const layout::Layout* cached);
  void give_key(fabric::Peer& origin, const packet::Header& request);
  void access(fabric::Peer& origin, const packet::Packet& packet, const layout::Layout* cached);
  [[nodiscard]] bool exposes(const layout::Array& array, const packet::Packet& access) const;
  bool try_to_lock(Claimant& claimant);
  bool try_to_grant(Claimant& claimant);

  fabric::Fabric& fabric_;
  Memory& memory_;
  std::list<Claimant> waiting_;
};

}  // namespace farside::rma
