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

void Watch::select(const std::vector<Run>& runs, std::size_t others, std::vector<Touched>& selected) const {
  selected.clear();
  const auto offer = [&](const Run& run, Range range) {
    if (!covers(range)) {
      if (others == 0) return;
      --others;
    }
    selected.push_back({run.site, run.touch, range});
  };
  for (const Run& run : runs) {
    if (run.stride <= run.size) {
      offer(run, run.hull());
    } else if (run.count <= others || covers(run.hull())) {
      for (std::size_t i = 0; i < run.count; ++i)
        offer(run, {run.first + i * run.stride, run.first + i * run.stride + run.size});
    }
  }
  std::sort(selected.begin(), selected.end());
  std::size_t kept = 0;
  for (const Touched& next : selected) {
    Touched* last = kept > 0 ? &selected[kept - 1] : nullptr;
    if (last != nullptr && last->site == next.site && last->touch == next.touch &&
        last->range.end >= next.range.begin) {
      last->range.end = std::max(last->range.end, next.range.end);
    } else {
      selected[kept++] = next;
    }
  }
  selected.resize(kept);
}

}  // namespace farside::check
