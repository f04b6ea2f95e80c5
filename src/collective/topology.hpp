// Who shares a host with whom, and the shapes that algorithms lay over the ranks.
#pragma once

#include <span>
#include <vector>

namespace farside::collective {

/// Some ranks, numbered from 0 as *members*, so that an algorithm need not know which they are.
class Circle {
 public:
  /// Member 0 is `head`, standing in for ranks[first]; the others follow it cyclically. This rank is ranks[mine].
  Circle(std::span<const int> ranks, int first, int head, int mine)
      : ranks_(ranks), first_(first), head_(head), me_((mine - first + size()) % size()) {}

  [[nodiscard]] int size() const noexcept { return static_cast<int>(ranks_.size()); }
  [[nodiscard]] int me() const noexcept { return me_; }
  [[nodiscard]] int rank(int member) const noexcept { return member == 0 ? head_ : ranks_[(first_ + member) % size()]; }

 private:
  std::span<const int> ranks_;
  int first_;
  int head_;
  int me_;
};

/// A node of a tree, which heads the positions [first, first + count) and is the first of them.
struct Branch {
  int rank;
  int first;
  int count;
};

/// One rank's view of a tree.
struct Tree {
  static constexpr int none = -1;
  int parent = none;
  Branch self{};
  std::vector<Branch> children;  ///< in order of position
};

/// The tree under member 0 in which no node has more than `fan` children. Positions are member numbers.
Tree tree_of(const Circle& circle, int fan);

/// The ranks of a team, lined up host by host.
class Topology {
 public:
  /// Ranks with equal labels share a host.
  explicit Topology(std::span<const int> host_labels);

  [[nodiscard]] int size() const noexcept { return static_cast<int>(line_.size()); }
  [[nodiscard]] int hosts() const noexcept { return static_cast<int>(leaders_.size()); }
  [[nodiscard]] int host_of(int rank) const noexcept { return host_of_[rank]; }
  [[nodiscard]] std::span<const int> line() const noexcept { return line_; }
  [[nodiscard]] int position_of(int rank) const noexcept { return position_of_[rank]; }
  /// Where a host's ranks start in the line; for hosts(), where the line ends.
  [[nodiscard]] int start_of(int host) const noexcept { return starts_[host]; }

  /// The ranks on `rank`'s host, headed by their leader: `root` if it is among them, or else the lowest.
  [[nodiscard]] Circle host_mates(int rank, int root) const;
  /// The leaders, headed by `root`, as the leader of `rank`'s host sees them.
  [[nodiscard]] Circle leaders(int rank, int root) const;
  /// A tree of the leaders, with a tree of its host under each. Positions count along line_from(root).
  [[nodiscard]] Tree tree(int rank, int root, int fan_within, int fan_between) const;
  /// The line, turned so that it starts with `root`'s host, and that host with `root`.
  [[nodiscard]] std::vector<int> line_from(int root) const;

 private:
  std::vector<int> host_of_;
  std::vector<int> line_;
  std::vector<int> position_of_;
  std::vector<int> starts_;
  std::vector<int> leaders_;
};

}  // namespace farside::collective
