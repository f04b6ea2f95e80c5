#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/spin_lock.hpp"
#include "fabric/free_list.hpp"
#include "fabric/heap_view.hpp"

namespace farside::fabric {

/// This process's memory that the others on its machine can map. Thread-safe.
class Heap {
 public:
  /// Freed memory beyond this goes back to the kernel.
  static constexpr std::size_t most_kept = std::size_t{64} << 20;

  /// There is one, and it is never destroyed: a program may use what it allocated even after MPI has ended.
  static Heap& of_process();

  /// Aligned to a cache line, and to 2 KiB from 16 KiB on. Not cleared. Throws Fault::no_memory.
  std::byte* allocate(std::size_t size);
  /// False, and nothing done, for an address that allocate() did not give.
  bool release(const void* address);

  HeapView& view() noexcept { return view_; }
  [[nodiscard]] int descriptor() const noexcept { return file_.number(); }
  /// A random number that is part of the file's name.
  [[nodiscard]] std::uint64_t token() const noexcept { return token_; }
  /// Whether that descriptor of that process is the heap with the token. In another PID namespace it need not be.
  static bool is_at(pid_t process, int descriptor, std::uint64_t token);

 private:
  struct Allocation {
    std::byte* data;
    std::size_t size;
    bool spare;
  };

  Heap();
  std::optional<Offset> take(std::size_t size, FreeList::Alignment alignment);
  void add_segment(std::size_t size);
  void cool_down_to(std::size_t kept);

  std::uint64_t token_;
  Descriptor file_;
  HeapView view_;
  SpinLock lock_;
  FreeList warm_;  // freed, and still in memory
  FreeList cold_;  // untouched, or returned to the kernel
  std::unordered_map<const void*, Allocation> allocations_;
  // Small blocks that were just freed, by their number of cache lines. Merging them would take longer than malloc.
  std::array<std::vector<Allocation*>, 65> spares_;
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
