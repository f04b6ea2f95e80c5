#pragma once

#include <memory>
#include <vector>

#include "layout/transfer.hpp"
#include "rma/local_access.hpp"
#include "rma/memory.hpp"
#include "rma/server.hpp"
#include "rma/traffic.hpp"
#include "rma/windows.hpp"

namespace farside::rma {

/// What the program promises about a synchronisation call.
struct Promises {
  bool no_check = false;
  bool no_precede = false;
  bool no_succeed = false;
};

/// One member's end of a window: its epochs, and the operations inside them. Ranks are the group's. Every call
/// checks ranks, epochs and bounds, and throws an Error before it has changed anything. Thread-safe as far as MPI's
/// rules ask. Layouts need to live only during a call.
class Window {
 public:
  /// Collective, and an Error is thrown on every member or on none. The fabric must join the group.
  Window(Windows& windows, std::shared_ptr<const Group> group, std::uint64_t identity, Exchange& exchange,
         const Request& request);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  /// Collective. After it, the window may be destroyed.
  void close();

  [[nodiscard]] const Group& group() const noexcept { return memory_.group(); }
  [[nodiscard]] Flavour flavour() const noexcept { return memory_.flavour(); }
  /// A member's memory as this process sees it; the base is null where it can't be loaded and stored from here.
  [[nodiscard]] Part part(int rank) const;
  /// Whether some member reaches another by messages, so that it pays to poll. All members get the same answer.
  [[nodiscard]] bool needs_polling() const noexcept { return memory_.needs_messages(); }

  void attach(void* base, Bytes size) { memory_.own_regions().attach(base, size); }
  void detach(const void* base) { memory_.own_regions().detach(base); }

  /// As many bytes move as the side that is read has; the other must have at least as many. In get_accumulate,
  /// the whole target is fetched, and as much of it combined as the origin has.
  void put(const layout::Source& origin, const Where& where, Completion* completion = nullptr);
  void get(const layout::Destination& origin, const Where& where, Completion* completion = nullptr);
  void accumulate(Reduction reduction, const layout::Source& origin, const Where& where,
                  Completion* completion = nullptr);
  void get_accumulate(Reduction reduction, const layout::Source& origin, const layout::Destination& result,
                      const Where& where, Completion* completion = nullptr);
  /// On one dense element of at most 16 bytes.
  void compare_and_swap(const std::byte* desired, const std::byte* expected, std::byte* result, const Where& where);

  void fence(Promises promises);

  void post(std::span<const int> origins, Promises promises);
  void start(std::span<const int> targets, Promises promises);
  void complete();
  void wait();
  bool test();

  void lock(int rank, LockKind kind, Promises promises);
  void unlock(int rank);
  void lock_all(Promises promises);
  void unlock_all();
  void flush(int rank);
  void flush_all();
  void flush_local(int rank);
  void flush_local_all();
  void sync();
  /// Throws unless the rank is locked, as request-based operations require.
  void require_passive_epoch(int rank) {
    if (!is_locked_nearby(memory_.near(rank))) locked_target(rank);
  }

 private:
  friend class Windows;

  /// The state of the access epoch that covers all members at once.
  enum class Sweep : std::uint8_t {
    none,
    fence,     ///< a fence has been followed by an operation
    lock_all,  ///< near members are locked, and far ones on first use
    lock_all_unchecked,
  };

  // Operations.
  [[nodiscard]] std::byte* find_directly(const Where& where) const noexcept;
  void issue(Operation operation, const Where& where);
  void reach_unmapped(Target& target, const Operation& operation);
  /// Checks the bounds and sets the operation's start. Returns the target array's base here, if it is mapped.
  std::optional<std::byte*> locate(const Target& target, const Where& where, Operation& operation) const;
  [[nodiscard]] std::optional<std::byte*> locate_attached(const Target& target, packet::Reach reach,
                                                          const Operation& operation) const;

