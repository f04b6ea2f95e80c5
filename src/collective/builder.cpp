#include "collective/builder.hpp"

#include "base/spin_lock.hpp"

namespace farside::collective {

Bytes Blocks::total() const noexcept {
  Bytes sum = first_.size * count_;
  for (const Block& block : listed_) sum += block.size;
  return sum;
}

Bytes Blocks::largest() const noexcept {
  Bytes most = first_.size;
  for (const Block& block : listed_) most = std::max(most, block.size);
  return most;
}

Builder::Builder(Schedule& schedule, const Topology& topology, int rank, const Thresholds& thresholds)
    : schedule_(schedule), topology_(topology), thresholds_(thresholds), rank_(rank) {
  schedule.sends.clear();
  schedule.steps.clear();
  schedule.targets.clear();
  schedule.scratch_size = schedule.traffic = 0;
  schedule.takes_messages = schedule.truncated = false;
}

void Builder::next_round() noexcept {
  round_ = {static_cast<std::uint32_t>(schedule_.sends.size()), static_cast<std::uint32_t>(schedule_.steps.size())};
}

Place Builder::scratch(Bytes size) noexcept {
  const Place place{scratch_buffer, scratch_end_};
  constexpr auto line = Bytes{cache_line};
  scratch_end_ += (size + line - 1) / line * line;
  return place;
}

void Builder::send(Block from, std::span<const int> targets) {
  if (targets.empty() || (from.size == 0 && !signals_)) return;
  schedule_.sends.push_back({from.place, from.size, static_cast<std::uint32_t>(schedule_.targets.size()),
                             static_cast<std::uint32_t>(targets.size()), round_});
  schedule_.targets.insert(schedule_.targets.end(), targets.begin(), targets.end());
  schedule_.traffic += from.size;
}

void Builder::take(Action action, Block to, Place from, int source) {
  if (to.size == 0 && !signals_) return;
  schedule_.takes_messages = true;
  append(action, to, from, source);
}

void Builder::combine(Block to, Place from) {
  if (to.size > 0) append(Action::combine, to, from, rank_);
}

void Builder::copy(Block to, Block from) {
  schedule_.truncated |= from.size > to.size;
  to.size = std::min(to.size, from.size);
  if (to.size == 0 || to.place == from.place) return;
  if (extend_last_copy(to, from.place)) {
    note_written(to);
  } else {
    append(Action::copy, to, from.place, rank_);
  }
}

void Builder::append(Action action, Block to, Place from, int source) {
  schedule_.steps.push_back({action, source, to.place, from, to.size, round_});
  note_written(to);
}

bool Builder::extend_last_copy(Block to, Place from) noexcept {
  if (schedule_.steps.size() == round_.steps_before) return false;
  Step& last = schedule_.steps.back();
  if (last.action != Action::copy || last.to.buffer != to.place.buffer || last.from.buffer != from.buffer) return false;
  const Bytes to_distance = to.place.offset - last.to.offset;
  const Bytes from_distance = from.offset - last.from.offset;
  if (last.repeats == 1 && to_distance == last.size && from_distance == last.size) {
    last.size += to.size;
    return true;
  }
  if (last.size != to.size) return false;
  if (last.repeats == 1) {
    last.to_stride = to_distance;
    last.from_stride = from_distance;
  } else if (to_distance != last.repeats * last.to_stride || from_distance != last.repeats * last.from_stride) {
    return false;
  }
  ++last.repeats;
  return true;
}

void Builder::note_written(Block to) noexcept {
  schedule_.traffic += to.size;
  if (to.place.buffer == scratch_buffer) {
    schedule_.scratch_size = std::max(schedule_.scratch_size, to.place.offset + to.size);
  }
}

}  // namespace farside::collective
