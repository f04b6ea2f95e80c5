#include "fabric/promotion/promoter.hpp"

#include <algorithm>

#include "base/counters.hpp"
#include "base/error.hpp"
#include "base/signal_block.hpp"

namespace farside::fabric {
namespace {

constinit CallCounter promotions{"promotion"};

constexpr const char* several_threads = "the program has several threads";

/// The largest part of the pages that lies in one area of plain memory.
Addresses plain_part_of(Addresses pages, const std::vector<Area>& areas) {
  Addresses best;
  for (const Area& area : areas) {
    const Addresses part = pages.within(area.addresses);
    if (part.size() > best.size() && is_plain_memory(area)) best = part;
  }
  return best;
}

}  // namespace

/// While it lives, no agent, neighbour or signal handler touches this process's memory.
class Promoter::Standstill {
 public:
  explicit Standstill(Promoter& promoter) noexcept : promoter_(promoter) {
    promoter.fabric_lock_.lock();
    promoter.table_.frozen.store(true);
    Glance::fence_all();
    for (int rank = 0; rank < std::ssize(promoter.machine_.placement().host); ++rank) {
      Neighbour* neighbour = promoter.machine_.neighbour(rank);
      while (neighbour != nullptr && neighbour->mailbox().visits.any()) sched_yield();
    }
  }
  Standstill(const Standstill&) = delete;
  Standstill& operator=(const Standstill&) = delete;
  ~Standstill() {
    promoter_.table_.frozen.store(false);
    promoter_.fabric_lock_.unlock();
  }

 private:
  Promoter& promoter_;
  SignalBlock signals_;
};

Promoter::Promoter(Machine& machine, SpinLock& fabric_lock)
    : machine_(machine), fabric_lock_(fabric_lock), table_(machine.self().mailbox().promotions) {}

Promoter::~Promoter() { demote_all(); }

void Promoter::take_ownership() {
  known_threads_ = Threads::list();
  owner_ = pthread_self();
}

void Promoter::forget(Addresses memory) noexcept {
  demote(memory);
  if (!table_.wished.load(std::memory_order_relaxed)) return;
  const std::scoped_lock lock(table_.wish_lock);
  if (table_.wish.overlaps(memory)) table_.wished.store(false, std::memory_order_relaxed);
}

void Promoter::forbid(const char* reason) noexcept {
  {
    const std::scoped_lock lock(prohibitions_lock_);
    ++prohibitions_[reason];
  }
  demote_all();
}

void Promoter::allow(const char* reason) noexcept {
  const std::scoped_lock lock(prohibitions_lock_);
  --prohibitions_[reason];
}

const char* Promoter::find_prohibition() noexcept {
  const std::scoped_lock lock(prohibitions_lock_);
  for (const auto& [reason, count] : prohibitions_) {
    if (count > 0) return reason.data();
  }
  return nullptr;
}

void Promoter::grant_wish() {
  if (is_owner() && holds_ > 0) return;
  Addresses memory;
  {
    const std::scoped_lock lock(table_.wish_lock);
    if (!table_.wished.exchange(false, std::memory_order_relaxed)) return;
    memory = table_.wish;
  }
  try {
    const char* obstacle = promote(memory);
    obstacle == nullptr ? promotions.count_handled() : promotions.count_forwarded(obstacle);
  } catch (const Error&) {
    promotions.count_forwarded("the process is short of descriptors, address space or file size");
  }
}

const char* Promoter::promote(Addresses memory) {
  if (!is_owner()) return several_threads;  // also for one of the host's, beside which the owner may be writing
  if (const char* prohibition = find_prohibition()) return prohibition;
  const auto slot = static_cast<std::size_t>(std::countr_one(table_.slots_in_use.load()));
  if (slot == PromotionTable::slot_count) return "64 regions are promoted already";

  if (!Glance::fence_all()) return "the kernel refuses membarrier";

  const std::vector<Area> areas = list_areas();
  const Addresses pages = plain_part_of(memory.whole_pages(), areas);
  if (const char* obstacle = find_obstacle(pages, areas)) return obstacle;

  auto shared = std::make_unique<SharedPages>(pages);
  const Standstill standstill(*this);
  shared->share();
  if (shared->pages().size() == 0) return "the kernel does not remap the pages";
  PromotionTable::Slot& published = table_.slots[slot];
  published.pages = shared->pages();
  published.file = shared->file();
  published.serial.store(++promotions_made_ * PromotionTable::slot_count + slot);
  table_.slots_in_use |= std::uint64_t{1} << slot;
  promoted_[slot] = std::move(shared);
  return nullptr;
}

const char* Promoter::find_obstacle(Addresses pages, const std::vector<Area>& areas) {
  if (pages.size() == 0) return "the memory is a stack or a file, or is shared already";
  if (known_threads_.has_newcomers()) return several_threads;
  if (may_have_pinned_pages(areas)) return "some of the process's pages may be pinned";
  bool lent = false;
  for_each_lent_word(pages, [&](const auto& word, std::uint64_t bits) { lent |= (word.load() & bits) != 0; });
  return lent ? "the memory has been the buffer of a nonblocking message" : nullptr;
}

void Promoter::demote_overlapping(Addresses memory, Stale stale) noexcept {
  if (!is_owner()) return;
  for (std::size_t slot = 0; slot < promoted_.size(); ++slot) {
    if (promoted_[slot] == nullptr || !promoted_[slot]->pages().overlaps(memory)) continue;
    // Taken out first: listing the areas allocates, and an allocator's own system calls may come back here.
    std::unique_ptr<SharedPages> shared = std::move(promoted_[slot]);
    try {
      const std::vector<Area> areas = list_areas();
      if (stale == Stale::leave && !shared->are_found_in(memory, areas)) {
        promoted_[slot] = std::move(shared);
        continue;
      }
      table_.slots[slot].serial.store(0);
      table_.slots_in_use &= ~(std::uint64_t{1} << slot);
      const Standstill standstill(*this);
      shared->restore(areas);
    } catch (const std::exception& error) {
      die(compose("cannot make a window's memory private again: {}", {error.what()}));
    }
  }
}

}  // namespace farside::fabric
