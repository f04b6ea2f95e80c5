// Allgather, all-to-all and the neighbourhood exchange.
#include <array>
#include <numeric>

#include "collective/algorithms.hpp"

namespace farside::collective {
namespace {

/// Each rank stages its block once for all the others. All take the senders in the same order, so that none waits
/// for a sender which in turn waits for it.
void allgather_directly(Builder& builder, Block mine, const Blocks& all) {
  std::vector<int> others;
  for (int distance = 1; distance < builder.ranks(); ++distance) others.push_back(builder.rank_at(distance));
  const Bytes segment = builder.thresholds().segment;
  for (Bytes offset = 0, end = std::max(all.largest(), mine.size); offset < end; offset += segment) {
    builder.send(mine.part(offset, segment), others);
    builder.copy(all[builder.me()].part(offset, segment), mine.part(offset, segment));
    for (int source = 0; source < builder.ranks(); ++source) {
      if (source != builder.me()) builder.receive(all[source].part(offset, segment), source);
    }
    builder.next_round();
  }
}

/// The ring follows the line of hosts, so that each block enters each host once.
void allgather_in_ring(Builder& builder, Block mine, const Blocks& all) {
  const Topology& topology = builder.topology();
  const auto behind = [&, position = topology.position_of(builder.me())](int distance) {
    return topology.line()[(position - distance + builder.ranks()) % builder.ranks()];
  };
  builder.copy(all[builder.me()], mine);
  for (int distance = 0; distance + 1 < builder.ranks(); ++distance) {
    builder.send(distance == 0 ? mine : all[behind(distance)], behind(-1));
    builder.receive(all[behind(distance + 1)], behind(1));
    builder.next_round();
  }
}

/// The blocks meet in scratch memory, in the order of the line: up to the leaders, between them by doubling, and down.
void allgather_bundled(Builder& builder, Block mine, const Blocks& all) {
  const Topology& topology = builder.topology();
  std::vector<Bytes> offsets{0};
  for (const int rank : topology.line()) offsets.push_back(offsets.back() + all[rank].size);
  const Place bundle = builder.scratch(offsets.back());
  const auto positions = [&](int first, int end) {
    return Block{bundle + offsets[first], offsets[end] - offsets[first]};
  };

  const int host = topology.host_of(builder.me());
  const Tree tree = tree_of(topology.host_mates(builder.me(), 0), builder.thresholds().fan_within);
  const auto under = [&, start = topology.start_of(host)](const Branch& branch) {
    return positions(start + branch.first, start + branch.first + branch.count);
  };
  builder.copy(under({builder.me(), tree.self.first, 1}), mine);
  for (const Branch& child : tree.children) builder.receive(under(child), child.rank);
  builder.next_round();

  if (tree.parent != Tree::none) {
    builder.send(under(tree.self), tree.parent);
    builder.next_round();
  } else {
    const int hosts = topology.hosts();
    const Circle leaders = topology.leaders(builder.me(), 0);
    // The blocks of `count` hosts from `first` on are two pieces where they wrap around the end.
    const auto pieces = [&](int first, int count) {
      return std::array{positions(topology.start_of(first), topology.start_of(std::min(first + count, hosts))),
                        positions(0, topology.start_of(std::max(first + count - hosts, 0)))};
    };
    for (int held = 1; held < hosts; held *= 2) {
      const int count = std::min(held, hosts - held);
      const int ahead = (host + held) % hosts;
      for (const Block& piece : pieces(host, count)) builder.send(piece, leaders.rank((host - held + hosts) % hosts));
      for (const Block& piece : pieces(ahead, count)) builder.receive(piece, leaders.rank(ahead));
      builder.next_round();
    }
  }

  send_down(builder, tree, positions(0, builder.ranks()));
  for (int position = 0; position < builder.ranks(); ++position) {
    builder.copy(all[topology.line()[position]], positions(position, position + 1));
  }
}

/// Bruck's algorithm: the block that must go d ranks on sits in slot d, and makes one hop for each bit of d.
void alltoall_bundled(Builder& builder, const Blocks& inputs, const Blocks& outputs) {
  const int ranks = builder.ranks();
  const Bytes block_size = outputs[0].size;
  const Blocks slots({builder.scratch(ranks * block_size), ranks * block_size}, ranks);
  const Place leaving = builder.scratch(ranks / 2 * block_size);
  const Place arriving = builder.scratch(ranks / 2 * block_size);

  for (int slot = 0; slot < ranks; ++slot) builder.copy(slots[slot], inputs[builder.rank_at(slot)]);
  for (int hop = 1; hop < ranks; hop *= 2) {
    const auto for_each_run = [&](auto visit) {
      Bytes packed = 0;
      for (int slot = hop; slot < ranks; slot += 2 * hop) {
        const Block run{slots[slot].place, std::min(hop, ranks - slot) * block_size};
        visit(run, packed);
        packed += run.size;
      }
      return packed;
    };
    const Bytes size = for_each_run([&](Block run, Bytes at) { builder.copy({leaving + at, run.size}, run); });
    builder.next_round();
    builder.send({leaving, size}, builder.rank_at(hop));
    builder.receive({arriving, size}, builder.rank_at(-hop));
    for_each_run([&](Block run, Bytes at) { builder.copy(run, arriving + at); });
    builder.next_round();
  }
  for (int slot = 0; slot < ranks; ++slot) builder.copy(outputs[builder.rank_at(-slot)], slots[slot]);
}

/// In turn t, the two ranks whose numbers add up to t swap their blocks, a segment at a time.
void swap_in_pairs(Builder& builder, const Blocks& blocks) {
  const Bytes segment = builder.thresholds().segment;
  const Place leaving = builder.scratch(segment);
  for (int turn = 0; turn < builder.ranks(); ++turn) {
    const int partner = (turn - builder.me() + builder.ranks()) % builder.ranks();
    if (partner == builder.me()) continue;
    for (Bytes offset = 0; offset < blocks[partner].size; offset += segment) {
      const Block part = blocks[partner].part(offset, segment);
      builder.copy({leaving, part.size}, part);
      builder.next_round();
      builder.send({leaving, part.size}, partner);
      builder.receive(part, partner);
      builder.next_round();
    }
  }
}

/// The indices of `peers`, by how far a message travels cyclically. With both ends of every message in this order,
/// no graph has a cycle of ranks that wait for each other.
std::vector<int> by_distance(const Builder& builder, std::span<const int> peers, int direction) {
  const auto key = [&](int index) {
    return std::pair((direction * (peers[index] - builder.me()) + builder.ranks()) % builder.ranks(), index);
  };
  std::vector<int> indices(peers.size());
  std::iota(indices.begin(), indices.end(), 0);
  std::sort(indices.begin(), indices.end(), [&](int a, int b) { return key(a) < key(b); });
  return indices;
}

}  // namespace

void allgather(Builder& builder, Block mine, const Blocks& all) {
  if (!builder.is_small_team() && all.total() <= builder.ranks() * builder.thresholds().small_block) {
    allgather_bundled(builder, mine, all);
  } else if (builder.topology().hosts() == 1) {
    allgather_directly(builder, mine, all);
  } else {
    allgather_in_ring(builder, mine, all);
  }
}

void alltoall(Builder& builder, const Blocks& inputs, const Blocks& outputs, bool in_place) {
  const Thresholds& thresholds = builder.thresholds();
  const int fan = builder.topology().hosts() == 1 ? thresholds.fan_within : thresholds.fan_between;
  // Bundling moves each block several times, so it pays only in a larger team than for the other collectives.
  if (builder.ranks() > 2 * fan && outputs[0].size <= thresholds.small_block) {
    alltoall_bundled(builder, inputs, outputs);
  } else {
    alltoall_directly(builder, inputs, outputs, in_place);
  }
}

void alltoall_directly(Builder& builder, const Blocks& inputs, const Blocks& outputs, bool in_place) {
  if (in_place) return swap_in_pairs(builder, outputs);
  builder.copy(outputs[builder.me()], inputs[builder.me()]);
  for (int distance = 1; distance < builder.ranks(); ++distance) {
    const int target = builder.rank_at(distance);
    const int source = builder.rank_at(-distance);
    builder.send(inputs[target], target);
    builder.receive(outputs[source], source);
  }
}

void exchange_with_neighbours(Builder& builder, const Blocks& inputs, std::span<const int> targets,
                              const Blocks& outputs, std::span<const int> sources) {
  const std::vector<int> sending = by_distance(builder, targets, 1);
  const std::vector<int> receiving = by_distance(builder, sources, -1);
  for (std::size_t i = 0; i < sending.size(); ++i) {
    const int target = targets[sending[i]];
    if (target != builder.me()) {
      builder.send(inputs[sending[i]], target);
    } else if (i < receiving.size() && sources[receiving[i]] == builder.me()) {  // Loops come first in both lists.
      builder.copy(outputs[receiving[i]], inputs[sending[i]]);
    }
  }
  for (const int index : receiving) {
    if (sources[index] != builder.me()) builder.receive(outputs[index], sources[index]);
  }
}

}  // namespace farside::collective
