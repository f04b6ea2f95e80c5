#include "check/analyse/shadow.hpp"

#include <utility>

namespace farside::check {
namespace {

using model::Actor;
using model::Range;

constexpr std::size_t fewest_ranges_kept_whole = 16;
constexpr std::size_t most_wholes = 64;

bool ordered(const Use& earlier, const Use& later, const Clock& now) {
  if (earlier.issued == later.issued || earlier.done(now)) return true;
  return earlier.route && earlier.route == later.route &&
         model::fence_orders(earlier.party.access, later.party.access) &&
         earlier.route->fenced.done(earlier.issued, now);
}

/// Whether whatever conflicts with `earlier` also conflicts with `later`.
bool conflicts_as_widely(const Party& earlier, const Party& later) {
  const model::Access& before = earlier.access;
  const model::Access& after = later.access;
  if (after.actor == Actor::program && (before.actor != Actor::program || earlier.rank != later.rank)) return false;
  return (after.writes || !before.writes) && (!after.atomic || after.atomic == before.atomic);
}

/// Whether `later` cannot be complete before `earlier` is.
bool completes_no_sooner(const Use& earlier, const Use& later) {
  return later.pending && earlier.route == later.route && earlier.issued.thread == later.issued.thread &&
         earlier.issued.tick <= later.issued.tick &&
         model::stage_of(earlier.party.access) == model::stage_of(later.party.access) &&
         (!later.shortcut || later.shortcut == earlier.shortcut);
}

/// Whether it can be dropped; if not, spares the marks that tell when it is complete.
bool is_past(const Use& use, const Clock& floor) {
  if (use.done(floor)) return true;
  if (!use.pending) return false;
  use.route->timeline(model::stage_of(use.party.access)).keep(use.issued);
  use.route->fenced.keep(use.issued);
  if (use.shortcut) use.shortcut->keep(use.issued);
  return false;
}

}  // namespace

std::vector<Range> sorted_ranges(std::span<const model::Blocks> blocks) {
  std::vector<Range> ranges;
  for (const model::Blocks& part : blocks) {
    for (std::uint64_t i = 0; i < part.count; ++i) ranges.push_back(part[i]);
  }
  if (blocks.size() <= 1) return ranges;
  std::sort(ranges.begin(), ranges.end());
  auto last = ranges.begin();
  for (const Range& next : ranges) {
    if (next.begin > last->end) *++last = next;
    last->end = std::max(last->end, next.end);
  }
  ranges.erase(last + 1, ranges.end());
  return ranges;
}

bool Use::done(const Clock& now) const {
  if (!pending) return now.covers(issued);
  return route->timeline(model::stage_of(party.access)).done(issued, now) || (shortcut && shortcut->done(issued, now));
}

bool Use::done() const {
  return !pending || route->timeline(model::stage_of(party.access)).done(issued) ||
         (shortcut && shortcut->done(issued));
}

Shadow::Pieces::iterator Shadow::split_at(std::uint64_t address) {
  const auto next = pieces_.lower_bound(address);
  if (next == pieces_.begin() || (next != pieces_.end() && next->first == address)) return next;
  Piece& before = std::prev(next)->second;
  if (before.end <= address) return next;
  return pieces_.emplace_hint(next, address, Piece{std::exchange(before.end, address), before.uses});
}

Shadow::Pieces::iterator Shadow::coalesce(Pieces::iterator piece) {
  if (piece == pieces_.begin()) return std::next(piece);
  Piece& before = std::prev(piece)->second;
  if (before.end != piece->first || before.uses != piece->second.uses) return std::next(piece);
  before.end = piece->second.end;
  return pieces_.erase(piece);
}

const std::vector<Range>& Shadow::Whole::take_apart() {
  if (ranges.empty()) ranges = sorted_ranges(blocks);
  return ranges;
}

void Shadow::judge(Use& earlier, const Arrival& arrival) {
  if (std::exchange(earlier.judged_for_, arrival.serial) == arrival.serial) return;
  const Use& later = *arrival.use;
  const bool in_order = ordered(earlier, later, arrival.now);
  earlier.races_ =
      !in_order && model::conflict(earlier.party.access, later.party.access, earlier.party.rank == later.party.rank);
  earlier.obsolete_ =
      conflicts_as_widely(earlier.party, later.party) && (in_order || completes_no_sooner(earlier, later));
  earlier.reported_ = false;
}

void Shadow::report(Use& earlier, Range bytes, const OnRace& on_race) {
  if (earlier.races_ && on_race) on_race(earlier, bytes, std::exchange(earlier.reported_, true));
}

void Shadow::report_overlaps(Use& earlier, Range bytes, Whole& whole, const OnRace& on_race) {
  if (!earlier.races_ || !bytes.overlaps(whole.hull)) return;
  const std::vector<Range>& ranges = whole.take_apart();
  const auto before = [&](const Range& range) { return range.end <= bytes.begin; };
  for (auto range = std::partition_point(ranges.begin(), ranges.end(), before);
       range != ranges.end() && range->begin < bytes.end; ++range) {
    report(earlier, {std::max(range->begin, bytes.begin), std::min(range->end, bytes.end)}, on_race);
  }
}

std::size_t Shadow::add(std::span<const model::Blocks> blocks, const Arrival& arrival, const OnRace& on_race) {
  Range hull = blocks.front().hull();
  std::size_t ranges = 0;
  for (const model::Blocks& part : blocks) {
    hull = {std::min(hull.begin, part.first), std::max(hull.end, part.hull().end)};
    ranges += part.count;
  }
  const auto for_each_range = [&](auto visit) {
    for (const model::Blocks& part : blocks) {
      for (std::uint64_t i = 0; i < part.count; ++i) visit(part[i]);
    }
  };

  std::erase_if(wholes_, [&](Whole& whole) {
    if (!whole.hull.overlaps(hull)) return false;
    judge(*whole.use, arrival);
    if (whole.use->races_) for_each_range([&](Range range) { report_overlaps(*whole.use, range, whole, on_race); });
    return whole.use->obsolete_ && std::equal(blocks.begin(), blocks.end(), whole.blocks.begin(), whole.blocks.end());
  });
  if (ranges < fewest_ranges_kept_whole ||
      !add_whole({arrival.use, arrival.now, {blocks.begin(), blocks.end()}, hull}, ranges, arrival, on_race)) {
    for_each_range([&](Range range) { add_range(range, arrival, on_race); });
    return ranges;
  }
  if (wholes_.size() <= most_wholes) return 0;
  ranges = dissolve(wholes_.front());
  wholes_.erase(wholes_.begin());
  return ranges;
}

bool Shadow::add_whole(Whole whole, std::size_t ranges, const Arrival& arrival, const OnRace& on_race) {
  auto first = pieces_.lower_bound(whole.hull.begin);
  if (first != pieces_.begin()) --first;
  auto end = first;
  for (std::size_t met = 0; end != pieces_.end() && end->first < whole.hull.end; ++end) {
    if (++met > 4 * ranges) return false;
  }
  for (auto piece = first; piece != end; ++piece) {
    for (const auto& earlier : piece->second.uses) {
      judge(*earlier, arrival);
      report_overlaps(*earlier, {piece->first, piece->second.end}, whole, on_race);
    }
  }
  wholes_.push_back(std::move(whole));
  return true;
}

std::size_t Shadow::dissolve(Whole& whole) {
  // Its races are known. The serial comes from the far end, so as to be no other's.
  const Arrival arrival{whole.use, ~dissolved_++, whole.now};
  for (const Range& range : whole.take_apart()) add_range(range, arrival, nullptr);
  return whole.ranges.size();
}

void Shadow::add_range(Range range, const Arrival& arrival, const OnRace& on_race) {
  auto piece = split_at(range.begin);
  for (std::uint64_t at = range.begin; at < range.end; piece = coalesce(piece)) {
    if (piece == pieces_.end() || piece->first > at) {
      const std::uint64_t end = piece == pieces_.end() ? range.end : std::min(range.end, piece->first);
      piece = pieces_.emplace_hint(piece, at, Piece{end, {}});
    } else if (piece->second.end > range.end) {
      pieces_.emplace_hint(std::next(piece), range.end, piece->second);
      piece->second.end = range.end;
    }
    at = piece->second.end;
    auto& uses = piece->second.uses;
    for (const auto& earlier : uses) {
      judge(*earlier, arrival);
      report(*earlier, {piece->first, at}, on_race);
    }
    std::erase_if(uses, [](const auto& earlier) { return earlier->obsolete_; });
    uses.push_back(arrival.use);
  }
}

void Shadow::forget(Range range) {
  std::erase_if(wholes_, [&](Whole& whole) {
    if (!whole.hull.overlaps(range)) return false;
    if (whole.hull.begin < range.begin || whole.hull.end > range.end) dissolve(whole);
    return true;
  });
  split_at(range.end);
  const auto first = split_at(range.begin);
  pieces_.erase(first, pieces_.lower_bound(range.end));
}

void Shadow::sweep(const std::function<const Clock&(Range)>& floor) {
  std::erase_if(wholes_, [&](const Whole& whole) { return is_past(*whole.use, floor(whole.hull)); });
  for (auto piece = pieces_.begin(); piece != pieces_.end();) {
    auto& uses = piece->second.uses;
    const Clock& past = floor({piece->first, piece->second.end});
    std::erase_if(uses, [&](const auto& use) { return is_past(*use, past); });
    piece = uses.empty() ? pieces_.erase(piece) : coalesce(piece);
  }
}

}  // namespace farside::check
