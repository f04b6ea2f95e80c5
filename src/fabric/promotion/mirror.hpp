#pragma once

#include <sys/types.h>

#include <cstddef>
#include <mutex>

#include "fabric/promotion/table.hpp"

namespace farside::fabric {

/// A neighbour's promoted pages, mapped here. Thread-safe; use it, and what it returns, during a Visit.
class Mirror {
 public:
  struct Mapping {
    std::atomic<Serial> serial{0};
    Addresses pages;  ///< in the owner
    std::byte* here = nullptr;

    /// Where the owner's address is here, or would be if the mapping reached that far.
    [[nodiscard]] std::byte* translate(std::uintptr_t address) const noexcept {
      return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(here) + (address - pages.first));
    }
  };

  Mirror(pid_t owner, const PromotionTable& table) : owner_(owner), table_(table) {}
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;
  ~Mirror();

  /// A promotion that overlaps `wanted` and lies inside `memory`, or null.
  const Mapping* find(Addresses wanted, Addresses memory) noexcept;

 private:
  bool map(std::size_t slot, Serial serial) noexcept;

  pid_t owner_;
  const PromotionTable& table_;
  std::mutex mutex_;
  std::array<Mapping, PromotionTable::slot_count> mappings_{};
};

}  // namespace farside::fabric
