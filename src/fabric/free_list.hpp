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

  /// A start is `phase` past a multiple of `unit`, which is a power of two.
  struct Alignment {
    std::uint64_t unit;
    std::uint64_t phase = 0;
  };
  /// For a large block. malloc's start just past a page boundary, and a copy takes half as long again if its
  /// destination is a few bytes further into its page than its source.
  static constexpr Alignment mid_page{4096, 2048};

  /// Returns the pages of that size which this has made wholly free.
  Range add(Range range, std::uint64_t page = 1);
  std::optional<std::uint64_t> take(std::uint64_t size, Alignment alignment);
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
