#include "collective/staging.hpp"

#include <algorithm>

namespace farside::collective {

Staging::Taken Staging::take(int readers) {
  const auto is_free = [](const Taken& taken) { return taken.slot->readers.load(std::memory_order_acquire) == 0; };
  if (next_ == slots_.size()) next_ = 0;
  if (slots_.empty() || !is_free(slots_[next_])) {
    const auto oldest = slots_.begin() + static_cast<std::ptrdiff_t>(next_);
    if (const auto found = std::find_if(slots_.begin(), slots_.end(), is_free); found != slots_.end()) {
      std::iter_swap(oldest, found);
    } else {
      const fabric::Block& block = blocks_.emplace_back(heap_, sizeof(Slot));
      slots_.insert(oldest, {new (block.data()) Slot, block.offset()});
    }
  }
  const Taken taken = slots_[next_++];
  taken.slot->readers.store(readers, std::memory_order_relaxed);
  return taken;
}

}  // namespace farside::collective
