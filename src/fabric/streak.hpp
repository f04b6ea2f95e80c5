#pragma once

#include <algorithm>
#include <chrono>

namespace farside::fabric {

/// Counts how often in a row the program has come straight back, which tells whether it is in a loop that will again.
class Streak {
 public:
  using Clock = std::chrono::steady_clock;

  /// A few calls in a row are no loop: computation often follows them.
  static constexpr int loop = 32;

  /// An absence shorter than `quick` extends the streak.
  explicit Streak(Clock::duration quick) noexcept : quick_(quick) {}

  void note_arrival(Clock::time_point when) noexcept {
    const Clock::duration absence = when - left_;
    length_ = absence > ends_any ? 0 : std::clamp(length_ + (absence < quick_ ? 1 : -lost_when_slow), 0, 2 * loop);
  }
  void note_departure(Clock::time_point when) noexcept { left_ = when; }
  [[nodiscard]] int length() const noexcept { return length_; }

 private:
  /// One slow return, after an interrupt say, does not end a long loop.
  static constexpr int lost_when_slow = loop / 2;
  static constexpr std::chrono::milliseconds ends_any{1};

  Clock::duration quick_;
  Clock::time_point left_;
  int length_ = 0;
};

}  // namespace farside::fabric
