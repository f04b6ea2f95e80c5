#pragma once

#include <unordered_map>
#include <vector>

#include "fabric/heap.hpp"
#include "shmem/segments.hpp"

namespace farside::shmem {

/// Every PE makes the same calls, and so gets the same offsets with no message. The heap doubles when it is full,
/// which is collective. It keeps the freed memory of its first segment, and gives the rest back to the kernel.
class SymmetricHeap {
 public:
  static constexpr std::size_t default_size = fabric::Heap::most_kept;

  /// Collective. Starts smaller if it must.
  SymmetricHeap(fabric::Heap& heap, Segments& segments, std::size_t first_size);

  /// Null, on every PE, if one of them has no room. The alignment is a power of two.
  std::byte* allocate(std::size_t size, std::size_t alignment);
  /// Throws for an address that allocate() did not give.
  [[nodiscard]] std::size_t size_of(const void* address) const;
  /// Keeps the first `kept` bytes of an allocation, and frees the others. Zero frees it altogether.
  void trim(const void* address, std::size_t kept);

 private:
  struct Arena {
    fabric::Block block;
    std::byte* start;
    std::size_t alignment;
    fabric::FreeList free;
  };
  struct Allocation {
    std::size_t arena;
    std::size_t size;
  };

  std::byte* take(std::size_t size, fabric::FreeList::Alignment alignment);
  bool grow(std::size_t wanted, std::size_t needed, std::size_t alignment);
  bool add_arena(std::size_t size, std::size_t alignment);

  fabric::Heap& heap_;
  Segments& segments_;
  std::vector<Arena> arenas_;
  std::unordered_map<const void*, Allocation> allocations_;
  std::size_t capacity_ = 0;
};

}  // namespace farside::shmem
