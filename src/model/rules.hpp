// The memory model's rules: which accesses conflict, and which calls complete or order them. The litmus enumerator
// and the checker both take them from here. docs/memory-model.md explains them.
#pragma once

#include <cstdint>

namespace farside::model {

/// Who touches the bytes.
enum class Actor : std::uint8_t {
  program,  ///< a load or a store
  origin,   ///< a one-sided call, in a buffer of its caller's
  target,   ///< a one-sided call, in a window
};

/// Atomics are atomic only with others that agree in all of this.
struct Atomicity {
  std::uint8_t type = 0;    ///< 0 for an access that is not atomic
  std::uint8_t size = 0;    ///< of an element
  std::uint8_t phase = 0;   ///< an element's address modulo its size
  std::uint8_t domain = 0;  ///< OpenSHMEM's atomicity domain

  explicit constexpr operator bool() const { return type != 0; }
  friend constexpr bool operator==(const Atomicity&, const Atomicity&) = default;
};

/// What an access does to the bytes that it touches. A one-sided call makes several: one in the window and one in
/// each of its buffers.
struct Access {
  Actor actor = Actor::program;
  bool writes = false;
  bool fetches = false;  ///< it sends the window's values back to the origin
  Atomicity atomic{};

  friend constexpr bool operator==(const Access&, const Access&) = default;
};

/// Whether two accesses to a common byte make a race unless one is complete before the other begins.
/// Loads and stores of one process are the business of its programming language.
constexpr bool conflict(const Access& a, const Access& b, bool same_process) {
  if (!a.writes && !b.writes) return false;
  if (a.atomic && a.atomic == b.atomic) return false;
  return !(same_process && a.actor == Actor::program && b.actor == Actor::program);
}

/// The separate model adds a conflict between accesses anywhere in one process's part of a window.
constexpr bool conflict_in_separate_window(const Access& a, const Access& b) {
  return a.writes && b.writes && (a.actor == Actor::program) != (b.actor == Actor::program);
}

/// Whose word it takes that a one-sided access is complete.
enum class Stage : std::uint8_t {
  local,   ///< the origin can tell: a buffer is free again, or the fetched values have arrived
  remote,  ///< only the target can: a write has reached the window
};

constexpr Stage stage_of(const Access& access) {
  return access.actor == Actor::target && !access.fetches ? Stage::remote : Stage::local;
}

/// The calls that synchronise memory.
enum class Sync : std::uint8_t {
  request,  ///< a wait or successful test on the operation's request, or the return of a blocking OpenSHMEM call
  flush_local,
  flush,
  lock,
  unlock,
  fence,
  post,
  complete,
  wait,  ///< called by the target, for the origins of its exposure epoch
  win_sync,
  quiet,  ///< also inside shmem_barrier_all and shmem_clear_lock
  shmem_fence,
};

/// Whether the call completes the earlier accesses, of this stage, that it covers.
constexpr bool completes(Sync call, Stage stage) {
  switch (call) {
    case Sync::flush:
    case Sync::unlock:
    case Sync::fence:
    case Sync::quiet:
      return true;
    case Sync::request:
    case Sync::flush_local:
    case Sync::complete:
      return stage == Stage::local;
    case Sync::wait:
      return stage == Stage::remote;
    default:
      return false;
  }
}

/// Separate model: whether the owner's earlier stores reach the window's public copy.
constexpr bool publishes_stores(Sync call) {
  return call == Sync::post || call == Sync::fence || call == Sync::unlock || call == Sync::win_sync;
}

/// Separate model: whether completed writes to the public copy reach the owner's later loads.
constexpr bool refreshes_loads(Sync call) {
  return call == Sync::wait || call == Sync::fence || call == Sync::lock || call == Sync::win_sync;
}

/// Whether two epochs that lock one target exclude each other, so that one's unlock precedes the other's lock.
constexpr bool locks_exclude(bool a_exclusive, bool b_exclusive) { return a_exclusive || b_exclusive; }

/// Whether a lock, start or opening fence has been granted when it returns. If not, what precedes the grant is
/// ordered before the epoch's accesses to the target, but not before the caller's own loads and stores.
constexpr bool granted_on_return(bool own_memory, bool shared_memory) { return own_memory || shared_memory; }

/// Whether shmem_fence delivers `earlier` before `later`, both through one context to one target.
constexpr bool fence_orders(const Access& earlier, const Access& later) {
  const auto is_ordered = [](const Access& a) { return a.actor == Actor::target && (a.writes || a.atomic); };
  return is_ordered(earlier) && earlier.writes && is_ordered(later);
}

/// MPI's `accumulate_ordering`.
struct AccumulateOrdering {
  bool rar = true;
  bool raw = true;
  bool war = true;
  bool waw = true;

  /// Whether two atomics of one origin on one element take effect in program order.
  [[nodiscard]] constexpr bool keeps(const Access& earlier, const Access& later) const {
    return (rar && earlier.fetches && later.fetches) || (raw && earlier.writes && later.fetches) ||
           (war && earlier.fetches && later.writes) || (waw && earlier.writes && later.writes);
  }
  [[nodiscard]] constexpr bool total() const { return rar && raw && war && waw; }
};

}  // namespace farside::model
