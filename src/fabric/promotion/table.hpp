// Promotion turns private pages of a window into shared ones, in place, so that neighbours can load and store them.
// This is what a process shows of it.
#pragma once

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "base/spin_lock.hpp"

namespace farside::fabric {

/// The addresses [first, end) of one process.
struct Addresses {
  std::uintptr_t first = 0;
  std::uintptr_t end = 0;

  static Addresses of(const void* start, std::size_t size) noexcept {
    return {reinterpret_cast<std::uintptr_t>(start), reinterpret_cast<std::uintptr_t>(start) + size};
  }
  [[nodiscard]] std::size_t size() const noexcept { return end > first ? end - first : 0; }
  [[nodiscard]] Addresses within(Addresses other) const noexcept {
    return {first > other.first ? first : other.first, end < other.end ? end : other.end};
  }
  [[nodiscard]] bool overlaps(Addresses other) const noexcept { return within(other).size() > 0; }
  [[nodiscard]] bool contains(Addresses other) const noexcept { return first <= other.first && other.end <= end; }
  [[nodiscard]] Addresses whole_pages() const noexcept {
    const auto page = static_cast<std::uintptr_t>(getpagesize());
    return {(first + page - 1) / page * page, end / page * page};
  }
};

/// Names one promotion for all time, and its slot. Zero is none.
using Serial = std::uint64_t;

/// Only the owner writes the slots. Whoever reads one, or touches the owner's private or promoted memory, does so
/// during a Visit: before the owner changes a mapping, it waits until the visits under way have ended.
struct PromotionTable {
  static constexpr std::size_t slot_count = 64;
  static std::size_t slot_of(Serial serial) noexcept { return serial % slot_count; }

  struct Slot {
    std::atomic<Serial> serial{0};
    Addresses pages;
    int file = -1;  ///< the owner's descriptor
  };

  /// Asks the owner to promote what it can of the memory.
  void wish_for(Addresses memory) noexcept {
    wish_lock.lock();
    wish = memory;
    wished.store(true, std::memory_order_relaxed);
    wish_lock.unlock();
  }

  alignas(cache_line) std::atomic<bool> frozen{false};  ///< no visit may begin
  std::atomic<bool> wished{false};
  std::atomic<std::uint64_t> slots_in_use{0};  ///< a bit for each
  SpinLock wish_lock;
  Addresses wish;
  alignas(cache_line) std::array<Slot, slot_count> slots{};
};

/// Counts a process's visits. It lies with the visitor, so that visits cost no transfer of a cache line.
using VisitCount = std::atomic<int>;

class Visit {
 public:
  explicit Visit(VisitCount& count) noexcept : count_(count) { count_.fetch_add(1); }
  /// Waits until the table is not frozen. The caller must hold no stripes.
  Visit(VisitCount& count, const PromotionTable& table) noexcept : Visit(count) {
    while (table.frozen.load()) [[unlikely]] {
        count_.fetch_sub(1, std::memory_order_release);
        while (table.frozen.load(std::memory_order_relaxed)) sched_yield();
        count_.fetch_add(1);
      }
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() { count_.fetch_sub(1, std::memory_order_release); }

 private:
  VisitCount& count_;
};

}  // namespace farside::fabric
