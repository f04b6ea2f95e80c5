#pragma once

#include <atomic>
#include <vector>

#include "base/spin_lock.hpp"
#include "collective/message.hpp"
#include "fabric/heap.hpp"

namespace farside::collective {

/// Room in some rank's heap for one piece of data, which any number of ranks on the host read in place.
struct Slot {
  static constexpr Bytes capacity = 32 << 10;

  explicit Slot(HeapAddress where) noexcept : address(where) {}

  alignas(cache_line) std::byte data[capacity];
  /// At zero, it is its owner's to use again.
  alignas(cache_line) std::atomic<int> readers{0};
  HeapAddress address;
};

/// The slots that this process may fill. The streams' windows bound how many are in use; each rank keeps a few more.
class Staging {
 public:
  Staging(fabric::Heap& heap, int world_rank) : heap_(heap), world_rank_(world_rank) {}

  /// A slot that is free again once that many readers have released it.
  Slot& take(int readers);
  /// A reader's last touch.
  void release(Slot& slot);

 private:
  Slot& take_own();

  fabric::Heap& heap_;
  int world_rank_;
  std::vector<fabric::Block> blocks_;
  std::vector<Slot*> own_;  // from next_ on, cyclically, in the order in which they were taken
  std::size_t next_ = 0;
  /// Slots of any rank's that this one was the last to read. Their lines are in its cache, so to fill one takes
  /// nothing from another core.
  std::vector<Slot*> warm_;
};

}  // namespace farside::collective
