#include "check/analyse/explain.hpp"

#include "base/error.hpp"
#include "layout/reduce.hpp"

namespace farside::check {
namespace {

using model::Actor;
using model::Epoch;

bool in_openshmem(const Finding& finding) {
  return finding.first.epoch == Epoch::openshmem || finding.second.epoch == Epoch::openshmem;
}

/// The calls that complete a one-sided access.
const char* completing_calls(const Party& party) {
  const bool local = model::stage_of(party.access) == model::Stage::local;
  switch (party.epoch) {
    case Epoch::fence:
      return "MPI_Win_fence";
    case Epoch::start:
      return local ? "MPI_Win_complete" : "MPI_Win_complete and the target's MPI_Win_wait";
    case Epoch::openshmem:
      return "shmem_quiet on its context";
    default:
      return local ? "MPI_Win_flush_local, MPI_Win_unlock or a wait for its request"
                   : "MPI_Win_flush or MPI_Win_unlock";
  }
}

std::string synchronising_calls(const Finding& finding) {
  const Party& first = finding.first;
  const Party& second = finding.second;
  if (first.rank == second.rank)
    return "synchronise the two threads, as with an OpenMP barrier, a taskwait, a join or a mutex";
  if (in_openshmem(finding)) {
    return "call shmem_barrier_all between them, or hold one lock around both, or have one PE signal the other";
  }
  if (first.epoch == Epoch::fence || second.epoch == Epoch::fence) return "call MPI_Win_fence between them";
  if (first.epoch == Epoch::start || second.epoch == Epoch::start) {
    return "give them separate exposure epochs: MPI_Win_wait after the one, or MPI_Win_post before the other";
  }
  if (first.epoch == Epoch::none && second.epoch == Epoch::none)
    return "call MPI_Barrier between them, or pass a message";
  return "once the one is complete, call MPI_Barrier or pass a message before the other; or hold "
         "MPI_Win_lock(MPI_LOCK_EXCLUSIVE) around both";
}

std::string element_of(const model::Atomicity& atomic) {
  using layout::Element;
  const auto element = static_cast<Element>(atomic.type - 1);
  if (element >= Element::short_int) return "pair";
  const char* kind = element >= Element::complex_float32 ? "complex"
                     : element >= Element::float32       ? "floating-point"
                     : atomic.type % 2 == 0              ? "unsigned"
                                                         : "signed";
  return compose("{}-byte {}", {atomic.size, kind});
}

std::string difference_of(const model::Atomicity& one, const model::Atomicity& other) {
  if (one.type != other.type)
    return compose("their element types differ ({}, {})", {element_of(one), element_of(other)});
  return one.phase != other.phase ? "their elements are not aligned with each other"
                                  : "their contexts are in different atomicity domains";
}

}  // namespace

std::string name_of(const Party& party) {
  if (!party.site->call.empty()) return party.site->call;
  return party.access.writes ? "store" : "load";
}

std::string action_of(const Party& party) {
  const std::string verb = party.access.writes ? "writes" : "reads";
  if (party.access.atomic) return verb + " atomically";
  const bool in_buffer =
      party.access.actor == Actor::origin || (party.access.actor == Actor::program && !party.site->call.empty());
  return in_buffer ? verb + " its buffer" : verb;
}

Explanation explain(const Finding& finding) {
  const Party& first = finding.first;
  const Party& second = finding.second;
  if (!finding.broken_rule.empty()) {
    return {"epoch", finding.broken_rule,
            "open an epoch with MPI_Win_lock, MPI_Win_lock_all, MPI_Win_start or MPI_Win_fence before using the "
            "window, and close it once with the matching call"};
  }

  Explanation result{"race", {}, {}};
  const bool namesakes = name_of(first) == name_of(second);
  const std::string name = namesakes ? "first" : name_of(first);
  const std::string other_name = namesakes ? "second" : name_of(second);
  if (finding.issued_before) {
    result.why =
        compose(finding.completed ? "the {0} is issued before the {1}, but nothing orders its completion before it"
                                  : "the {0} is issued before the {1}, but has not been completed",
                {name, other_name});
    const bool same_thread = first.rank == second.rank && first.thread == second.thread;
    result.remedy =
        compose("complete it with {} before {}",
                {completing_calls(first),
                 same_thread ? "the " + other_name : "rank " + std::to_string(first.rank) + " synchronises"});
  } else {
    result.why = first.rank == second.rank ? "nothing synchronises the two threads between these accesses"
                                           : compose("nothing synchronises rank {} and rank {} between these accesses",
                                                     {first.rank, second.rank});
    result.remedy = synchronising_calls(finding);
  }

  const model::Atomicity& one = first.access.atomic;
  const model::Atomicity& other = second.access.atomic;
  if (one && other) {
    result.kind = "atomicity";
    result.why =
        compose("they are not atomic with each other, since {}; and {}", {difference_of(one, other), result.why});
    result.remedy = "give both one element type, alignment and domain. Or else, " + result.remedy;
  } else if ((first.polls && second.access.actor == Actor::target) ||
             (second.polls && first.access.actor == Actor::target)) {
    result.kind = "polling";
    result.why = "a volatile load that waits for a one-sided write may see it in part, and orders nothing after it";
    result.remedy = in_openshmem(finding)
                        ? "wait with shmem_wait_until or shmem_signal_fetch"
                        : "write with MPI_Accumulate, and poll with MPI_Fetch_and_op(MPI_NO_OP) and MPI_Win_flush";
  }
  return result;
}

}  // namespace farside::check
