#include "fabric/free_list.hpp"

#include <algorithm>
#include <bit>

namespace farside::fabric {

FreeList::Range FreeList::add(Range range, std::uint64_t page) {
  const std::uint64_t start = range.start;
  const std::uint64_t end = range.start + range.size;
  if (const auto next = size_at_.find(end); next != size_at_.end() && !std::has_single_bit(end)) {
    range.size += next->second;
    erase({next->first, next->second});
  }
  if (auto previous = size_at_.lower_bound(range.start); previous != size_at_.begin()) {
    --previous;
    const Range before{previous->first, previous->second};
    if (before.start + before.size == range.start && !std::has_single_bit(range.start)) {
      erase(before);
      range = {before.start, before.size + range.size};
    }
  }
  insert(range);
  const auto down = [page](std::uint64_t offset) { return offset / page * page; };
  const std::uint64_t first = std::max(down(start), down(range.start + page - 1));
  const std::uint64_t last = std::min(down(end + page - 1), down(range.start + range.size));
  return {first, std::max(first, last) - first};
}

std::optional<std::uint64_t> FreeList::take(std::uint64_t size, Alignment alignment) {
  const auto padding = [&](std::uint64_t start) { return (alignment.phase - start) & (alignment.unit - 1); };
  auto fit = by_size_.lower_bound({size, 0});
  if (fit != by_size_.end() && fit->first - size < padding(fit->second)) {
    fit = by_size_.lower_bound({size + alignment.unit, 0});
  }
  if (fit == by_size_.end()) return std::nullopt;

  const Range range{fit->second, fit->first};
  const std::uint64_t start = range.start + padding(range.start);
  erase(range);
  insert({range.start, start - range.start});
  insert({start + size, range.start + range.size - (start + size)});
  return start;
}

FreeList::Range FreeList::take_largest() {
  const Range range{by_size_.rbegin()->second, by_size_.rbegin()->first};
  erase(range);
  return range;
}

void FreeList::insert(Range range) {
  if (range.size == 0) return;
  size_at_.emplace(range.start, range.size);
  by_size_.emplace(range.size, range.start);
  total_ += range.size;
}

void FreeList::erase(Range range) {
  size_at_.erase(range.start);
  by_size_.erase({range.size, range.start});
  total_ -= range.size;
}

}  // namespace farside::fabric
