#include "model/enumerate.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"

namespace farside::model {
namespace {

/// Epochs on one lock, or atomics on one variable: each execution puts them in some order.
struct Contest {
  bool epochs = false;
  /// Steps or actions. Those of one queue keep their order.
  std::vector<std::vector<int>> queues;
  int target = 0;  ///< of the epochs

  /// The number of ways to merge the queues.
  [[nodiscard]] double orders() const {
    double ways = 1;
    int placed = 0;
    for (const auto& queue : queues) {
      for (int i = 1; i <= std::ssize(queue); ++i) ways = ways * ++placed / i;
    }
    return ways;
  }
};

bool is_exclusive(Verb verb) { return verb == Verb::lock || verb == Verb::set_lock; }

std::vector<Contest> list_contests(const Program& program, const std::vector<Action>& actions) {
  std::vector<Contest> contests;
  for (int target = 0; target < program.ranks; ++target) {
    Contest contest{true, std::vector<std::vector<int>>(program.ranks), target};
    bool exclusive = false;
    for (int i = 0; i < std::ssize(program.steps); ++i) {
      const Step& step = program.steps[i];
      if (step.verb == Verb::set_lock ? target != 0 : sync_of(step.verb) != Sync::lock || !step.covers(target))
        continue;
      contest.queues[step.rank].push_back(i);
      exclusive |= is_exclusive(step.verb);
    }
    if (exclusive) contests.push_back(std::move(contest));
  }
  const bool ranks_keep_order = program.api == Api::mpi && program.ordering.total();
  for (int cell = 0; cell < std::ssize(program.cells); ++cell) {
    const bool awaited = std::any_of(program.steps.begin(), program.steps.end(), [&](const Step& step) {
      return step.verb == Verb::wait_until && step.variable == cell;
    });
    Contest contest{false, std::vector<std::vector<int>>(program.ranks)};
    for (int i = 0; i < std::ssize(actions); ++i) {
      const Access& access = actions[i].access;
      if (actions[i].cell != cell || !(access.atomic || (awaited && access.writes && access.actor == Actor::target)))
        continue;
      (ranks_keep_order ? contest.queues[program.steps[actions[i].step].rank] : contest.queues.emplace_back())
          .push_back(i);
    }
    contests.push_back(std::move(contest));
  }
  return contests;
}

class Search {
 public:
  Search(const Program& program, std::vector<Contest> contests) : program_(program), contests_(std::move(contests)) {}

  Verdict run(const Execution& start) && {
    if (start.possible()) extend(start, 0, {});
    verdict_.outcomes.assign(outcomes_.begin(), outcomes_.end());
    return std::move(verdict_);
  }

 private:
  /// Tries each of the contest's remaining members as the next after those `placed`.
  void extend(const Execution& execution, std::size_t index, std::vector<int> placed) {  // NOLINT(misc-no-recursion)
    if (index == contests_.size()) return judge(execution);
    Contest& contest = contests_[index];
    bool finished = true;
    for (auto& queue : contest.queues) {
      if (queue.empty()) continue;
      finished = false;
      const int next = queue.front();
      Execution longer = execution;
      for (const int earlier : placed) {
        if (!contest.epochs) {
          longer.order_atomics(earlier, next);
        } else if (locks_exclude(is_exclusive(program_.steps[earlier].verb), is_exclusive(program_.steps[next].verb))) {
          longer.order_epochs(earlier, next, contest.target);
        }
      }
      if (!longer.possible()) continue;
      queue.erase(queue.begin());
      placed.push_back(next);
      extend(longer, index, placed);
      placed.pop_back();
      queue.insert(queue.begin(), next);
    }
    if (finished) extend(execution, index + 1, {});
  }

  void judge(const Execution& execution) {
    const std::vector<Race> races = execution.races();
    std::vector<bool> racy(program_.cells.size());
    for (const Race& race : races) racy[race.first.cell] = true;
    const auto outcome = execution.outcome(racy);
    if (!outcome) return;

    const auto claimed = [&](const Claim& claim) {
      return !claim.values.empty() && claim.matches(*outcome) != (claim.kind == Claim::Kind::always);
    };
    const int interest = !races.empty()                                                         ? 3
                         : std::any_of(program_.claims.begin(), program_.claims.end(), claimed) ? 2
                                                                                                : 1;
    if (interest > witness_interest_) {
      witness_interest_ = interest;
      verdict_.witness = execution;
    }
    if (races.empty()) outcomes_.insert(*outcome);
    for (const Race& race : races) {
      if (racing_steps_.emplace(race.first.step, race.second.step).second) verdict_.races.push_back(race);
    }
  }

  const Program& program_;
  std::vector<Contest> contests_;
  Verdict verdict_;
  std::set<Outcome> outcomes_;
  std::set<std::pair<int, int>> racing_steps_;
  int witness_interest_ = 0;
};

}  // namespace

bool Verdict::allows(const Outcome& outcome) const {
  return !races.empty() || std::binary_search(outcomes.begin(), outcomes.end(), outcome);
}

bool Verdict::upholds(const Claim& claim) const {
  if (claim.kind == Claim::Kind::race) return !races.empty();
  if (!races.empty() || outcomes.empty()) return false;
  const auto matching =
      std::count_if(outcomes.begin(), outcomes.end(), [&](const Outcome& o) { return claim.matches(o); });
  if (claim.kind == Claim::Kind::allow) return matching > 0;
  return matching == (claim.kind == Claim::Kind::forbid ? 0 : std::ssize(outcomes));
}

Verdict enumerate(const Program& program) {
  const Execution start(program);
  std::vector<Contest> contests = list_contests(program, start.actions());
  double candidates = 1;
  for (const Contest& contest : contests) candidates *= contest.orders();
  if (candidates > max_candidates) {
    fail(Fault::size,
         "{}: too large to enumerate: its locks and atomics can be ordered in more than {} ways; use fewer "
         "on one rank or variable",
         program.file, max_candidates);
  }
  return Search(program, std::move(contests)).run(start);
}

}  // namespace farside::model
