#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "fabric/peer.hpp"
#include "rma/card_route.hpp"
#include "rma/control.hpp"
#include "rma/operation.hpp"

namespace farside::rma {

/// A piece of a fetch that waits for its reply.
struct Fetch {
  std::byte* base;
  KeptArray array;
  Bytes offset;
  Bytes size;
  Completion* completion;
};

class Outbox;

/// What an origin has on its way to one target in packets. Guarded by the fabric's lock.
struct Flight {
  Outbox& outbox;
  int queued = 0;  ///< operations and notices that are not yet wholly in the link
  std::deque<Fetch> fetches{};
  fabric::Ticket stored = 0;  ///< after the last packet that gets no answer
  fabric::Ticket confirmed = 0;
  bool awaits_grant = false;
  bool draining = false;  ///< a thread waits for all this to end, which it never would if others kept adding
  Bytes sent_before_grant = 0;
  CardRoute card{};
};

/// One member of a window, as this process sees it.
struct Target {
  /// The part of its window that needs no route: all if it is mapped, or else the promoted pages last used.
  struct Direct {
    std::uintptr_t base = 0;  ///< where the window would start in this process
    Bytes first = 0;
    Bytes end = -1;
    fabric::Serial promotion = 0;
    const std::atomic<fabric::Serial>* current = nullptr;  ///< equals `promotion` until that ends
    fabric::Visits* visits = nullptr;
  };
  Direct direct;

  // Fixed when the window is made. In a dynamic window, the base and the address are zero.
  std::byte* base = nullptr;  ///< here, if mapped
  Bytes size = 0;
  Bytes unit = 1;
  Bytes address = 0;  ///< there, if it is a neighbour
  fabric::Neighbour* neighbour = nullptr;
  Control* control = nullptr;
  int rank = 0;
  bool mapped = false;

  // This process's access epoch.
  std::atomic<bool> open{false};  ///< its lock, or its post, admits operations
  std::atomic<bool> locked{false};
  std::atomic<bool> busy{false};  ///< a flush has more to do than a fence
  bool started = false;
  std::optional<LockKind> held;  ///< claimed, where MPI_MODE_NOCHECK did not waive it
  std::uint32_t posts_expected = 0;
  Tally posts_by_packet{0};

  // How soon it replies in a start epoch. Threads may lose each other's counts.
  std::atomic<int> fetches_until_trusted{0};
  void note_late_answer() noexcept { fetches_until_trusted.store(64, std::memory_order_relaxed); }
  /// Each call counts as a fetch.
  bool answers_promptly() noexcept {
    const int left = fetches_until_trusted.load(std::memory_order_relaxed);
    if (left > 0) fetches_until_trusted.store(left - 1, std::memory_order_relaxed);
    return left == 0;
  }

  // Towards a wish for promotion.
  std::atomic<Bytes> toll{0};  ///< nanoseconds lost to slower routes since the last wish
  std::atomic<int> wishes{0};

  // Guarded by the fabric's lock.
  std::unique_ptr<Flight> flight;
  int deferred = 0;  ///< copies that the epoch scheduler has put off
};

}  // namespace farside::rma
