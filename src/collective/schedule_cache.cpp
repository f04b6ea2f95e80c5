#include "collective/schedule_cache.hpp"

#include <algorithm>

namespace farside::collective {
namespace {

constexpr std::size_t most_entries = 16;

}  // namespace

const Schedule* ScheduleCache::add(const Call& call, const Topology& topology, int rank, bool in_use) {
  if (!is_regular(call.kind)) {
    if (in_use) return nullptr;
    plan(call, topology, rank, {}, irregular_);
    return &irregular_;
  }
  std::unique_ptr<Schedule> schedule;
  if (entries_.size() < most_entries) {
    schedule = std::make_unique<Schedule>();
  } else {
    if (in_use) return nullptr;
    const auto oldest = std::min_element(entries_.begin(), entries_.end(),
                                         [](const Entry& a, const Entry& b) { return a.last_use < b.last_use; });
    schedule = std::move(oldest->schedule);
    entries_.erase(oldest);
  }
  plan(call, topology, rank, {}, *schedule);
  return entries_.insert(entries_.begin(), {key_of(call), ++uses_, std::move(schedule)})->schedule.get();
}

}  // namespace farside::collective
