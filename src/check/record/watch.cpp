#include "check/record/watch.hpp"

#include <algorithm>

namespace farside::check {

using model::Range;

void RangeSet::add(Range range) {
  auto next = ends_.upper_bound(range.begin);
  if (next != ends_.begin() && std::prev(next)->second >= range.begin) --next;
  if (next != ends_.end() && next->first <= range.begin && next->second >= range.end) return;
  for (; next != ends_.end() && next->first <= range.end; next = ends_.erase(next)) {
    range = {std::min(range.begin, next->first), std::max(range.end, next->second)};
  }
  ends_.emplace_hint(next, range.begin, range.end);
}

bool RangeSet::overlaps(Range range) const {
  const auto next = ends_.lower_bound(range.end);
  return next != ends_.begin() && std::prev(next)->second > range.begin;
}

void Watch::follow(const model::Event& event, const Range* range) {
  using Kind = model::Event::Kind;
  if (event.kind == Kind::attach || event.kind == Kind::alias) {
    regions_.emplace(event.object, *range);
    windows_.add(*range);
  } else if (event.kind == Kind::detach || event.kind == Kind::close) {
    std::erase_if(regions_, [&](const auto& region) {
      return region.first == event.object && (event.kind == Kind::close || region.second.begin == event.value);
    });
    windows_.clear();
    for (const auto& [window, region] : regions_) windows_.add(region);
  }
}

void Watch::select(std::vector<Run>& runs, std::size_t others) const {
  std::erase_if(runs, [&](const Run& run) {
    if (covers(run.blocks.hull())) return false;
    if (others == 0) return true;
    --others;
    return false;
  });
  std::sort(runs.begin(), runs.end());
  std::size_t kept = 0;
  for (const Run& next : runs) {
    if (kept == 0 || !runs[kept - 1].absorb(next)) runs[kept++] = next;
  }
  runs.resize(kept);
}

}  // namespace farside::check
