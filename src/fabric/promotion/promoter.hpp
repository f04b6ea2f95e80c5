#pragma once

#include <pthread.h>

#include <map>
#include <memory>
#include <string_view>

#include "fabric/machine.hpp"
#include "fabric/promotion/shared_pages.hpp"

namespace farside::fabric {

/// Promotes this process's memory when a neighbour wishes for it, and only where that can't change a result.
///
/// While anything is promoted, the program has just one thread, the *owner*, and nothing else can touch the pages
/// unless it takes the fabric's lock or makes a Visit. The shell keeps it so, by calling demote() before whatever
/// would break that. No call may be made under the fabric's lock, and those of other threads change no mapping.
class Promoter {
 public:
  Promoter(Machine& machine, SpinLock& fabric_lock);
  Promoter(const Promoter&) = delete;
  Promoter& operator=(const Promoter&) = delete;
  ~Promoter();

  /// Says that the caller is the program's only thread, and all the others are the host's or Farside's.
  void take_ownership();

  /// Called where the owner is inside a call of Farside's.
  void consider_wish() {
    if (table_.wished.load(std::memory_order_relaxed)) [[unlikely]] {
      grant_wish();
    }
  }

  /// Makes all promotions that overlap the memory private again.
  void demote(Addresses memory) noexcept {
    if (table_.slots_in_use.load(std::memory_order_relaxed) != 0) [[unlikely]] {
      demote_overlapping(memory, Stale::demote);
    }
  }
  /// Before a system call on the memory. Safe under the fabric's lock and during a Visit, as long as the memory is the
  /// caller's own: it may lie where promoted pages were until they were unmapped unseen.
  void demote_if_mapped(Addresses memory) noexcept {
    if (table_.slots_in_use.load(std::memory_order_relaxed) != 0) demote_overlapping(memory, Stale::leave);
  }
  void demote_all() noexcept { demote({0, UINTPTR_MAX}); }
  /// For memory that enters or leaves a window.
  void forget(Addresses memory) noexcept;

  /// The host may use this memory at any time from now on, so it is never promoted. Cheap for a small buffer.
  void lend(Addresses memory) noexcept {
    demote(memory);
    for_each_lent_word(memory, [](std::atomic<std::uint64_t>& word, std::uint64_t bits) {
      if ((word.load(std::memory_order_relaxed) & bits) != bits) word.fetch_or(bits, std::memory_order_relaxed);
    });
  }
  /// Whether lend() has nothing left to do. It may say no for memory that spans pages.
  [[nodiscard]] bool is_lent(Addresses memory) const noexcept {
    const std::uintptr_t granule = memory.first >> lent_granule_bits;
    return granule == (memory.end - 1) >> lent_granule_bits &&
           table_.slots_in_use.load(std::memory_order_relaxed) == 0 &&
           (lent_[granule / 64 % lent_words].load(std::memory_order_relaxed) >> (granule % 64) & 1U) != 0;
  }
  /// Demotes all, and promotes nothing until allow() has been called as often with this reason: a literal, for the
  /// report.
  void forbid(const char* reason) noexcept;
  void allow(const char* reason) noexcept;

  /// While one lives, wishes wait: the host is in the middle of a blocking call.
  class Hold {
   public:
    explicit Hold(Promoter& promoter) noexcept : promoter_(promoter.is_owner() ? &promoter : nullptr) {
      if (promoter_ != nullptr) ++promoter_->holds_;
    }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() {
      if (promoter_ != nullptr) --promoter_->holds_;
    }

   private:
    Promoter* promoter_;
  };

 private:
  class Standstill;
  /// What to do about a promotion whose pages are no longer in the memory at hand.
  enum class Stale : std::uint8_t { demote, leave };

  /// A bit for each 4 KiB of addresses, repeating after 4 GiB. So it errs only on the safe side.
  static constexpr std::size_t lent_words = 16384;
  static constexpr unsigned lent_granule_bits = 12;

  template <class Action>
  void for_each_lent_word(Addresses memory, Action action) noexcept {
    if (memory.size() == 0) return;
    const std::uintptr_t first = memory.first >> lent_granule_bits;
    const std::uintptr_t last = std::min((memory.end - 1) >> lent_granule_bits, first + 64 * lent_words);
    for (std::uintptr_t word = first / 64; word <= last / 64; ++word) {
      const std::uint64_t from_first = word == first / 64 ? ~std::uint64_t{0} << (first % 64) : ~std::uint64_t{0};
      const std::uint64_t to_last = word == last / 64 ? ~std::uint64_t{0} >> (63 - last % 64) : ~std::uint64_t{0};
      action(lent_[word % lent_words], from_first & to_last);
    }
  }

  [[nodiscard]] bool is_owner() const noexcept { return pthread_equal(pthread_self(), owner_) != 0; }
  void grant_wish();
  /// Null, or why not.
  const char* promote(Addresses memory);
  const char* find_obstacle(Addresses pages, const std::vector<Area>& areas);
  const char* find_prohibition() noexcept;
  void demote_overlapping(Addresses memory, Stale stale) noexcept;

  Machine& machine_;
  SpinLock& fabric_lock_;
  PromotionTable& table_;
  pthread_t owner_{};
  Threads known_threads_;
  int holds_ = 0;
  SpinLock prohibitions_lock_;
  std::map<std::string_view, std::int64_t> prohibitions_;  // by reason
  Serial promotions_made_ = 0;
  std::array<std::unique_ptr<SharedPages>, PromotionTable::slot_count> promoted_;
  static inline constinit std::array<std::atomic<std::uint64_t>, lent_words> lent_{};
};

}  // namespace farside::fabric
