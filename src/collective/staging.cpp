#include "collective/staging.hpp"

#include <algorithm>

namespace farside::collective {
namespace {

constexpr std::size_t most_warm = 8;

}  // namespace

Slot& Staging::take(int readers) {
  Slot& slot = warm_.empty() ? take_own() : *warm_.back();
  if (!warm_.empty()) warm_.pop_back();
  slot.readers.store(readers, std::memory_order_relaxed);
  return slot;
}

Slot& Staging::take_own() {
  const auto is_free = [](const Slot* slot) { return slot->readers.load(std::memory_order_acquire) == 0; };
  if (next_ == own_.size()) next_ = 0;
  if (own_.empty() || !is_free(own_[next_])) {
    const auto oldest = own_.begin() + static_cast<std::ptrdiff_t>(next_);
    if (const auto found = std::find_if(own_.begin(), own_.end(), is_free); found != own_.end()) {
      std::iter_swap(oldest, found);
    } else {
      const fabric::Block& block = blocks_.emplace_back(heap_, sizeof(Slot));
      own_.insert(oldest, new (block.data()) Slot({world_rank_, block.offset()}));
    }
  }
  return *own_[next_++];
}

void Staging::release(Slot& slot) {
  // The last reader needs no locked instruction, and so does not wait for the line.
  if (slot.readers.load(std::memory_order_acquire) > 1) {
    slot.readers.fetch_sub(1, std::memory_order_release);
  } else if (warm_.size() < most_warm) {
    warm_.push_back(&slot);
  } else {
    slot.readers.store(0, std::memory_order_release);
  }
}

}  // namespace farside::collective
