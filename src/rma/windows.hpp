#pragma once

#include <memory>
#include <unordered_map>

#include "base/handle_table.hpp"
#include "fabric/fabric.hpp"
#include "rma/lock_order.hpp"
#include "rma/outbox.hpp"
#include "rma/scheduler.hpp"

namespace farside::rma {

class Window;

/// What a process's windows share: it routes arriving packets to them, and keeps what belongs to each peer.
/// Used under the fabric's lock, and destroyed after the fabric has stopped.
class Windows final : public fabric::Receiver {
 public:
  explicit Windows(fabric::Fabric& fabric);
  Windows(const Windows&) = delete;
  Windows& operator=(const Windows&) = delete;
  ~Windows() override { windows_.clear(); }

  [[nodiscard]] fabric::Fabric& fabric() const noexcept { return fabric_; }
  Scheduler& scheduler() noexcept { return scheduler_; }
  LockOrder& lock_order() noexcept { return lock_order_; }
  Outbox& outbox(int world_rank);

  /// Routes a window's packets to it while it lives. Takes the fabric's lock itself.
  class Registration {
   public:
    Registration(Windows& windows, std::uint64_t identity, Window& window);
    Registration(const Registration&) = delete;
    Registration& operator=(const Registration&) = delete;
    ~Registration();

   private:
    Windows& windows_;
    std::uint64_t identity_;
  };

  void receive(int from, std::span<const std::byte> message) noexcept override;

 private:
  bool route(int from, const packet::Packet& packet);

  fabric::Fabric& fabric_;
  Scheduler scheduler_;
  LockOrder lock_order_{fabric_};
  HandleTable<std::uint64_t, Window> windows_;
  std::unordered_map<int, Outbox> outboxes_;
  std::unordered_map<int, packet::ReceivedLayouts> layouts_;
};

}  // namespace farside::rma
