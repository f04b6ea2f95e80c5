#pragma once

#include "collective/builder.hpp"

namespace farside::collective {

/// Reductions among the members of a circle, in stages in each of which up to `fan` members deal with each other.
/// Members beyond the largest number that factors so hand their vectors to a partner first.
/// In each function `from` is this member's input and may be `to`'s place; all of `to` may be written.
class Butterfly {
 public:
  Butterfly(Builder& builder, const Circle& circle, int fan);

  /// The most that one member takes in at one stage of allreduce_whole(), in vectors.
  [[nodiscard]] int widest_intake() const noexcept { return stages_.empty() ? 0 : stages_.front().width - 1; }

  /// Every member combines whole vectors, all in the same order: the fewest rounds. `spare` is as large as `to`.
  void allreduce_whole(Block to, Place from, Place spare);
  /// Each member reduces one share and hands it round: the least traffic.
  void allreduce_shared(Block to, Place from, Bytes element_size);
  /// The same, but only member 0 gets the result.
  void reduce_shared(Block to, Place from, Bytes element_size);

 private:
  /// The members first, first + stride and so on, of which this one is number `mine`.
  struct Stage {
    int first;
    int stride;
    int width;
    int mine;
  };

  [[nodiscard]] int rank(const Stage& stage, int index) const;
  [[nodiscard]] std::vector<int> others(const Stage& stage) const;
  [[nodiscard]] bool is_surplus() const noexcept { return circle_.me() >= core_; }
  [[nodiscard]] bool has_surplus() const noexcept { return circle_.me() + core_ < circle_.size(); }
  [[nodiscard]] int partner() const noexcept { return circle_.rank(circle_.me() + (is_surplus() ? -core_ : core_)); }

  Place absorb_surplus(Block to, Place from);
  void serve_surplus(Block result);
  std::vector<Block> scatter_shares(Block to, Place from, Bytes element_size);

  Builder& builder_;
  Circle circle_;
  std::vector<Stage> stages_;
  int core_ = 1;
};

}  // namespace farside::collective
