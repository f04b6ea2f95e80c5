#include "model/program.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace farside::model {

bool Step::covers(int target) const {
  return peers.empty() || std::find(peers.begin(), peers.end(), target) != peers.end();
}

bool Claim::matches(const Outcome& outcome) const {
  return std::all_of(values.begin(), values.end(),
                     [&](const auto& value) { return outcome[value.first] == value.second; });
}

std::string Program::describe(const Outcome& outcome) const {
  std::string text;
  for (const bool in_window : {false, true}) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (cells[i].in_window == in_window)
        text += compose("{}{}={}", {text.empty() ? "" : " ", cells[i].name, outcome[i]});
    }
  }
  return text;
}

void Program::reject(int line, int column, const std::string& cause) const {
  fail(Fault::argument, "{}:{}:{}: {}", file, line, column, cause);
}

std::optional<Access> access_of(Verb verb) {
  constexpr Atomicity word{.type = 1, .size = sizeof(Value)};
  switch (verb) {
    case Verb::load:
      return Access{};
    case Verb::store:
      return Access{.writes = true};
    case Verb::put:
    case Verb::put_signal:
      return Access{.actor = Actor::target, .writes = true};
    case Verb::get:
    case Verb::rget:
    case Verb::get_nbi:
      return Access{.actor = Actor::target, .fetches = true};
    case Verb::replace:
    case Verb::add:
      return Access{.actor = Actor::target, .writes = true, .atomic = word};
    case Verb::fetch:
    case Verb::await:
    case Verb::wait_until:
      return Access{.actor = Actor::target, .fetches = true, .atomic = word};
    case Verb::swap:
    case Verb::fetch_add:
    case Verb::cas:
    case Verb::await_cas:
      return Access{.actor = Actor::target, .writes = true, .fetches = true, .atomic = word};
    default:
      return std::nullopt;
  }
}

std::optional<Sync> sync_of(Verb verb) {
  switch (verb) {
    case Verb::lock:
    case Verb::lock_shared:
    case Verb::lock_all:
      return Sync::lock;
    case Verb::unlock:
    case Verb::unlock_all:
      return Sync::unlock;
    case Verb::flush:
      return Sync::flush;
    case Verb::flush_local:
      return Sync::flush_local;
    case Verb::waitall:
      return Sync::request;
    case Verb::sync:
      return Sync::win_sync;
    case Verb::fence:
      return Sync::fence;
    case Verb::post:
      return Sync::post;
    case Verb::complete:
      return Sync::complete;
    case Verb::wait:
      return Sync::wait;
    case Verb::quiet:
    case Verb::barrier_all:
    case Verb::clear_lock:
      return Sync::quiet;
    case Verb::shmem_fence:
      return Sync::shmem_fence;
    default:
      return std::nullopt;
  }
}

}  // namespace farside::model
