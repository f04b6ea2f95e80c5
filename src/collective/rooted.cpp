// Broadcast, gather and scatter.
#include "collective/algorithms.hpp"

namespace farside::collective {
namespace {

/// A rank's place in the tree along which small blocks travel in bundles, and its own bundle in scratch memory.
class Bundles {
 public:
  Bundles(Builder& builder, Bytes block_size, int root)
      : tree_(builder.topology().tree(builder.me(), root, builder.thresholds().fan_within,
                                      builder.thresholds().fan_between)),
        block_size_(block_size),
        place_(builder.scratch(block_size * tree_.self.count)) {}

  [[nodiscard]] const Tree& tree() const { return tree_; }
  [[nodiscard]] Block of(const Branch& branch) const {
    return {block(branch.first - tree_.self.first).place, branch.count * block_size_};
  }
  [[nodiscard]] Block block(int index) const { return {place_ + index * block_size_, block_size_}; }

 private:
  Tree tree_;
  Bytes block_size_;
  Place place_;
};

bool worth_bundling(const Builder& builder, Bytes block_size) {
  return block_size <= builder.thresholds().small_block && !builder.is_small_team();
}

}  // namespace

void send_down(Builder& builder, const Tree& tree, Block data) {
  if (tree.parent != Tree::none) builder.receive(data, tree.parent);
  builder.next_round();
  std::vector<int> farthest_first;
  for (auto child = tree.children.rbegin(); child != tree.children.rend(); ++child) {
    farthest_first.push_back(child->rank);
  }
  builder.send(data, farthest_first);
}

void broadcast(Builder& builder, Block data, int root) {
  const Thresholds& thresholds = builder.thresholds();
  // Each child on another host costs the whole bandwidth again; children on this host share one staged copy.
  int fan_between = data.size <= thresholds.small_vector ? thresholds.fan_between : 2;
  if (data.size >= builder.topology().hosts() * thresholds.segment) fan_between = 1;
  const Tree tree = builder.topology().tree(builder.me(), root, thresholds.fan_within, fan_between);
  for (Bytes offset = 0; offset < data.size; offset += thresholds.segment) {
    send_down(builder, tree, data.part(offset, thresholds.segment));
  }
}

void gather(Builder& builder, Block mine, const Blocks& all, int root) {
  const Bytes block_size = builder.me() == root ? all[root].size : mine.size;
  if (!worth_bundling(builder, block_size)) return gather_directly(builder, mine, all, root);
  const Bundles bundles(builder, block_size, root);
  const Tree& tree = bundles.tree();
  if (tree.children.empty()) return builder.send(mine, tree.parent);

  builder.copy(builder.me() == root ? all[root] : bundles.block(0), mine);
  for (const Branch& child : tree.children) builder.receive(bundles.of(child), child.rank);
  builder.next_round();
  if (builder.me() != root) return builder.send(bundles.of(tree.self), tree.parent);
  const std::vector<int> line = builder.topology().line_from(root);
  for (int position = 1; position < builder.ranks(); ++position) {
    builder.copy(all[line[position]], bundles.block(position));
  }
}

void scatter(Builder& builder, const Blocks& all, Block mine, int root) {
  const Bytes block_size = builder.me() == root ? all[root].size : mine.size;
  if (!worth_bundling(builder, block_size)) return scatter_directly(builder, all, mine, root);
  const Bundles bundles(builder, block_size, root);
  const Tree& tree = bundles.tree();
  if (tree.children.empty()) return builder.receive(mine, tree.parent);

  if (builder.me() == root) {
    const std::vector<int> line = builder.topology().line_from(root);
    for (int position = 1; position < builder.ranks(); ++position) {
      builder.copy(bundles.block(position), all[line[position]]);
    }
  } else {
    builder.receive(bundles.of(tree.self), tree.parent);
  }
  builder.next_round();
  for (auto child = tree.children.rbegin(); child != tree.children.rend(); ++child) {
    builder.send(bundles.of(*child), child->rank);
  }
  builder.copy(mine, builder.me() == root ? all[root] : bundles.block(0));
}

void gather_directly(Builder& builder, Block mine, const Blocks& all, int root) {
  if (builder.me() != root) return builder.send(mine, root);
  builder.copy(all[root], mine);
  for (int distance = 1; distance < builder.ranks(); ++distance) {
    const int source = builder.rank_at(distance);
    builder.receive(all[source], source);
  }
}

void scatter_directly(Builder& builder, const Blocks& all, Block mine, int root) {
  if (builder.me() != root) return builder.receive(mine, root);
  for (int distance = 1; distance < builder.ranks(); ++distance) {
    const int target = builder.rank_at(distance);
    builder.send(all[target], target);
  }
  builder.next_round();
  builder.copy(mine, all[root]);
}

}  // namespace farside::collective
