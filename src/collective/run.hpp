#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "collective/buffer.hpp"
#include "collective/call.hpp"
#include "collective/habit.hpp"
#include "collective/schedule.hpp"

namespace farside::collective {

class Engine;

/// A collective under way on this rank. It belongs to the caller, who keeps it in place until it is done.
/// One thread at a time may use it, and never under the fabric's lock.
class Run {
 public:
  Run() noexcept {}  // NOLINT(modernize-use-equals-default): value-initialisation would clear it twice
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  /// Whether it is done. It does not poll.
  [[nodiscard]] bool test() noexcept {
    const bool finished = done();
    observation_.note_visit(finished);
    return finished;
  }
  /// Polls until it is done.
  void wait() {
    observation_.note_visit(true);
    if (!done()) wait_for_peers();
  }
  /// Once it is done: throws Fault::truncation if this rank was sent more than it had room for.
  void check() const {
    if (truncated_) [[unlikely]] {
      report_truncation();
    }
  }

 private:
  friend class Engine;
  friend class Lane;
  friend class Persistent;
  friend class Team;

  [[nodiscard]] bool done() const noexcept { return done_.load(std::memory_order_acquire); }
  void bind(const Call& call);
  [[nodiscard]] Cursor cursor(Place place, Bytes further) const noexcept {
    const Buffer& buffer =
        place.buffer < first_block_buffer ? whole_[place.buffer] : blocks_[place.buffer - first_block_buffer];
    return {&buffer, place.offset + further};
  }
  void wait_for_peers();
  /// Under the lock. Most light collectives are over in a few polls.
  void poll_briefly();
  [[noreturn]] static void report_truncation();

  std::atomic<bool> done_{true};
  bool truncated_ = false;
  bool blocking_ = false;
  Kind kind_ = Kind::barrier;
  Engine* engine_ = nullptr;
  Run* next_ = nullptr;
  const Schedule* schedule_ = nullptr;
  std::unique_ptr<Schedule> own_schedule_;
  Operator operator_;
  std::array<Buffer, first_block_buffer> whole_;
  std::unique_ptr<Buffer[]> blocks_;
  Observation observation_;
};

}  // namespace farside::collective
