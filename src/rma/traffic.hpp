#pragma once

#include <vector>

#include "rma/memory.hpp"
#include "rma/outbox.hpp"

namespace farside::rma {

class Windows;

/// How far a call completes operations.
enum class Until : std::uint8_t {
  local,            ///< the origin's buffers are free
  remote,           ///< they are applied at the target, which is woken if it computes
  remote_in_fence,  ///< the same, but the target is on its way into a call that polls, and is left alone
  local_in_fence,
};

/// The origin's side of a window: the operations and notices that are not complete when their call returns.
/// Not to be called under the fabric's lock, except take_answer().
class Traffic {
 public:
  Traffic(Windows& windows, Memory& memory, std::uint64_t identity);

  /// Whether nothing is pending.
  [[nodiscard]] bool idle() const noexcept { return idle_.load(std::memory_order_acquire); }
  /// Whether all packets to the target are applied, so that another route can't overtake them.
  bool has_drained(Target& target);

  /// Sends the stream from `offset` on as packets.
  void send(Target& target, const Operation& operation, Bytes offset);
  /// Leaves a copy to or from `there` to the epoch scheduler.
  void defer(Target& target, const Operation& operation, std::byte* there);

  /// A post, complete or arrive notice. It takes effect after the packets sent before it, and leaves at once.
  void notify(Target& target, const packet::Header& notice);
  /// For a target on another host. Operations may follow before the lock is granted; the target holds them.
  void request_lock(Target& target, LockKind kind);
  void request_unlock(Target& target);
  /// Ends a lock-all epoch on the far targets that it has touched.
  void request_unlock_all();

  void complete(Target& target, Until until);
  void complete_all(Until until);
  /// Throws if a target has refused an operation since the last call.
  void report_refusal() {
    if (refused_.load(std::memory_order_acquire)) [[unlikely]] {
      throw_refusal();
    }
  }

  /// False for an answer to nothing.
  bool take_answer(const packet::Packet& answer) noexcept;

 private:
  Flight& flight_to(Target& target);
  void send_unlock(Target& target);
  void mark_busy(Target& target);
  bool try_to_complete(Target& target, Until until, int polls);
  void forget_completed() noexcept;
  template <class Attempt>
  void wait_for(Attempt attempt);
  [[noreturn]] void throw_refusal();

  Windows& windows_;
  fabric::Fabric& fabric_;
  Memory& memory_;
  Signature signature_;
  std::atomic<bool> idle_{true};
  std::atomic<bool> refused_{false};
  std::vector<Target*> busy_;
  packet::Header refusal_;
};

}  // namespace farside::rma
