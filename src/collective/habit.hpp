// Who copies: the caller when it waits, or the agent meanwhile. The choice follows what the program did last time.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace farside::collective {

/// What the program does between starting and completing one sort of collective. Threads may lose each other's
/// updates, which costs a wrong guess at most.
struct Habit {
  /// A program that stays away for this long has gone to do something else.
  static constexpr std::chrono::microseconds absence{20};

  std::atomic<bool> leaves{true};
  /// For how many more collectives the agent stays out, because it last took its time from the caller's arithmetic.
  std::atomic<std::uint8_t> abstentions{0};
};

/// Watches one collective, on the program's thread, and keeps its habit up to date.
class Observation {
 public:
  /// Whether the agent should take the collective over. `only_copies` says that all its cost is processor time, which
  /// the agent can hide only on a core that is free.
  bool begin(Habit& habit, bool only_copies) noexcept;
  /// The program has tested for the collective, or begun to wait for it.
  void note_visit(bool last) noexcept {
    if (habit_ != nullptr) record_visit(last);
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct Switches {
    long sleeps;
    long preemptions;
  };

  void record_visit(bool last) noexcept;
  static Switches switches_of_this_thread() noexcept;

  Habit* habit_ = nullptr;
  bool left_ = false;
  bool on_trial_ = false;
  Clock::time_point last_visit_;
  Switches at_start_{};
};

}  // namespace farside::collective
