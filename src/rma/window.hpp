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

  /// Throws unless the window may be closed.
  void require_no_epoch() const;
  /// Collective. After it, the window may be destroyed.
  void close();

  [[nodiscard]] const Group& group() const noexcept { return memory_.group(); }
  [[nodiscard]] Flavour flavour() const noexcept { return memory_.flavour(); }
  /// A member's memory as this process sees it; the base is null where it can't be loaded and stored from here.
  [[nodiscard]] Part part(int rank) const;
  /// Whether some member reaches another by messages, so that it pays to poll. All members get the same answer.
  [[nodiscard]] bool needs_polling() const noexcept { return memory_.needs_messages(); }

  void attach(void* base, Bytes size) { memory_.attach(base, size); }
  void detach(const void* base) { memory_.detach(base); }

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

  /// Shortcuts for contiguous bytes, at least one, that this process can load and store. Each is complete when it
  /// returns true. Otherwise it has done nothing, and the general call above finds the route or the fault.
  bool try_put(const std::byte* origin, Spot spot) noexcept;
  bool try_get(std::byte* origin, Spot spot) noexcept;
  /// The result may be null.
  bool try_update(Reduction reduction, const std::byte* operand, std::byte* result, Spot spot) noexcept;
  bool try_swap(const std::byte* desired, const std::byte* expected, std::byte* result, Spot spot) noexcept;
  bool try_flush(int rank, Until until) noexcept;
  /// Whether the rank is on this host and locked, and a flush has nothing to wait for.
  [[nodiscard]] bool is_quiet(int rank) const noexcept {
    const Target* near = memory_.near(rank);
    return is_locked_nearby(near) && !near->busy.load(std::memory_order_acquire);
  }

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
  /// For the checker: returns once the lock on that rank, or those of lock_all, are really held.
  void await_lock(std::optional<int> rank);
  /// For the checker: a flush of that rank, or of all, that leaves any error for the next call to report.
  void await_operations(std::optional<int> rank);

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
  struct Location {
    bool mapped = false;
    std::byte* there = nullptr;  ///< the target array's base in this process, if mapped
    packet::Reach memory{};      ///< otherwise the neighbour's window or region that holds it, if one does
  };

  template <class Access>
  bool reach_directly(int rank, std::int64_t displacement, packet::Reach reach, Access access) noexcept;
  void issue(Operation&& operation, const Where& where);
  void reach_private(Target& near, Operation& operation, packet::Reach memory);
  bool can_wait_for(Target& near, const Operation& operation, Bytes size) const noexcept;
  void reach_unpromoted(Target& near, const Operation& operation, Bytes offset);
  void send(Target& target, const Operation& operation, Bytes offset);
  /// Checks the bounds, and sets the operation's start.
  Location locate(const Target& target, const Where& where, Operation& operation) const;
  [[nodiscard]] Location locate_attached(const Target& target, packet::Reach reach, const Operation& operation) const;

  /// The target of an active epoch must call to close it, and takes its packets in then.
  [[nodiscard]] bool will_poll(const Target& target) const noexcept {
    return sweep() == Sweep::fence || target.started;
  }
  /// Whether the array takes a few bytes from each of many cache lines.
  [[nodiscard]] static bool is_scattered(const layout::Array& array) noexcept;
  [[nodiscard]] bool is_left_for_target(const Target& target, const Operation& operation) const noexcept;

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
  /// Whether operations may go ahead with no more to do.
  [[nodiscard]] bool is_open(const Target& target) const noexcept {
    return (sweep() != Sweep::none && target.control != nullptr) || target.open.load(std::memory_order_acquire);
  }
  void admit_operations(Target& target);
  void await_post(Target& target);
  void acquire(Target& target, LockKind kind);
  void count_locks(int change) noexcept;
  void complete_locked(int rank, Until until);
  void complete_all_locked(Until until);
  void require_no_access_epoch(bool locks_allowed) const;
  void require_exposure() const;
  void barrier();

  fabric::Fabric& fabric_;
  std::atomic<Sweep> sweep_{Sweep::none};
  std::atomic<int> locks_{0};
  Bytes smallest_deferred_;
  Memory memory_;
  Traffic traffic_;
  Server server_;
  LockOrder& lock_order_;
  Windows::Registration registration_;

  bool fenced_ = false;  // the last fence allowed operations to follow
  bool started_ = false;
  bool exposed_ = false;
  std::vector<Target*> start_group_;
  std::uint32_t completions_expected_ = 0;
  std::uint32_t barriers_ = 0;
};

}  // namespace farside::rma

#include "rma/window_inline.hpp"
