#include "model/execution.hpp"

#include <algorithm>

#include "model/epochs.hpp"

namespace farside::model {
namespace {

using Part = Action::Part;

/// A step has at most three actions, in the order in which values flow through them.
std::vector<Action> list_actions(const Program& program) {
  std::vector<Action> actions;
  for (int i = 0; i < std::ssize(program.steps); ++i) {
    const Step& step = program.steps[i];
    const auto access = access_of(step.verb);
    if (!access) continue;
    const Actor buffers = access->actor == Actor::target ? Actor::origin : Actor::program;
    for (const Operand& operand : step.operands) {
      if (operand.cell < 0) continue;
      actions.push_back({i, Part::operand, operand.cell, {operand.is_buffer() ? buffers : Actor::program}});
    }
    actions.push_back({i, Part::variable, step.variable, *access});
    if (step.signal >= 0) actions.push_back({i, Part::signal, step.signal, *access_of(Verb::replace)});
    if (step.result >= 0) actions.push_back({i, Part::result, step.result, {buffers, true}});
  }
  return actions;
}

bool granted_by_target(Verb verb) { return verb == Verb::lock_all || verb == Verb::start; }

std::vector<int> number_grants(const Program& program) {
  std::vector<int> firsts{2 * static_cast<int>(program.steps.size())};
  for (const Step& step : program.steps)
    firsts.push_back(firsts.back() + (granted_by_target(step.verb) ? program.ranks : 1));
  return firsts;
}

bool polls(Verb verb) { return verb == Verb::await || verb == Verb::await_cas || verb == Verb::wait_until; }

Value wrapping_sum(Value a, Value b) { return static_cast<Value>(static_cast<std::uint64_t>(a) + b); }

}  // namespace

bool Order::add(int from, int to) {
  if (from == to || precedes(to, from)) return false;
  if (precedes(from, to)) return true;
  auto gained = later_[to];
  gained.set(to);
  for (auto& row : later_) {
    if (row[from]) row |= gained;
  }
  later_[from] |= gained;
  return true;
}

Execution::Execution(const Program& program)
    : program_(&program),
      actions_(list_actions(program)),
      first_grants_(number_grants(program)),
      orders_(first_grants_.back() + static_cast<int>(actions_.size())),
      time_(orders_) {
  for (int i = 0; i < std::ssize(program.steps); ++i) add_step_edges(i);
  for (Action& action : actions_) add_action_edges(action);
  for (const Action& later : actions_) {
    for (const Action* earlier = actions_.data(); earlier != &later; ++earlier) {
      if (program.steps[earlier->step].rank == program.steps[later.step].rank) add_edges_within_rank(*earlier, later);
    }
  }
}

int Execution::grant(int step, int target) const {
  return first_grants_[step] + (granted_by_target(program_->steps[step].verb) ? target : 0);
}

int Execution::step_at(int node) const {
  if (node < first_grants_.front()) return node / 2;
  return static_cast<int>(std::upper_bound(first_grants_.begin(), first_grants_.end(), node) - first_grants_.begin()) -
         1;
}

void Execution::order_in_time(int from, int to) { possible_ = possible_ && time_.add(from, to); }

void Execution::order(int from, int to) {
  order_in_time(from, to);
  if (possible_) orders_.add(from, to);
}

void Execution::synchronise(int from, int to) {
  order(from, to);
  if (step_at(from) != step_at(to)) arrows_.push_back({Arrow::Kind::synchronisation, step_at(from), step_at(to)});
}

void Execution::add_step_edges(int index) {
  const Program& program = *program_;
  const Step& step = program.steps[index];
  if (index > 0 && program.steps[index - 1].rank == step.rank) order(exit(index - 1), entry(index));
  order(entry(index), exit(index));
  for (int node = first_grants_[index]; node < first_grants_[index + 1]; ++node) order_in_time(entry(index), node);
  const bool own_memory = step.verb == Verb::set_lock || (sync_of(step.verb) == Sync::lock && step.covers(step.rank));
  if (granted_on_return(own_memory, false)) order(grant(index, step.rank), exit(index));
  // A lock_all need never be granted on a target that its epoch does not access.
  if (step.verb == Verb::lock || step.verb == Verb::lock_shared) {
    order_in_time(grant(index, step.peers.front()), entry(closer_of(program, index)));
  }
  for (int peer = 0; peer < program.ranks; ++peer) {
    if (!step.covers(peer)) continue;
    if (step.verb == Verb::send || is_collective(step.verb)) {
      synchronise(entry(index), exit(partner_of(program, index, peer)));
    } else if (step.verb == Verb::post) {
      const int start = partner_of(program, index, peer);
      synchronise(entry(index), grant(start, step.rank));
      synchronise(entry(closer_of(program, start)), exit(closer_of(program, index)));
    }
  }
}

int Execution::completion(const Action& action) const {
  const Program& program = *program_;
  const Step& step = program.steps[action.step];
  const Stage stage = stage_of(action.access);
  const bool blocking = polls(step.verb) || (program.api == Api::openshmem && step.verb != Verb::get_nbi);
  if (action.access.actor == Actor::program || (blocking && completes(Sync::request, stage))) return exit(action.step);

  const int target = program.cells[step.variable].owner;
  for (int i = action.step + 1; i < std::ssize(program.steps) && program.steps[i].rank == step.rank; ++i) {
    const Step& later = program.steps[i];
    // A poll is a loop of fetches, each followed by a local flush.
    const bool flushes = polls(later.verb) && program.api == Api::mpi && program.cells[later.variable].owner == target;
    const auto sync = flushes ? Sync::flush_local : sync_of(later.verb);
    if (!sync || !later.covers(target) || sync == Sync::wait) continue;
    if (sync == Sync::request && step.verb != Verb::rget) continue;
    if (completes(*sync, stage)) return flushes ? exit(i) : entry(i);
    if (sync == Sync::complete) {
      return exit(closer_of(program, partner_of(program, opener_of(program, action.step, target), target)));
    }
  }
  return -1;
}

void Execution::add_action_edges(Action& action) {
  order(entry(action.step), effect(action));
  if (action.access.actor == Actor::target && program_->api == Api::mpi) {
    const int target = program_->cells[action.cell].owner;
    order(grant(opener_of(*program_, action.step, target), target), effect(action));
  }
  action.done = completion(action);
  if (action.done < 0) return;
  order(effect(action), action.done);
  if (action.part == Part::variable && step_at(action.done) != action.step) {
    arrows_.push_back({Arrow::Kind::consistency, action.step, step_at(action.done)});
  }
}

void Execution::add_edges_within_rank(const Action& earlier, const Action& later) {
  const Program& program = *program_;
  if (earlier.step == later.step) {
    if (earlier.part == Part::variable && later.part == Part::signal) order(effect(earlier), effect(later));
    order_in_time(effect(earlier), effect(later));
  } else if (program.api == Api::mpi) {
    if (earlier.cell == later.cell && earlier.access.atomic && later.access.atomic &&
        program.ordering.keeps(earlier.access, later.access)) {
      order_in_time(effect(earlier), effect(later));
    }
  } else if (program.cells[earlier.cell].owner == program.cells[later.cell].owner &&
             fence_orders(earlier.access, later.access) && program.steps[later.step].verb != Verb::wait_until) {
    const int fence = nearest_sync(earlier.step, 1, [](Sync call) { return call == Sync::shmem_fence; });
    if (fence < 0 || fence > later.step) return;
    order(effect(earlier), effect(later));
    arrows_.push_back({Arrow::Kind::consistency, earlier.step, later.step});
  }
}

void Execution::order_epochs(int earlier, int later, int target) {
  synchronise(entry(closer_of(*program_, earlier)), grant(later, target));
}

void Execution::order_atomics(int earlier, int later) {
  const Action& first = actions_[earlier];
  const Action& second = actions_[later];
  order_in_time(effect(first), effect(second));
  if (!first.access.writes || !second.access.fetches || second.done < 0) return;
  // A write that has been seen is complete, and so is all that came before it. Only a wait can tell that of a put.
  if (!first.access.atomic && program_->steps[second.step].verb != Verb::wait_until) return;
  order(effect(first), second.done);
  arrows_.push_back({Arrow::Kind::atomic_order, first.step, second.step});
}

int Execution::nearest_sync(int step, int direction, bool (*wanted)(Sync)) const {
  const auto& steps = program_->steps;
  for (int i = step + direction; i >= 0 && i < std::ssize(steps) && steps[i].rank == steps[step].rank; i += direction) {
    if (const auto sync = sync_of(steps[i].verb); sync && wanted(*sync)) return i;
  }
  return -1;
}

bool Execution::complete_before(const Action& a, const Action& b) const {
  if (program_->separate && a.access.writes && a.access.actor == Actor::program && b.access.actor == Actor::target) {
    const int published = nearest_sync(a.step, 1, publishes_stores);
    return published >= 0 && orders_.precedes(entry(published), effect(b));
  }
  if (program_->separate && a.access.writes && a.access.actor == Actor::target && b.access.actor == Actor::program) {
    const int refreshed = nearest_sync(b.step, -1, refreshes_loads);
    return refreshed >= 0 && orders_.precedes(effect(a), exit(refreshed));
  }
  return orders_.precedes(effect(a), effect(b));
}

std::vector<Race> Execution::races() const {
  const Program& program = *program_;
  std::vector<Race> races;
  for (const Action& b : actions_) {
    for (const Action* a = actions_.data(); a->step != b.step; ++a) {
      const Step& first = program.steps[a->step];
      const Step& second = program.steps[b.step];
      if (first.verb == Verb::wait_until || second.verb == Verb::wait_until) continue;
      const Cell& one = program.cells[a->cell];
      const Cell& other = program.cells[b.cell];
      const bool one_copy = program.separate && one.in_window && other.in_window && one.owner == other.owner;
      const bool conflicting = (a->cell == b.cell && conflict(a->access, b.access, first.rank == second.rank)) ||
                               (one_copy && conflict_in_separate_window(a->access, b.access));
      if (conflicting && !complete_before(*a, b) && !complete_before(b, *a)) races.push_back({*a, b});
    }
  }
  return races;
}

std::optional<Outcome> Execution::outcome(const std::vector<bool>& racy) const {
  std::vector<std::pair<std::size_t, const Action*>> sequence;
  sequence.reserve(actions_.size());
  for (const Action& action : actions_) sequence.emplace_back(time_.successors(effect(action)), &action);
  std::sort(sequence.rbegin(), sequence.rend());

  Outcome memory;
  for (const Cell& cell : program_->cells) memory.push_back(cell.initial);
  std::array<Value, max_steps> carried{};  // the register that a step has read, then the value that it has fetched
  for (const auto& [successors, action] : sequence) {
    const Step& step = program_->steps[action->step];
    Value& cell = memory[action->cell];
    Value& held = carried[action->step];
    if (action->part == Part::operand) held = cell;
    if (action->part == Part::signal) cell = step.operands[1].constant;
    if (action->part == Part::result) cell = held;
    if (action->part != Part::variable) continue;

    const bool compares = step.verb == Verb::cas || polls(step.verb);
    const bool matches = !compares || cell == step.operands[0].constant;
    if (!matches && polls(step.verb) && !racy[action->cell]) return std::nullopt;
    const Value old = cell;
    if (action->access.writes && matches) {
      const bool adds = step.verb == Verb::add || step.verb == Verb::fetch_add;
      cell = wrapping_sum(adds ? old : 0, wrapping_sum(held, step.operands[compares ? 1 : 0].constant));
    }
    held = old;
  }
  return memory;
}

}  // namespace farside::model
