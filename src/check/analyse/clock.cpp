#include "check/analyse/clock.hpp"

#include <utility>

namespace farside::check {

bool Clock::covers(const Clock& other) const {
  for (std::size_t i = 0; i < other.ticks_.size(); ++i) {
    if ((*this)[i] < other.ticks_[i]) return false;
  }
  return true;
}

void Clock::join(const Clock& other) {
  if (ticks_.size() < other.ticks_.size()) ticks_.resize(other.ticks_.size());
  for (std::size_t i = 0; i < other.ticks_.size(); ++i) ticks_[i] = std::max(ticks_[i], other.ticks_[i]);
}

void Clock::meet(const Clock& other) {
  for (std::size_t i = 0; i < ticks_.size(); ++i) ticks_[i] = std::min(ticks_[i], other[i]);
}

void Timeline::issue(Stamp access) {
  for (Stamp& last : last_issued_) {
    if (last.thread != access.thread) continue;
    last = access;
    return;
  }
  last_issued_.push_back(access);
}

void Timeline::complete(const Clock& issued, Stamp at) {
  for (const Stamp& last : last_issued_) {
    const Mark mark{std::min(last.tick, issued[last.thread]), at.tick};
    const auto lane = std::find_if(lanes_.begin(), lanes_.end(),
                                   [&](const Lane& l) { return l.issuer == last.thread && l.completer == at.thread; });
    if (lane == lanes_.end()) {
      lanes_.push_back({last.thread, at.thread, {mark}});
    } else if (lane->marks.back().issued < mark.issued) {
      lane->marks.push_back(mark);
    }
  }
}

std::ptrdiff_t Timeline::first_mark(const Lane& lane, Stamp access) {
  if (lane.issuer != access.thread || lane.marks.back().issued < access.tick) return -1;
  const auto too_early = [&](const Mark& mark) { return mark.issued < access.tick; };
  return std::partition_point(lane.marks.begin(), lane.marks.end(), too_early) - lane.marks.begin();
}

bool Timeline::done(Stamp access, const Clock& now) const {
  return std::any_of(lanes_.begin(), lanes_.end(), [&](const Lane& lane) {
    if (lane.issuer != access.thread || lane.marks.back().issued < access.tick) return false;
    const std::uint64_t known = now[lane.completer];
    return lane.marks.back().at <= known || lane.marks[first_mark(lane, access)].at <= known;
  });
}

bool Timeline::done(Stamp access) const {
  return std::any_of(lanes_.begin(), lanes_.end(), [&](const Lane& lane) { return first_mark(lane, access) >= 0; });
}

Clock Timeline::frontier(const Clock& now) const {
  Clock frontier;
  for (const Lane& lane : lanes_) {
    const auto known = [&](const Mark& mark) { return mark.at <= now[lane.completer]; };
    const auto end = std::partition_point(lane.marks.begin(), lane.marks.end(), known);
    if (end != lane.marks.begin()) frontier.raise({lane.issuer, end[-1].issued});
  }
  return frontier;
}

void Timeline::keep(Stamp access) {
  for (Lane& lane : lanes_) {
    if (const auto index = first_mark(lane, access); index >= 0) lane.marks[index].kept = true;
  }
}

void Timeline::prune() {
  for (Lane& lane : lanes_) {
    lane.marks.back().kept = true;
    std::erase_if(lane.marks, [](const Mark& mark) { return !mark.kept; });
    for (Mark& mark : lane.marks) mark.kept = false;
  }
}

}  // namespace farside::check
