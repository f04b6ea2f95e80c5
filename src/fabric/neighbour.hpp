#pragma once

#include <sys/uio.h>

#include <atomic>
#include <span>

#include "base/spin_lock.hpp"
#include "fabric/heap.hpp"
#include "fabric/promotion/mirror.hpp"
#include "fabric/stripes.hpp"

namespace farside::fabric {

/// What a process shows to the others on its machine. It lies in the process's heap, followed by one slot for each
/// neighbour, where that one announces its ring.
struct Mailbox {
  /// Threads that are polling now. Each polls once more after it has counted itself out.
  alignas(cache_line) std::atomic<int> pollers{0};
  /// The bell has rung, and the agent has not yet answered.
  std::atomic<bool> rung{false};
  /// A neighbour took a slower route because nobody was polling.
  std::atomic<bool> missed{false};

  /// The agent has work that waits for messages, so each one should wake it.
  alignas(cache_line) std::atomic<bool> listening{false};
  std::atomic<int> rings_announced{0};
  /// The kernel lets it read every neighbour's private memory.
  std::atomic<bool> reads_all{true};

  Stripes stripes;
  PromotionTable promotions;
  /// This process's visits to its neighbours.
  alignas(cache_line) Visits visits;

  std::atomic<Offset>* ring_slots() noexcept { return reinterpret_cast<std::atomic<Offset>*>(this + 1); }
};

/// How to find a process from its own machine.
struct Address {
  std::int32_t process;
  std::int32_t heap;  ///< descriptors, as numbered there
  std::int32_t bell;
  std::int32_t machine;
  Offset mailbox;
  std::uint64_t token;
  std::uint64_t readable_address;  ///< there, for trying single-copy
};

/// A process on this machine, possibly this one. Thread-safe.
class Neighbour {
 public:
  /// Throws an Error if its heap can't be attached. `own` is this process's mailbox.
  Neighbour(const Address& address, Mailbox& own);

  HeapView& heap() noexcept { return *heap_; }
  Mailbox& mailbox() noexcept { return *mailbox_; }
  [[nodiscard]] bool polling() const noexcept { return mailbox_->pollers.load(std::memory_order_relaxed) > 0; }

  /// Makes sure that somebody there polls after the caller's earlier stores: wakes the agent unless a thread does.
  /// A process with no window or nonblocking collective yet has no agent, and polls only inside its calls.
  void alert();

  /// Keeps that process's mappings as they are.
  [[nodiscard]] Visit visit() const noexcept { return {visits_, mailbox_->promotions}; }
  /// This process's, for a Glance.
  Visits& own_visits() noexcept { return visits_; }
  Mirror& mirror() noexcept { return mirror_; }

  /// Whether the kernel lets this process read and write that one's private memory.
  [[nodiscard]] bool single_copy() const noexcept { return single_copy_.load(std::memory_order_relaxed); }
  /// Copy between `here` and ranges of addresses there, at most IOV_MAX of them and 1 GiB in all.
  /// False if the kernel refuses; part may have been copied.
  bool read(const Visit& visit, std::span<std::byte> here, std::span<const iovec> there) noexcept;
  bool write(const Visit& visit, std::span<const std::byte> here, std::span<const iovec> there) noexcept;

 private:
  HeapView* attach();
  bool copy(decltype(&process_vm_readv) call, iovec here, std::span<const iovec> there) noexcept;

  Address address_;
  std::optional<HeapView> attached_heap_;
  HeapView* heap_;
  Mailbox* mailbox_;
  Visits& visits_;
  Mirror mirror_;
  std::once_flag bell_opened_;
  Descriptor bell_;
  std::atomic<bool> single_copy_{true};
};

}  // namespace farside::fabric
