#include "collective/schedule_cache.hpp"

#include <algorithm>

namespace farside::collective {
namespace {

constexpr std::size_t most_entries = 16;

/// Offers each number in turn, for as long as `accept` says yes.
template <class Accept>
bool all_details(const Call& call, Accept accept) {
  const auto accept_size = [&](const auto& block) { return accept(block.array.size()); };
  const auto all_of = [&](auto list, auto each) {
    return accept(std::ssize(list)) && std::all_of(list.begin(), list.end(), each);
  };
  return all_of(call.inputs, accept_size) && all_of(call.outputs, accept_size) && all_of(call.shares, accept) &&
         all_of(call.targets, accept) && all_of(call.sources, accept);
}

}  // namespace

bool ScheduleCache::has_details(const Call& call, const std::vector<Bytes>& details) noexcept {
  auto next = details.begin();  // Each list's length comes first, so this cannot run past the end.
  return all_details(call, [&](Bytes detail) { return *next++ == detail; });
}

const Schedule* ScheduleCache::add(const Call& call, const Topology& topology, int rank, bool in_use) {
  Entry entry;
  if (entries_.size() < most_entries) {
    entry.schedule = std::make_unique<Schedule>();
  } else {
    if (in_use) return nullptr;
    const auto oldest = std::min_element(entries_.begin(), entries_.end(),
                                         [](const Entry& a, const Entry& b) { return a.last_use < b.last_use; });
    std::iter_swap(oldest, entries_.end() - 1);
    entry = std::move(entries_.back());
    entries_.pop_back();
  }
  plan(call, topology, rank, {}, *entry.schedule);
  entry.key = key_of(call);
  entry.last_use = ++uses_;
  entry.details.clear();
  if (!is_regular(call.kind)) {
    all_details(call, [&](Bytes detail) {
      entry.details.push_back(detail);
      return true;
    });
  }
  return entries_.emplace_back(std::move(entry)).schedule.get();
}

}  // namespace farside::collective
