#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "base/descriptor.hpp"
#include "fabric/free_list.hpp"

namespace farside::fabric {

/// A place in one process's heap that means the same to every process of the machine. Never zero.
using Offset = std::uint64_t;

/// Opens another process's descriptor anew; the result is invalid where the kernel refuses.
Descriptor open_descriptor_of(pid_t process, int number, int flags);

/// A heap, mapped here. The heap is one unnamed, sparse file; its segment k is the bytes [2^k, 2^(k+1)), and is
/// mapped on first use. So an offset names its segment, and the address space in use follows the heap's size.
class HeapView {
 public:
  HeapView(pid_t owner, int descriptor) : owner_(owner), descriptor_(descriptor) {}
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

  /// For a forked child: from here on, writes stay in this process.
  void make_private() noexcept;

  static int segment_of(Offset offset) noexcept { return static_cast<int>(std::bit_width(offset)) - 1; }
  static constexpr int first_segment = 24;
  static constexpr int segment_limit = 47;

 private:
  std::byte* map(int segment);

  pid_t owner_;
  int descriptor_;
  std::array<std::atomic<std::byte*>, segment_limit> segments_{};
};

/// This process's memory that the others on its machine can map. Thread-safe.
class Heap {
 public:
  /// Freed memory beyond this goes back to the kernel.
  static constexpr std::size_t most_kept = std::size_t{64} << 20;

  Heap();

  /// Aligned to a cache line, and to a page from 16 KiB on. Not cleared. Throws Fault::no_memory.
  std::byte* allocate(std::size_t size);
  /// False, and nothing done, for an address that allocate() did not give.
  bool release(const void* address);

  HeapView& view() noexcept { return view_; }
  [[nodiscard]] int descriptor() const noexcept { return file_.number(); }

 private:
  std::optional<Offset> take(std::size_t size, std::size_t alignment);
  void add_segment(std::size_t size);
  void cool_down_to(std::size_t kept);

  Descriptor file_;
  HeapView view_;
  std::mutex mutex_;
  FreeList warm_;  // freed, and still in memory
  FreeList cold_;  // untouched, or returned to the kernel
  std::unordered_map<Offset, std::size_t> sizes_;
  std::uint64_t segments_in_use_ = 0;
};

/// Owns one allocation.
class Block {
 public:
  Block() = default;
  Block(Heap& heap, std::size_t size) : heap_(&heap), data_(heap.allocate(size)) {}
  Block(Block&& other) noexcept : heap_(other.heap_), data_(std::exchange(other.data_, nullptr)) {}
  Block& operator=(Block&& other) noexcept {
    std::swap(heap_, other.heap_);
    std::swap(data_, other.data_);
    return *this;
  }
  ~Block() {
    if (data_ != nullptr) heap_->release(data_);
  }

  [[nodiscard]] std::byte* data() const noexcept { return data_; }
  /// Zero for an empty block.
  [[nodiscard]] Offset offset() const noexcept {
    return data_ == nullptr ? 0 : heap_->view().offset_of(data_).value_or(0);
  }

 private:
  Heap* heap_ = nullptr;
  std::byte* data_ = nullptr;
};

}  // namespace farside::fabric
