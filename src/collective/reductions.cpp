// Barrier, reductions and scans. The order in which values combine follows from the arguments and the topology
// alone, never from timing. A result that several ranks get is either computed once, or by all in the same order.
#include "collective/algorithms.hpp"
#include "collective/butterfly.hpp"

namespace farside::collective {
namespace {

/// A butterfly cuts a segment into shares, so its segments grow with the team, up to this many times.
constexpr int most_segments_at_once = 8;

Bytes whole_elements(Bytes size, const Vector& vector) {
  return std::max<Bytes>(size / vector.element_size, 1) * vector.element_size;
}

Bytes short_segment(const Builder& builder, const Vector& vector) {
  return whole_elements(builder.thresholds().segment, vector);
}

Bytes long_segment(const Builder& builder, const Vector& vector) {
  const bool one_host = builder.topology().hosts() == 1;
  const int factor = one_host ? std::min(builder.ranks(), most_segments_at_once) : most_segments_at_once;
  return whole_elements(builder.thresholds().segment * factor, vector);
}

/// Whether a chain through all ranks would be full for most of the time. Each rank then moves each byte once.
bool fills_chain(const Builder& builder, const Vector& vector) {
  return vector.size >= builder.ranks() * builder.thresholds().segment;
}

/// Calls `visit` with each segment of a vector. An empty vector is one empty segment.
template <class Visit>
void for_each_segment(const Vector& vector, Bytes segment, Visit visit) {
  Bytes offset = 0;
  do {
    visit(Vector{vector.input + offset, vector.output + offset, std::min(segment, vector.size - offset),
                 vector.element_size});
    offset += segment;
  } while (offset < vector.size);
}

/// Reduces to member 0 of a circle.
class Funnel {
 public:
  Funnel(Builder& builder, const Circle& circle, int fan, bool as_chain)
      : builder_(builder),
        tree_(tree_of(circle, as_chain ? 1 : fan)),
        butterfly_(builder, circle, fan),
        may_share_(!as_chain && circle.size() > 2) {}

  /// Returns where the result is on member 0. Other members may write to `to` as well.
  Place reduce(Block to, Place from, Bytes element_size) {
    if (may_share_ && to.size * butterfly_.widest_intake() > builder_.thresholds().small_vector) {
      butterfly_.reduce_shared(to, from, element_size);
      return to.place;
    }
    for (const Branch& child : tree_.children) {
      builder_.fold_after(to, from, child.rank);
      from = to.place;
    }
    builder_.next_round();
    if (tree_.parent != Tree::none) builder_.send({from, to.size}, tree_.parent);
    builder_.next_round();
    return from;
  }

