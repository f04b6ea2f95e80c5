#include "rma/regions.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "layout/transfer.hpp"

namespace farside::rma {
namespace {

using layout::Bytes;

/// Regions are sorted by both ends: an empty one may share its address with another.
bool precedes(const Region& a, const Region& b) { return std::pair(a.first, a.end) < std::pair(b.first, b.end); }

}  // namespace

std::span<Region> OwnRegions::entries() const noexcept {
  return {reinterpret_cast<Region*>(storage_.data()), table_.count};
}

Region OwnRegions::attach(void* base, Bytes size) {
  Region region{reinterpret_cast<Bytes>(base), 0, 0};
  if (size < 0 || __builtin_add_overflow(region.first, size, &region.end)) {
    fail(Fault::size, "{} is not a size that can be attached", size);
  }
  if (base == nullptr && size > 0) fail(Fault::base, "the address of the {} bytes is null", size);
  region.offset = heap_.view().offset_of(base, static_cast<std::size_t>(size)).value_or(0);

  const std::scoped_lock lock(table_.lock);
  if (table_.count == capacity_) {
    fabric::Block larger(heap_, (2 * capacity_ + 8) * sizeof(Region));
    std::copy(entries().begin(), entries().end(), reinterpret_cast<Region*>(larger.data()));
    storage_ = std::move(larger);
    capacity_ = 2 * capacity_ + 8;
    table_.entries = storage_.offset();
  }

  Region* const first = entries().data();
  Region* const last = first + table_.count;
  Region* const place = std::upper_bound(first, last, region, precedes);
  for (const Region* other = place == first ? place : place - 1; other != last && other <= place; ++other) {
    if (other->first < region.end && region.first < other->end) {
      fail(Fault::attach, "the {} bytes at {} overlap the {} bytes attached at {:#x}", size, base,
           other->end - other->first, other->first);
    }
  }
  std::copy_backward(place, last, last + 1);
  *place = region;
  ++table_.count;
  return region;
}

Region OwnRegions::detach(const void* base) {
  const auto address = reinterpret_cast<Bytes>(base);
  const std::scoped_lock lock(table_.lock);
  const std::span<Region> all = entries();
  const auto place = std::lower_bound(all.begin(), all.end(), Region{address, address, 0}, precedes);
  if (place == all.end() || place->first != address) fail(Fault::base, "no memory is attached at {}", base);
  const Region region = *place;
  std::copy(place + 1, all.end(), place);
  --table_.count;
  return region;
}

std::optional<Region> RegionView::find(packet::Reach reach) const {
  const std::scoped_lock lock(table_.lock);
  if (table_.count == 0) return std::nullopt;
  const std::span all(&heap_.object_at<Region>(table_.entries), table_.count);
  const auto region =
      std::partition_point(all.begin(), all.end(), [&](const Region& each) { return each.end <= reach.first; });
  if (region == all.end() || reach.first < region->first || region->end < reach.end) return std::nullopt;
  return *region;
}

bool RegionView::covers(packet::Reach reach) const {
  while (reach.first < reach.end) {
    const std::optional<Region> region = find({reach.first, reach.first + 1});
    if (!region) return false;
    reach.first = region->end;
  }
  return true;
}

bool RegionView::covers(const layout::Array& array, Bytes start, Bytes offset, Bytes size) const {
  std::array<layout::Run, 64> room{};
  for (const Bytes end = offset + size; offset < end;) {
    for (const layout::Run& run : layout::list_runs(array, offset, end - offset, room)) {
      if (!covers({start + run.offset, start + run.offset + run.length})) return false;
      offset += run.length;
    }
  }
  return true;
}

}  // namespace farside::rma