  // Epochs.
  void check_rank(int rank) const;
  Target& far_target(int rank);
  Target& target(int rank) {
    Target* near = memory_.near(rank);
    return near != nullptr ? *near : far_target(rank);
  }
  Target& locked_target(int rank);
  [[nodiscard]] Sweep sweep() const noexcept { return sweep_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool is_all_locked() const noexcept { return sweep() >= Sweep::lock_all; }
  [[nodiscard]] bool is_locked_nearby(const Target* near) const noexcept {
    return near != nullptr && (is_all_locked() || near->locked.load(std::memory_order_relaxed));
  }
  [[nodiscard]] bool is_quiet_nearby(int rank) const noexcept {
    const Target* near = memory_.near(rank);
    return is_locked_nearby(near) && !near->busy.load(std::memory_order_acquire);
  }
  void admit_operations(Target& target);
  void await_post(Target& target);
  void acquire(Target& target, LockKind kind);
  void count_locks(int change) noexcept;
  void complete_locked(int rank, Until until);
  void complete_all_locked(Until until);
  void require_no_access_epoch(bool locks_allowed) const;
  void require_no_epoch() const;
  void require_exposure() const;
  void barrier();

  fabric::Fabric& fabric_;
  std::atomic<Sweep> sweep_{Sweep::none};
  std::atomic<int> locks_{0};
  Bytes smallest_deferred_;
  Memory memory_;
  Traffic traffic_;
  Server server_;
  Windows::Registration registration_;

  bool fenced_ = false;  // the last fence allowed operations to follow
  bool started_ = false;
  bool exposed_ = false;
  std::vector<Target*> start_group_;
  std::uint32_t completions_expected_ = 0;
  std::uint32_t barriers_ = 0;
};

/// The base of the target array in this process, if the access is allowed and is just a copy. Otherwise null, and
/// issue() finds the route or the fault.
inline std::byte* Window::find_directly(const Where& where) const noexcept {
  const Target* near = memory_.near(where.rank);
  Bytes start = 0;
  if (near == nullptr || !near->mapped || (sweep() == Sweep::none && !near->open.load(std::memory_order_acquire)) ||
      __builtin_mul_overflow(where.displacement, near->unit, &start) || start < 0 || where.array.lowest() < -start ||
      where.array.end() > near->size - start) [[unlikely]] {
    return nullptr;
  }
  return near->base + start;
}

inline void Window::put(const layout::Source& origin, const Where& where, Completion* completion) {
  const Bytes size = origin.array.size();
  std::byte* there = find_directly(where);
  if (there != nullptr && size <= where.array.size() && size < smallest_deferred_) [[likely]] {
    return layout::copy(origin, {there, where.array}, 0, size);
  }
  issue({.kind = packet::Kind::put, .origin = origin, .target = where.array, .size = size, .completion = completion},
        where);
}

inline void Window::get(const layout::Destination& origin, const Where& where, Completion* completion) {
  const Bytes size = where.array.size();
  const std::byte* there = find_directly(where);
  if (there != nullptr && size <= origin.array.size() && size < smallest_deferred_) [[likely]] {
    return layout::copy({there, where.array}, origin, 0, size);
  }
  issue({.kind = packet::Kind::get, .result = origin, .target = where.array, .size = size, .completion = completion},
        where);
}

inline void Window::flush(int rank) {
  if (!is_quiet_nearby(rank)) complete_locked(rank, Until::remote);
  sync();
}

inline void Window::flush_all() {
  if (!is_all_locked() || !traffic_.idle()) complete_all_locked(Until::remote);
  sync();
}

inline void Window::flush_local(int rank) {
  if (!is_quiet_nearby(rank)) complete_locked(rank, Until::local);
  fabric_.tick();
}

inline void Window::flush_local_all() {
  if (!is_all_locked() || !traffic_.idle()) complete_all_locked(Until::local);
  fabric_.tick();
}

inline void Window::sync() {
  full_fence();
  fabric_.tick();
}

}  // namespace farside::rma