 private:
  Builder& builder_;
  Tree tree_;
  Butterfly butterfly_;
  bool may_share_;
};

/// Each rank gets every other's contribution to its share directly: the least traffic.
void reduce_scatter_directly(Builder& builder, const Vector& vector, const Blocks& shares) {
  const Bytes segment = short_segment(builder, vector);
  const Place aside = builder.scratch(segment);
  for (Bytes offset = 0, end = shares.largest(); offset < end; offset += segment) {
    const Block mine = shares[builder.me()].part(offset, segment);
    const Block result{vector.output + offset, mine.size};
    // In place, the result lands on input of this or an earlier round, so it waits until the round has been sent.
    const Block sum = vector.input == vector.output ? Block{aside, mine.size} : result;
    Place from = mine.place;
    for (int distance = 1; distance < builder.ranks(); ++distance) {
      const int target = builder.rank_at(distance);
      builder.send(shares[target].part(offset, segment), target);
      builder.fold_after(sum, from, builder.rank_at(-distance));
      from = sum.place;
    }
    builder.next_round();
    builder.copy(result, from);
  }
}

/// An inclusive scan over the first `count` ranks. Returns where the result is: at `to`, or still at `from`.
Place scan_in_chain(Builder& builder, int count, Block to, Place from) {
  if (builder.me() > 0) {
    builder.fold_before(to, from, builder.me() - 1);
    builder.next_round();
    from = to.place;
  }
  if (builder.me() + 1 < count) builder.send({from, to.size}, builder.me() + 1);
  return from;
}

/// The same in a logarithmic number of rounds. The result may also be at `spare`.
Place scan_by_doubling(Builder& builder, int count, Block to, Place from, Place spare) {
  for (int distance = 1; distance < count; distance *= 2) {
    if (builder.me() + distance < count) builder.send({from, to.size}, builder.me() + distance);
    if (builder.me() >= distance) {
      const Place next = from == to.place ? spare : to.place;
      builder.fold_before({next, to.size}, from, builder.me() - distance);
      from = next;
    }
    builder.next_round();
  }
  return from;
}

}  // namespace

void barrier(Builder& builder) {
  builder.use_signals();
  allreduce(builder, {{input_buffer}, {output_buffer}, 0, 1});
}

void reduce(Builder& builder, const Vector& vector, int root) {
  const Circle mates = builder.topology().host_mates(builder.me(), root);
  const bool as_chain = fills_chain(builder, vector);
  Funnel within(builder, mates, builder.thresholds().fan_within, as_chain);
  Funnel between(builder, builder.topology().leaders(builder.me(), root), builder.thresholds().fan_between, as_chain);
  const Bytes segment = as_chain ? short_segment(builder, vector) : long_segment(builder, vector);
  const Place partial = builder.scratch(segment);
  for_each_segment(vector, segment, [&](const Vector& part) {
    const Block to{builder.me() == root ? part.output : partial, part.size};
    Place result = within.reduce(to, part.input, part.element_size);
    if (mates.me() == 0) result = between.reduce(to, result, part.element_size);
    if (builder.me() == root) builder.copy(to, result);
  });
}

void allreduce(Builder& builder, const Vector& vector) {
  const Thresholds& thresholds = builder.thresholds();
  const Circle mates = builder.topology().host_mates(builder.me(), 0);
  const bool one_host = builder.topology().hosts() == 1;
  Funnel up(builder, mates, thresholds.fan_within, false);
  const Tree down = tree_of(mates, thresholds.fan_within);
  Butterfly across(builder, one_host ? mates : builder.topology().leaders(builder.me(), 0),
                   one_host ? thresholds.fan_within : thresholds.fan_between);
  const Bytes segment = long_segment(builder, vector);
  const Place spare = builder.scratch(std::min(segment, vector.size));
  for_each_segment(vector, segment, [&](const Vector& part) {
    const Block to{part.output, part.size};
    const Place from = one_host ? part.input : up.reduce(to, part.input, part.element_size);
    if (one_host || mates.me() == 0) {
      // Between two hosts, sharing the work would save no traffic, and cost a second trip.
      if (part.size * across.widest_intake() <= thresholds.small_vector || builder.topology().hosts() == 2) {
        across.allreduce_whole(to, from, spare);
      } else {
        across.allreduce_shared(to, from, part.element_size);
      }
    }
    if (!one_host) send_down(builder, down, to);
    builder.next_round();
  });
}

void reduce_scatter(Builder& builder, const Vector& vector, const Blocks& shares) {
  if (builder.is_small_team() || vector.size > builder.ranks() * builder.thresholds().small_block) {
    return reduce_scatter_directly(builder, vector, shares);
  }
  const Place all = builder.scratch(vector.size);
  allreduce(builder, {vector.input, all, vector.size, vector.element_size});
  const Block mine = shares[builder.me()];
  builder.copy({vector.output, mine.size}, all + mine.place.offset);
}

void scan(Builder& builder, const Vector& vector, bool inclusive) {
  // An exclusive scan is an inclusive one without the last rank, moved on by one rank.
  const int count = builder.ranks() - (inclusive ? 0 : 1);
  const bool as_chain = count <= 3 || fills_chain(builder, vector);
  const Bytes segment = short_segment(builder, vector);
  const Place spare = builder.scratch(std::min(segment, vector.size));
  const Place unshifted = builder.scratch(std::min(segment, vector.size));
  for_each_segment(vector, segment, [&](const Vector& part) {
    const Block output{part.output, part.size};
    if (builder.me() < count) {
      const Block to = inclusive ? output : Block{unshifted, part.size};
      const Place result = as_chain ? scan_in_chain(builder, count, to, part.input)
                                    : scan_by_doubling(builder, count, to, part.input, spare);
      if (inclusive) {
        builder.copy(output, result);
      } else {
        builder.next_round();
        builder.send({result, part.size}, builder.me() + 1);
      }
    }
    if (!inclusive && builder.me() > 0) builder.receive(output, builder.me() - 1);
    builder.next_round();
  });
}

}  // namespace farside::collective
