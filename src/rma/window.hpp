#pragma once

#include <cstring>
#include <memory>
#include <unordered_map>
#include <vector>

#include "base/host.hpp"
#include "fabric/fabric.hpp"
#include "layout/transfer.hpp"
#include "packet/handlers.hpp"
#include "rma/memory.hpp"
#include "rma/operation.hpp"
#include "rma/target.hpp"

namespace farside::rma {

class Windows;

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

  [[nodiscard]] const Group& group() const noexcept { return *group_; }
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
  void require_passive_epoch(int rank);
};

}  // namespace farside::rma
