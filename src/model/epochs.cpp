#include "model/epochs.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace farside::model {
namespace {

std::optional<Verb> closing_verb(Verb opening) {
  switch (opening) {
    case Verb::lock:
    case Verb::lock_shared:
      return Verb::unlock;
    case Verb::lock_all:
      return Verb::unlock_all;
    case Verb::start:
      return Verb::complete;
    case Verb::post:
      return Verb::wait;
    case Verb::fence:
      return Verb::fence;
    case Verb::set_lock:
      return Verb::clear_lock;
    default:
      return std::nullopt;
  }
}

std::optional<Verb> partner_verb(Verb verb) {
  switch (verb) {
    case Verb::send:
      return Verb::recv;
    case Verb::recv:
      return Verb::send;
    case Verb::post:
      return Verb::start;
    case Verb::start:
      return Verb::post;
    default:
      return is_collective(verb) ? std::optional(verb) : std::nullopt;
  }
}

/// The steps of the same rank whose epochs are open when `step` begins, fences aside.
std::vector<int> open_epochs(const Program& program, int step) {
  std::vector<int> open;
  for (int i = step - 1; i >= 0 && program.steps[i].rank == program.steps[step].rank; --i) {
    if (program.steps[i].verb != Verb::fence && closer_of(program, i) >= step) open.push_back(i);
  }
  return open;
}

/// Why `step` may not begin its epoch inside the one that `open` began, or null.
const char* clash(const Step& open, const Step& step) {
  if (step.verb == Verb::fence) return "a fence inside the epoch that line {} opens";
  if (open.verb == Verb::post || step.verb == Verb::post) {
    if (open.verb == step.verb) return "the exposure epoch of line {} is still open";
    const Step& other = open.verb == Verb::post ? step : open;
    const bool locks_itself = other.verb != Verb::start && other.covers(step.rank);
    return locks_itself ? "a window may not be locked and posted at once; see line {}" : nullptr;
  }
  const bool two_targets =
      closing_verb(open.verb) == Verb::unlock && closing_verb(step.verb) == Verb::unlock && open.peers != step.peers;
  return two_targets ? nullptr : "the epoch that line {} opens is still open";
}

void check_step(const Program& program, int index) {
  const Step& step = program.steps[index];
  const auto reject = [&](const std::string& cause) { program.reject(step.line, step.column, cause); };
  const std::vector<int> open = open_epochs(program, index);
  const auto any_open = [&](auto test) { return std::any_of(open.begin(), open.end(), test); };
  const auto locked = [&](int target) {
    return any_open([&](int i) {
      return sync_of(program.steps[i].verb) == Sync::lock && (target < 0 || program.steps[i].covers(target));
    });
  };

  if (closing_verb(step.verb)) {
    if (step.verb != Verb::fence && closer_of(program, index) < 0) reject("this epoch is never closed");
    for (const int i : open) {
      if (const char* cause = clash(program.steps[i], step)) reject(compose(cause, {program.steps[i].line}));
    }
  }
  const auto sync = sync_of(step.verb);
  const bool closes =
      sync == Sync::unlock || sync == Sync::complete || sync == Sync::wait || step.verb == Verb::clear_lock;
  if (closes && !any_open([&](int i) { return closer_of(program, i) == index; })) {
    reject(compose("'{}' has no epoch to close", {step.text}));
  }
  if (sync == Sync::flush || sync == Sync::flush_local || sync == Sync::win_sync) {
    if (!locked(-1) || !std::all_of(step.peers.begin(), step.peers.end(), locked)) {
      reject(compose("'{}' needs a lock on its target", {step.text}));
    }
  }
  if (const auto access = access_of(step.verb); access && access->actor == Actor::target && program.api == Api::mpi) {
    const int target = program.cells[step.variable].owner;
    const bool passive_only = step.verb == Verb::rget || step.verb == Verb::await || step.verb == Verb::await_cas;
    if (passive_only && !locked(target)) reject(compose("this call needs a lock on rank {}", {target}));
    if (opener_of(program, index, target) < 0) {
      reject(
          compose("no epoch gives access to rank {}: put this between lock and unlock, start and complete, or "
                  "two fences",
                  {target}));
    }
  }
  for (int peer = 0; peer < program.ranks && partner_verb(step.verb); ++peer) {
    if (step.covers(peer) && partner_of(program, index, peer) < 0) {
      reject(compose("rank {} has no call that matches this '{}'", {peer, step.text}));
    }
  }
}

}  // namespace

void check_epochs(const Program& program) {
  for (int i = 0; i < std::ssize(program.steps); ++i) check_step(program, i);
}

bool is_collective(Verb verb) {
  return verb == Verb::fence || verb == Verb::barrier || verb == Verb::barrier_all || verb == Verb::sync_all;
}

int closer_of(const Program& program, int opener) {
  const Step& open = program.steps[opener];
  for (int i = opener + 1; i < std::ssize(program.steps) && program.steps[i].rank == open.rank; ++i) {
    const Step& step = program.steps[i];
    if (closing_verb(open.verb) == step.verb && (step.verb != Verb::unlock || step.peers == open.peers)) return i;
  }
  return -1;
}

int opener_of(const Program& program, int step, int target) {
  bool other_access_epoch = false;
  for (int i = step - 1; i >= 0 && program.steps[i].rank == program.steps[step].rank; --i) {
    const Step& open = program.steps[i];
    if (open.verb == Verb::fence) {
      // Calls between two fences make an epoch only if no other kind of epoch lies between those.
      const int closer = closer_of(program, i);
      for (int later = step; later < closer; ++later)
        other_access_epoch |= closing_verb(program.steps[later].verb).has_value();
      return closer < 0 || other_access_epoch ? -1 : i;
    }
    if (!closing_verb(open.verb)) continue;
    if (open.verb != Verb::post && open.covers(target) && closer_of(program, i) > step) return i;
    other_access_epoch = true;
  }
  return -1;
}

int partner_of(const Program& program, int step, int peer) {
  const Step& mine = program.steps[step];
  int earlier = 0;
  for (int i = 0; i < step; ++i) {
    const Step& other = program.steps[i];
    earlier += other.rank == mine.rank && other.verb == mine.verb && other.covers(peer) ? 1 : 0;
  }
  for (int i = 0; i < std::ssize(program.steps); ++i) {
    const Step& other = program.steps[i];
    if (other.rank == peer && partner_verb(mine.verb) == other.verb && other.covers(mine.rank) && earlier-- == 0)
      return i;
  }
  return -1;
}

}  // namespace farside::model
