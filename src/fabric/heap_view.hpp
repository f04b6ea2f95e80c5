#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>

#include "base/descriptor.hpp"

namespace farside::fabric {

/// A place in one process's heap that means the same to every process of the machine. Never zero.
using Offset = std::uint64_t;

/// A heap, mapped here. The heap is one unnamed, sparse file; its segment k is the bytes [2^k, 2^(k+1)), and is
/// mapped on first use. So an offset names its segment, and the address space in use follows the heap's size.
class HeapView {
 public:
  /// The file is the owner's descriptor of that number. What a forked child writes to a view stays in the child.
  HeapView(pid_t owner, int descriptor);
  HeapView(const HeapView&) = delete;
  HeapView& operator=(const HeapView&) = delete;
  ~HeapView();

  /// Thread-safe. Throws Fault::no_memory if the segment can't be mapped.
  std::byte* at(Offset offset) {
    const int segment = segment_of(offset);
    std::byte* start = segments_[segment].load(std::memory_order_acquire);
    if (start == nullptr) [[unlikely]] {
      start = map(segment);
    }
    return start + (offset - (Offset{1} << segment));
  }
  template <class T>
  T& object_at(Offset offset) {
    return *reinterpret_cast<T*>(at(offset));
  }

  /// Nothing unless all `size` bytes lie in one mapped segment.
  [[nodiscard]] std::optional<Offset> offset_of(const void* address, std::size_t size = 0) const noexcept;

  static int segment_of(Offset offset) noexcept { return static_cast<int>(std::bit_width(offset)) - 1; }
  static constexpr int first_segment = 24;
  static constexpr int segment_limit = 47;

 private:
  std::byte* map(int segment);
  void make_private() noexcept;
  [[nodiscard]] Descriptor open_file() const;

  pid_t owner_;
  int descriptor_;
  bool own_;
  std::array<std::atomic<std::byte*>, segment_limit> segments_{};
};

}  // namespace farside::fabric
