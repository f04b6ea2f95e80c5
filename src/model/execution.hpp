// An execution of a litmus program, as a graph. Each step has a node for its entry, its grant and its exit, and each
// access one for its effect on memory. A lock_all or a start has a grant for each target. A path between steps is
// happens-before; a path between two effects says that one is complete before the other begins.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <optional>
#include <vector>

#include "model/program.hpp"

namespace farside::model {

/// A strict partial order, kept transitively closed.
class Order {
 public:
  /// A step has two nodes, a grant and up to three actions. One with a grant for each rank has no action, and neither
  /// has the step that closes its epoch.
  static constexpr int max_nodes = std::max(6, (6 + max_ranks) / 2) * max_steps;

  explicit Order(int nodes) : later_(nodes) {}

  /// False, with nothing changed, if the edge would close a cycle.
  bool add(int from, int to);
  [[nodiscard]] bool precedes(int from, int to) const { return later_[from][to]; }
  /// Sorting by this, largest first, gives a linear extension.
  [[nodiscard]] std::size_t successors(int node) const { return later_[node].count(); }

 private:
  std::vector<std::bitset<max_nodes>> later_;
};

/// One access of a step.
struct Action {
  enum class Part : std::uint8_t { operand, variable, signal, result };

  int step;
  Part part;
  int cell;
  Access access;
  int done = -1;  ///< the node at which it is complete, or -1 for the end of the program
};

/// An edge between two steps, for drawing.
struct Arrow {
  enum class Kind : std::uint8_t { synchronisation, consistency, atomic_order };

  Kind kind;
  int from;
  int to;
};

/// Two conflicting accesses that nothing orders.
struct Race {
  Action first;
  Action second;
};

class Execution {
 public:
  /// Holds the edges that every execution of the program has. The program must outlive it.
  explicit Execution(const Program& program);

  /// False once the edges form a cycle: there is no such execution.
  [[nodiscard]] bool possible() const { return possible_; }
  [[nodiscard]] const std::vector<Action>& actions() const { return actions_; }
  [[nodiscard]] const std::vector<Arrow>& arrows() const { return arrows_; }

  /// The epoch that step `earlier` opens ends before the one of `later` is granted on `target`.
  void order_epochs(int earlier, int later, int target);
  /// One atomic takes effect before another on the same variable. Both are indices into actions().
  void order_atomics(int earlier, int later);

  /// For an execution in which all epochs and atomics have been ordered:
  [[nodiscard]] std::vector<Race> races() const;
  /// Nothing if some await does not see its value. An await on a cell in `racy` may see anything.
  [[nodiscard]] std::optional<Outcome> outcome(const std::vector<bool>& racy) const;

 private:
  static int entry(int step) { return 2 * step; }
  static int exit(int step) { return 2 * step + 1; }
  [[nodiscard]] int grant(int step, int target) const;
  /// Of an entry, an exit or a grant.
  [[nodiscard]] int step_at(int node) const;
  [[nodiscard]] int effect(const Action& action) const {
    return first_grants_.back() + static_cast<int>(&action - actions_.data());
  }

  void order(int from, int to);
  void order_in_time(int from, int to);
  void synchronise(int from, int to);
  void add_step_edges(int index);
  void add_action_edges(Action& action);
  void add_edges_within_rank(const Action& earlier, const Action& later);
  [[nodiscard]] int completion(const Action& action) const;
  [[nodiscard]] bool complete_before(const Action& a, const Action& b) const;
  [[nodiscard]] int nearest_sync(int step, int direction, bool (*wanted)(Sync)) const;

  const Program* program_;
  std::vector<Action> actions_;
  std::vector<int> first_grants_;  ///< of each step, and then the first effect
  std::vector<Arrow> arrows_;
  Order orders_;  ///< what a program may rely on
  Order time_;    ///< that, with the order in which atomics took effect and values flowed
  bool possible_ = true;
};

}  // namespace farside::model
