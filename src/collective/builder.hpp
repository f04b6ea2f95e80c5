// What the algorithms write schedules with.
#pragma once

#include <algorithm>

#include "collective/plan.hpp"

namespace farside::collective {

struct Block {
  Place place;
  Bytes size = 0;

  /// Up to `length` bytes from `offset` on.
  [[nodiscard]] Block part(Bytes offset, Bytes length) const noexcept {
    return {place + offset, std::clamp<Bytes>(size - offset, 0, length)};
  }
};

/// A block for each rank or neighbour.
class Blocks {
 public:
  /// `count` equal parts of `whole`.
  Blocks(Block whole, int count) : first_{whole.place, whole.size / count}, count_(count) {}
  explicit Blocks(std::span<const Block> listed) : listed_(listed), count_(static_cast<int>(listed.size())) {}

  [[nodiscard]] Block operator[](int index) const noexcept {
    return listed_.empty() ? Block{first_.place + index * first_.size, first_.size} : listed_[index];
  }
  [[nodiscard]] Bytes total() const noexcept;
  [[nodiscard]] Bytes largest() const noexcept;

 private:
  Block first_;
  std::span<const Block> listed_;
  int count_;
};

/// Appends to a schedule in *rounds*. Within a round, sends run beside steps, so no step may write what a send of
/// its round reads. A round starts when the one before it has finished on this rank.
class Builder {
 public:
  Builder(Schedule& schedule, const Topology& topology, int rank, const Thresholds& thresholds);

  [[nodiscard]] const Topology& topology() const noexcept { return topology_; }
  [[nodiscard]] const Thresholds& thresholds() const noexcept { return thresholds_; }
  [[nodiscard]] int ranks() const noexcept { return topology_.size(); }
  [[nodiscard]] int me() const noexcept { return rank_; }
  /// The rank that many places on, cyclically; |distance| is at most ranks().
  [[nodiscard]] int rank_at(int distance) const noexcept { return (rank_ + distance + ranks()) % ranks(); }
  /// Whether the team is so small that everybody may as well talk to everybody.
  [[nodiscard]] bool is_small_team() const noexcept {
    return ranks() <= (topology_.hosts() == 1 ? thresholds_.fan_within : 2);
  }

  void next_round() noexcept;
  /// Sets scratch memory aside. It costs nothing on a rank whose steps do not touch it.
  Place scratch(Bytes size) noexcept;

  // Empty blocks are neither sent nor received, unless signals are on.
  void use_signals() noexcept { signals_ = true; }
  void send(Block from, int target) { send(from, std::span(&target, 1)); }
  void send(Block from, std::span<const int> targets);
  void receive(Block to, int source) { take(Action::receive, to, to.place, source); }
  void fold_after(Block to, Place from, int source) { take(Action::fold_after, to, from, source); }
  void fold_before(Block to, Place from, int source) { take(Action::fold_before, to, from, source); }
  void combine(Block to, Place from);
  /// Does nothing if both are at the same place.
  void copy(Block to, Block from);
  void copy(Block to, Place from) { copy(to, {from, to.size}); }

 private:
  void take(Action action, Block to, Place from, int source);
  void append(Action action, Block to, Place from, int source);
  bool extend_last_copy(Block to, Place from) noexcept;
  void note_written(Block to) noexcept;

  Schedule& schedule_;
  const Topology& topology_;
  const Thresholds& thresholds_;
  int rank_;
  bool signals_ = false;
  Bytes scratch_end_ = 0;
  Round round_;
};

}  // namespace farside::collective
