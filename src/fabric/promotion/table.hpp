// Promotion turns private pages of a window into shared ones, in place, so that neighbours can load and store them.
// This is what a process shows of it.
#pragma once

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "base/spin_lock.hpp"
#include "fabric/huge_pages.hpp"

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

/// Where promoted pages start in their file, so that its huge pages line up with their addresses.
inline std::size_t offset_in_file(Addresses pages) noexcept { return pages.first % huge_page; }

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

/// A process's visits. They are noted with the visitor, so that they cost no transfer of a cache line.
struct Visits {
  std::atomic<int> counted{0};
  std::atomic<bool> glancing{false};

  [[nodiscard]] bool any() const noexcept { return counted.load() != 0 || glancing.load(); }
};

class Visit {
 public:
  /// Waits until the table is not frozen. The caller must hold no stripes.
  Visit(Visits& visits, const PromotionTable& table) noexcept : count_(visits.counted) {
    for (count_.fetch_add(1); table.frozen.load(); count_.fetch_add(1)) [[unlikely]] {
        count_.fetch_sub(1, std::memory_order_release);
        while (table.frozen.load(std::memory_order_relaxed)) sched_yield();
      }
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() { count_.fetch_sub(1, std::memory_order_release); }

 private:
  std::atomic<int>& count_;
};

/// A visit to promoted pages that costs two plain stores, for a program that calls from one thread at a time. The
/// fence that it lacks is supplied by an owner that demotes, through membarrier().
class Glance {
 public:
  explicit Glance(Visits& visits) noexcept : glancing_(visits.glancing) {
    glancing_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  Glance(const Glance&) = delete;
  Glance& operator=(const Glance&) = delete;
  ~Glance() { glancing_.store(false, std::memory_order_release); }

  /// Whether this process may glance. The first call is quickest before it has a second thread.
  static bool allowed() noexcept;
  /// Fences every process that may. False if the kernel refuses.
  static bool fence_all() noexcept;

 private:
  std::atomic<bool>& glancing_;
};

}  // namespace farside::fabric
