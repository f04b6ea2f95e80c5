#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/spin_lock.hpp"
#include "fabric/heap_view.hpp"

namespace farside::rma {

/// A `guest` is the shared lock that a lock-all epoch takes on another host at first use. The numbers cross the wire.
enum class LockKind : std::uint8_t { shared, exclusive, guest };

/// A window's lock on one member. It is served in order of arrival, so nobody starves; readers that arrive one
/// after another hold it together. Each counter has exclusive claims in its low half and shared ones in its high.
///
/// Guests come in no agreed order, while they hold other members' locks, so queueing behind an exclusive claim could
/// deadlock them. They stay out of the queue, and meet its exclusive holders at a door.
class FairLock {
 public:
  struct Claim {
    LockKind kind;
    std::uint64_t earlier;
  };

  explicit FairLock(bool has_guests) : has_guests_(has_guests) {}

  /// Not for a guest.
  Claim claim(LockKind kind) noexcept { return {kind, claimed_.fetch_add(step(kind), std::memory_order_acquire)}; }
  /// Once this has returned true, the lock is held.
  bool try_to_take(Claim claim) noexcept {
    const std::uint64_t outstanding = claim.earlier - released_.load(std::memory_order_acquire);
    if (claim.kind == LockKind::shared) return (outstanding & exclusive_half) == 0;
    std::uint32_t empty = 0;
    return outstanding == 0 && (!has_guests_ || door_.compare_exchange_strong(empty, held_exclusively));
  }

  [[nodiscard]] bool is_wanted_exclusively() const noexcept { return ((claimed_ - released_) & exclusive_half) != 0; }
  /// From now on, no exclusive claim is granted. The guest holds the lock once admits_guests().
  void add_guest() noexcept { door_ += one_guest; }
  [[nodiscard]] bool admits_guests() const noexcept { return (door_ & held_exclusively) == 0; }

  /// Also a full fence.
  void release(LockKind kind) noexcept {
    if (kind == LockKind::guest) {
      door_ -= one_guest;
      return;
    }
    if (kind == LockKind::exclusive && has_guests_) door_ -= held_exclusively;
    released_.fetch_add(step(kind));
  }

 private:
  static constexpr std::uint64_t exclusive_half = 0xffffffff;
  static constexpr std::uint32_t held_exclusively = 1;
  static constexpr std::uint32_t one_guest = 2;

  static std::uint64_t step(LockKind kind) noexcept { return kind == LockKind::exclusive ? 1 : exclusive_half + 1; }

  std::atomic<std::uint64_t> claimed_{0};
  std::atomic<std::uint64_t> released_{0};
  std::atomic<std::uint32_t> door_{0};
  bool has_guests_;
};

/// Where a dynamic window's sorted list of regions lies in its owner's heap.
struct RegionTable {
  SpinLock lock;
  fabric::Offset entries = 0;
  std::size_t count = 0;
};

/// Counts notices; it may wrap.
using Tally = std::atomic<std::uint32_t>;

inline bool has_reached(const Tally& tally, std::uint32_t goal) noexcept {
  return static_cast<std::int32_t>(tally.load(std::memory_order_acquire) - goal) >= 0;
}

/// One member's synchronisation state, in its heap. Neighbours write it directly, and handlers write it for the
/// others. It is followed by one tally for each neighbour, of that one's posts.
struct Control {
  static constexpr int most_rounds = 31;

  explicit Control(bool spans_hosts) : lock(spans_hosts) {}

  alignas(cache_line) FairLock lock;
  alignas(cache_line) Tally completions{0};
  std::array<Tally, most_rounds> arrivals{};  ///< for each round of the barrier, the last one that the partner reached
  alignas(cache_line) RegionTable regions;

  Tally* posts() noexcept { return reinterpret_cast<Tally*>(this + 1); }
};

}  // namespace farside::rma
