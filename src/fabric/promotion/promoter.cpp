#include "fabric/promotion/promoter.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "base/counters.hpp"
#include "base/error.hpp"
#include "base/signal_block.hpp"

namespace farside::fabric {
namespace {

constinit CallCounter promotions{"promotion"};

bool is_plain_memory(const Area& area) {
  const bool is_stack = area.addresses.overlaps(Addresses::of(__builtin_frame_address(0), 1));
  return area.inode == 0 && !area.shared && area.protection == (PROT_READ | PROT_WRITE) && !is_stack;
}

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
    promoter.remapping_ = true;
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
    promoter_.remapping_ = false;
  }

 private:
  Promoter& promoter_;
  SignalBlock signals_;
};

Promoter::Promoter(Machine& machine, SpinLock& fabric_lock)
    : machine_(machine), fabric_lock_(fabric_lock), table_(machine.self().mailbox().promotions) {}

Promoter::~Promoter() { demote_all(); }

void Promoter::take_ownership() {
  known_threads_ = list_threads();
  owner_ = pthread_self();
}

void Promoter::forget(Addresses memory) noexcept {
  demote(memory);
  if (!table_.wished.load(std::memory_order_relaxed)) return;
  const std::scoped_lock lock(table_.wish_lock);
  if (table_.wish.overlaps(memory)) table_.wished.store(false, std::memory_order_relaxed);
}

void Promoter::forbid(const char* reason) noexcept {
  prohibition_.store(reason);
  prohibitions_.fetch_add(1);
  demote_all();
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
  if (!is_owner()) return "the program has several threads";
  if (prohibitions_.load() > 0) return prohibition_.load();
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
  const std::vector<pid_t> threads = list_threads();
  if (!std::includes(known_threads_.begin(), known_threads_.end(), threads.begin(), threads.end())) {
    return "the program has several threads";
  }
  if (may_have_pinned_pages(areas)) return "some of the process's pages may be pinned";
  bool lent = false;
  for_each_lent_word(pages, [&](const auto& word, std::uint64_t bits) { lent |= (word.load() & bits) != 0; });
  return lent ? "the memory has been the buffer of a nonblocking message" : nullptr;
}

void Promoter::demote_overlapping(Addresses memory) noexcept {
  if (!is_owner() || remapping_) return;
  for (std::size_t slot = 0; slot < promoted_.size(); ++slot) {
    if (promoted_[slot] == nullptr || !promoted_[slot]->pages().overlaps(memory)) continue;
    const std::unique_ptr<SharedPages> shared = std::move(promoted_[slot]);
    table_.slots[slot].serial.store(0);
    table_.slots_in_use &= ~(std::uint64_t{1} << slot);
    try {
      const std::vector<Area> areas = list_areas();
      const Standstill standstill(*this);
      shared->restore(areas);
    } catch (const std::exception& error) {
      die(compose("cannot make a window's memory private again: {}", {error.what()}));
    }
  }
}

}  // namespace farside::fabric
