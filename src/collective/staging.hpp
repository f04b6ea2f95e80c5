#pragma once

#include <atomic>
#include <vector>

#include "base/spin_lock.hpp"
#include "fabric/heap.hpp"
#include "layout/layout.hpp"

namespace farside::collective {

/// Room in the sender's heap for one piece of data, which any number of ranks on the host read in place.
struct Slot {
  static constexpr layout::Bytes capacity = 32 << 10;

  /// A reader's last touch.
  void release() noexcept {
    // The last reader needs no locked instruction, and so does not wait for the line.
    if (readers.load(std::memory_order_acquire) == 1) {
      readers.store(0, std::memory_order_release);
    } else {
      readers.fetch_sub(1, std::memory_order_release);
    }
  }

  alignas(cache_line) std::byte data[capacity];
  alignas(cache_line) std::atomic<int> readers{0};
};

/// This process's slots. The streams' windows bound how many are in use.
class Staging {
 public:
  struct Taken {
    Slot* slot = nullptr;
    fabric::Offset offset = 0;
  };

  explicit Staging(fabric::Heap& heap) : heap_(heap) {}

  /// A slot that is free again once that many readers have released it.
  Taken take(int readers);

 private:
  fabric::Heap& heap_;
  std::vector<fabric::Block> blocks_;
  std::vector<Taken> slots_;  // from next_ on, cyclically, in the order in which they were taken
  std::size_t next_ = 0;
};

}  // namespace farside::collective
