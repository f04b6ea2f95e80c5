#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace farside::fabric {

/// Free ranges of offsets, best fit first. Neighbours merge, except across a power of two, where segments meet.
class FreeList {
 public:
  struct Range {
    std::uint64_t start;
    std::uint64_t size;
  };

  void add(Range range);
  std::optional<std::uint64_t> take(std::uint64_t size, std::uint64_t alignment);
  /// The list must not be empty.
  Range take_largest();
  [[nodiscard]] std::uint64_t total() const noexcept { return total_; }

 private:
  void insert(Range range);
  void erase(Range range);

  std::map<std::uint64_t, std::uint64_t> size_at_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> by_size_;
  std::uint64_t total_ = 0;
};

}  // namespace farside::fabric
