#include "collective/butterfly.hpp"

namespace farside::collective {
namespace {

Block share(Block whole, int index, int count, Bytes element_size) {
  const Bytes elements = whole.size / element_size;
  const Bytes first = elements * index / count;
  return {whole.place + first * element_size, (elements * (index + 1) / count - first) * element_size};
}

}  // namespace

Butterfly::Butterfly(Builder& builder, const Circle& circle, int fan) : builder_(builder), circle_(circle) {
  for (int width = 0; (width = std::min(fan, circle.size() / core_)) > 1; core_ *= width) {
    const int mine = circle.me() / core_ % width;
    stages_.push_back({circle.me() - mine * core_, core_, width, mine});
  }
}

int Butterfly::rank(const Stage& stage, int index) const {
  return circle_.rank(stage.first + (index + stage.width) % stage.width * stage.stride);
}

std::vector<int> Butterfly::others(const Stage& stage) const {
  std::vector<int> ranks;
  for (int distance = 1; distance < stage.width; ++distance) ranks.push_back(rank(stage, stage.mine + distance));
  return ranks;
}

/// Returns where this member's vector is afterwards.
Place Butterfly::absorb_surplus(Block to, Place from) {
  if (is_surplus()) builder_.send({from, to.size}, partner());
  if (has_surplus()) builder_.fold_after(to, from, partner());
  builder_.next_round();
  return has_surplus() ? to.place : from;
}

void Butterfly::serve_surplus(Block result) {
  if (is_surplus()) builder_.receive(result, partner());
  if (has_surplus()) builder_.send(result, partner());
  builder_.next_round();
}

void Butterfly::allreduce_whole(Block to, Place from, Place spare) {
  // A stage cannot write what it sends, so results alternate between two places and end in `to`.
  Block next = to;
  Block idle{spare, to.size};
  if (stages_.size() % 2 == 0) std::swap(next, idle);
  from = absorb_surplus(idle, from);
  if (is_surplus()) return serve_surplus(to);
  if (from == next.place) {
    builder_.copy(idle, from);
    builder_.next_round();
    from = idle.place;
  }
  for (const Stage& stage : stages_) {
    builder_.send({from, to.size}, others(stage));
    if (stage.mine == 0) {
      builder_.fold_after(next, from, rank(stage, 1));
    } else if (stage.mine == 1) {
      builder_.fold_before(next, from, rank(stage, 0));
    } else {
      builder_.receive(next, rank(stage, 0));
      builder_.fold_after(next, next.place, rank(stage, 1));
    }
    for (int index = 2; index < stage.width; ++index) {
      if (index == stage.mine) {
        builder_.combine(next, from);
      } else {
        builder_.fold_after(next, next.place, rank(stage, index));
      }
    }
    builder_.next_round();
    from = next.place;
    std::swap(next, idle);
  }
  builder_.copy(to, from);
  serve_surplus(to);
}

/// Returns the part of `to` that this member holds before each stage, and after the last.
std::vector<Block> Butterfly::scatter_shares(Block to, Place from, Bytes element_size) {
  std::vector<Block> held{to};
  for (const Stage& stage : stages_) {
    const Block source{from, held.back().size};
    const Block kept = share(held.back(), stage.mine, stage.width, element_size);
    from = share(source, stage.mine, stage.width, element_size).place;
    for (int distance = 1; distance < stage.width; ++distance) {
      const int index = (stage.mine + distance) % stage.width;
      builder_.send(share(source, index, stage.width, element_size), rank(stage, index));
      builder_.fold_after(kept, from, rank(stage, stage.mine - distance));
      from = kept.place;
    }
    builder_.next_round();
    held.push_back(kept);
  }
  builder_.copy(held.back(), from);
  return held;
}

void Butterfly::allreduce_shared(Block to, Place from, Bytes element_size) {
  from = absorb_surplus(to, from);
  if (is_surplus()) return serve_surplus(to);
  const std::vector<Block> held = scatter_shares(to, from, element_size);
  for (std::size_t level = stages_.size(); level-- > 0;) {
    const Stage& stage = stages_[level];
    builder_.send(held[level + 1], others(stage));
    for (int index = 0; index < stage.width; ++index) {
      if (index != stage.mine)
        builder_.receive(share(held[level], index, stage.width, element_size), rank(stage, index));
    }
    builder_.next_round();
  }
  serve_surplus(to);
}

void Butterfly::reduce_shared(Block to, Place from, Bytes element_size) {
  from = absorb_surplus(to, from);
  if (is_surplus()) return;
  const std::vector<Block> held = scatter_shares(to, from, element_size);
  for (std::size_t level = stages_.size(); level-- > 0;) {
    const Stage& stage = stages_[level];
    if (stage.mine != 0) {
      builder_.send(held[level + 1], rank(stage, 0));
      builder_.next_round();
      return;
    }
    for (int index = 1; index < stage.width; ++index) {
      builder_.receive(share(held[level], index, stage.width, element_size), rank(stage, index));
    }
    builder_.next_round();
  }
}

}  // namespace farside::collective
