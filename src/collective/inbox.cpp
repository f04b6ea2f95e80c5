#include "collective/inbox.hpp"

namespace farside::collective {

void Inbox::make_room(std::size_t length) {
  // With half of the room free afterwards, each byte is moved a constant number of times on average.
  const std::size_t used = tail_ - head_;
  std::unique_ptr<std::byte[]> larger;
  if (2 * (used + length) > capacity_) {
    capacity_ = std::max(2 * (used + length), capacity_ + capacity_ / 2);
    larger = std::make_unique_for_overwrite<std::byte[]>(capacity_);
  }
  if (used > 0) std::memmove(larger != nullptr ? larger.get() : records_.get(), records_.get() + head_, used);
  if (larger != nullptr) records_ = std::move(larger);
  head_ = 0;
  tail_ = used;
}

}  // namespace farside::collective
