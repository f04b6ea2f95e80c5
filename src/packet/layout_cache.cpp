#include "packet/layout_cache.hpp"

#include <utility>

#include "layout/description.hpp"

namespace farside::packet {
namespace {

std::uint8_t shape_of(std::size_t slot) { return static_cast<std::uint8_t>(shape::first_slot + slot); }

/// Past the last slot for a shape that is none.
std::size_t slot_of(std::uint8_t shape) { return static_cast<std::size_t>(shape) - shape::first_slot; }

}  // namespace

std::uint8_t SentLayouts::shape_for(const layout::Layout& layout) {
  const std::uint64_t hash = layout.hash();
  for (std::size_t slot = 0; slot < cache_slots; ++slot) {
    if (hashes_[slot] != hash || slots_[slot].bytes == 0 || !(slots_[slot].layout == layout)) continue;
    slots_[slot].layout = layout;  // the next comparison with this very object is then immediate
    return shape_of(slot);
  }

  const std::size_t slot = std::exchange(next_, (next_ + 1) % cache_slots);
  description_ = layout::describe(layout);
  unsent_ = description_;
  bytes_ += description_.size() - slots_[slot].bytes;
  hashes_[slot] = hash;
  slots_[slot] = {layout, description_.size()};
  for (std::size_t oldest = next_; bytes_ > cache_bytes && oldest != slot; oldest = (oldest + 1) % cache_slots) {
    if (slots_[oldest].bytes == 0) continue;
    bytes_ -= std::exchange(slots_[oldest], {}).bytes;
    to_forget_.push_back(shape_of(oldest));
  }
  return newest_ = shape_of(slot);
}

bool ReceivedLayouts::update(const Packet& packet) {
  const std::size_t slot = slot_of(packet.header.shape);
  if (slot >= cache_slots) return false;
  if (slot >= slots_.size()) slots_.resize(slot + 1);
  slots_[slot].reset();
  if (packet.header.kind == Kind::forget) return true;

  description_.insert(description_.end(), packet.payload.begin(), packet.payload.end());
  if (std::ssize(description_) < packet.header.argument) return true;
  slots_[slot] = layout::parse_description(std::exchange(description_, {}));
  return slots_[slot].has_value();
}

const layout::Layout* ReceivedLayouts::find(std::uint8_t shape) const noexcept {
  if (slot_of(shape) >= slots_.size()) return nullptr;
  const std::optional<layout::Layout>& layout = slots_[slot_of(shape)];
  return layout ? &*layout : nullptr;
}

}  // namespace farside::packet
