#include "mpi/entry.hpp"

#include <dlfcn.h>

#include <mutex>

namespace farside::mpi {
namespace {

constinit std::mutex preparing;
constinit Entry* prepared_entries = nullptr;
constinit std::atomic<CallObserver*> current_observer{nullptr};
constinit std::atomic<void (*)()> current_chore{nullptr};

}  // namespace

void* Entry::prepare() noexcept {
  if (prepared_.load(std::memory_order_acquire)) return profiler_;
  // The dynamic linker has a lock of its own, which a library's constructor holds while it calls MPI.
  void* host = find_host_function(shifted_name_);
  void* next = dlsym(RTLD_NEXT, name());
  void* profiler = next == find_host_function(name()) ? nullptr : next;

  const std::lock_guard lock(preparing);
  if (prepared_) return profiler_;
  host_ = host;
  profiler_ = profiler;
  counted_ = report_path() != nullptr;
  next_ = prepared_entries;
  prepared_entries = this;
  prepared_ = true;
  review();
  return profiler_;
}

void Entry::count(const Outcome& outcome) noexcept {
  if (!counted_) return;
  if (outcome.reason == nullptr) {
    counter_.count_handled();
  } else {
    counter_.count_forwarded(outcome.reason);
  }
}

int Entry::note_missing() const noexcept {
  return note_failure(name(), MPI_ERR_UNSUPPORTED_OPERATION, "this call needs the host MPI, which does not have it");
}

CallObserver* Entry::observer() noexcept { return current_observer.load(std::memory_order_acquire); }

void Entry::do_chore() {
  if (auto* chore = current_chore.load()) chore();
}

void Entry::review() noexcept {
  unwatched_ = profiler_ == nullptr && !counted_ && current_observer == nullptr && current_chore == nullptr;
}

void Entry::review_all() noexcept {
  const std::lock_guard lock(preparing);
  for (Entry* entry = prepared_entries; entry != nullptr; entry = entry->next_) entry->review();
}

void observe_calls(CallObserver* observer) noexcept {
  current_observer = observer;
  Entry::review_all();
}

void after_every_call(void (*chore)()) noexcept {
  if (current_chore.exchange(chore) != chore) Entry::review_all();
}

}  // namespace farside::mpi
