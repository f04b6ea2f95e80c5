#include "collective/topology.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace farside::collective {

Tree tree_of(const Circle& circle, int fan) {
  Tree tree;
  tree.self = {circle.rank(0), 0, circle.size()};
  for (;;) {
    const int below = tree.self.count - 1;
    const int parts = std::min(fan, below);
    tree.children.clear();
    for (int part = 0, first = tree.self.first + 1; part < parts; ++part) {
      const int count = below / parts + (part >= parts - below % parts ? 1 : 0);
      tree.children.push_back({circle.rank(first), first, count});
      first += count;
    }
    if (tree.self.first == circle.me()) return tree;
    tree.parent = tree.self.rank;
    tree.self = *std::find_if(tree.children.begin(), tree.children.end(),
                              [&](const Branch& child) { return circle.me() < child.first + child.count; });
  }
}

Topology::Topology(std::span<const int> host_labels) : line_(host_labels.size()), position_of_(host_labels.size()) {
  std::map<int, int> numbers;
  for (const int label : host_labels) {
    host_of_.push_back(numbers.try_emplace(label, static_cast<int>(numbers.size())).first->second);
  }
  std::iota(line_.begin(), line_.end(), 0);
  std::stable_sort(line_.begin(), line_.end(), [&](int a, int b) { return host_of_[a] < host_of_[b]; });
  for (int position = 0; position < size(); ++position) {
    const int rank = line_[position];
    position_of_[rank] = position;
    if (host_of_[rank] == hosts()) {
      starts_.push_back(position);
      leaders_.push_back(rank);
    }
  }
  starts_.push_back(size());
}

Circle Topology::host_mates(int rank, int root) const {
  const int host = host_of(rank);
  const int start = start_of(host);
  const int head = host_of(root) == host ? root : leaders_[host];
  return {line().subspan(start, start_of(host + 1) - start), position_of(head) - start, head,
          position_of(rank) - start};
}

Circle Topology::leaders(int rank, int root) const { return {leaders_, host_of(root), root, host_of(rank)}; }

Tree Topology::tree(int rank, int root, int fan_within, int fan_between) const {
  const Circle heads = leaders(rank, root);
  const auto position_of_host = [&](int member) {
    const int host = host_of(root) + member;
    return (host < hosts() ? start_of(host) : size() + start_of(host - hosts())) - start_of(host_of(root));
  };
  const auto in_ranks = [&](const Branch& of_hosts) {
    const int first = position_of_host(of_hosts.first);
    return Branch{of_hosts.rank, first, position_of_host(of_hosts.first + of_hosts.count) - first};
  };

  Tree tree = tree_of(host_mates(rank, root), fan_within);
  const int start = position_of_host(heads.me());
  tree.self.first += start;
  for (Branch& child : tree.children) child.first += start;
  if (tree.parent == Tree::none) {
    const Tree upper = tree_of(heads, fan_between);
    tree.parent = upper.parent;
    tree.self = in_ranks(upper.self);
    for (const Branch& child : upper.children) tree.children.push_back(in_ranks(child));
  }
  return tree;
}

std::vector<int> Topology::line_from(int root) const {
  std::vector<int> turned = line_;
  const auto at = [&](int position) { return turned.begin() + position; };
  const int host = host_of(root);
  std::rotate(at(start_of(host)), at(position_of(root)), at(start_of(host + 1)));
  std::rotate(turned.begin(), at(start_of(host)), turned.end());
  return turned;
}

}  // namespace farside::collective
