#pragma once

#include <atomic>
#include <chrono>

#include "base/descriptor.hpp"

namespace farside::fabric {

/// Wakes the agent after a delay. Thread-safe. Asking again while it is set costs one load, so a program that
/// keeps asking makes one system call for each delay.
class Alarm {
 public:
  Alarm();

  /// Readable once it has gone off.
  [[nodiscard]] int descriptor() const noexcept { return timer_.number(); }
  /// It goes off in `delay` at the latest.
  void set_within(std::chrono::nanoseconds delay) noexcept {
    if (delay < set_for_.load(std::memory_order_relaxed)) set(delay);
  }
  /// It goes off in `delay`, and no sooner.
  void set(std::chrono::nanoseconds delay) noexcept;
  [[nodiscard]] bool is_set() const noexcept { return set_for_.load() != unset; }
  /// For the agent, which must poll afterwards.
  void silence() noexcept;

 private:
  static constexpr auto unset = std::chrono::nanoseconds::max();

  Descriptor timer_;
  std::atomic<std::chrono::nanoseconds> set_for_{unset};
};

}  // namespace farside::fabric
