#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/spin_lock.hpp"
#include "fabric/heap_view.hpp"

namespace farside::rma {

enum class LockKind : std::uint8_t { shared, exclusive };

/// A window's lock on one member. It is served in order of arrival, so nobody starves; readers that arrive one
/// after another hold it together. Each counter has exclusive claims in its low half and shared ones in its high.
class FairLock {
 public:
  struct Claim {
    LockKind kind;
    std::uint64_t earlier;
  };

  Claim claim(LockKind kind) noexcept { return {kind, claimed_.fetch_add(step(kind), std::memory_order_acquire)}; }
  [[nodiscard]] bool grants(Claim claim) const noexcept {
    const std::uint64_t outstanding = claim.earlier - released_.load(std::memory_order_acquire);
    return (claim.kind == LockKind::exclusive ? outstanding : outstanding & 0xffffffff) == 0;
  }
  /// Also a full fence.
  void release(LockKind kind) noexcept {
    released_.fetch_add(step(kind));
    fence_after_atomic();
  }

 private:
  static std::uint64_t step(LockKind kind) noexcept { return kind == LockKind::exclusive ? 1 : std::uint64_t{1} << 32; }

  std::atomic<std::uint64_t> claimed_{0};
  std::atomic<std::uint64_t> released_{0};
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

  alignas(cache_line) FairLock lock;
  alignas(cache_line) Tally completions{0};
  std::array<Tally, most_rounds> arrivals{};  ///< for each round of the barrier, the last one that the partner reached
  alignas(cache_line) RegionTable regions;

  Tally* posts() noexcept { return reinterpret_cast<Tally*>(this + 1); }
};

}  // namespace farside::rma
