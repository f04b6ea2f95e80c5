#include "collective/habit.hpp"

#include <sys/resource.h>

namespace farside::collective {
namespace {

/// A trial on a busy core costs some 30 microseconds of switching.
constexpr std::uint8_t abstentions_between_trials = 32;

}  // namespace

bool Observation::begin(Habit& habit, bool only_copies) noexcept {
  bool hands_over = habit.leaves.load(std::memory_order_relaxed);
  if (const std::uint8_t left = habit.abstentions.load(std::memory_order_relaxed); left > 0 && only_copies) {
    habit.abstentions.store(left - 1, std::memory_order_relaxed);
    hands_over = false;
  }
  habit_ = &habit;
  left_ = false;
  on_trial_ = hands_over && only_copies;
  if (on_trial_) at_start_ = switches_of_this_thread();
  last_visit_ = Clock::now();
  return hands_over;
}

void Observation::record_visit(bool last) noexcept {
  const Clock::time_point now = Clock::now();
  left_ |= now - last_visit_ > Habit::absence;
  last_visit_ = now;
  habit_->leaves.store(left_, std::memory_order_relaxed);
  if (!last) return;
  if (on_trial_ && left_) {
    const Switches at_end = switches_of_this_thread();
    if (at_end.sleeps == at_start_.sleeps && at_end.preemptions != at_start_.preemptions) {
      habit_->abstentions.store(abstentions_between_trials, std::memory_order_relaxed);
    }
  }
  habit_ = nullptr;
}

Observation::Switches Observation::switches_of_this_thread() noexcept {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return {usage.ru_nvcsw, usage.ru_nivcsw};
}

}  // namespace farside::collective
