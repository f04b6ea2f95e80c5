#pragma once

#include <atomic>
#include <chrono>

#include "base/descriptor.hpp"
#include "fabric/alarm.hpp"
#include "fabric/streak.hpp"

namespace farside::fabric {

/// Decides when the network wakes the agent. While the agent *listens*, any arrival does. A thread that polls a busy
/// network stops that, and starts it again when it leaves. A program that keeps coming straight back is spared those
/// system calls: the *alarm* calls the agent if it stays away. The alarm also sends frames that were left open.
/// Used under the fabric's lock, except for hear().
class Watch {
 public:
  using Clock = std::chrono::steady_clock;

  /// Listens to the transport's descriptor, once listen() is called. Throws an Error.
  explicit Watch(int transport);

  /// Readable when the agent should call hear(), and then poll.
  [[nodiscard]] int descriptor() const noexcept { return events_.number(); }
  /// Whether it was the network, and not just the alarm.
  bool hear() noexcept;

  [[nodiscard]] bool listening() const noexcept { return listening_.load(); }
  /// The transport must be armed.
  void listen() noexcept;
  /// The end of a `large` frame may still be in the transport, which sends it only when it is polled.
  void note_sent(bool large) noexcept {
    traffic_ = true;
    sent_large_ |= large;
  }
  /// Follows each look at the transport.
  void note_look(bool found) noexcept {
    traffic_ |= found;
    if (found && listened_since_look_) agent_roused_.store(true, std::memory_order_relaxed);
    listened_since_look_ = listening();
  }
  /// Needs no lock. An agent that was woken but did not get the core can't be woken again: it would wait behind the
  /// program for the scheduler's next tick. So a thread that has taken its frame lets it go back to sleep.
  void let_agent_settle() noexcept;
  void note_agent_ran() noexcept { agent_roused_.store(false, std::memory_order_relaxed); }
  /// For a thread that polls.
  void stop_listening_if_busy() noexcept {
    if (traffic_ && listening()) set_listening(false);
  }

  /// For a thread that came at `arrived`, and goes back to the program. Whether the agent must now be made to listen;
  /// if the thread is expected back, the alarm does instead. `needed` says that others may soon wait for this rank.
  bool calls_for_agent(Clock::time_point arrived, bool needed) noexcept;
  /// Makes sure that somebody polls within `longest_delay`.
  void set_alarm() noexcept {
    if (!alarm_.is_set()) restart_alarm(Clock::now());
  }

  static constexpr std::chrono::microseconds longest_delay{1000};

 private:
  void set_listening(bool listening) noexcept;
  void restart_alarm(Clock::time_point now) noexcept;

  int transport_;
  Descriptor events_;
  Alarm alarm_;
  std::atomic<bool> listening_{false};
  std::atomic<bool> agent_roused_{false};
  bool listened_since_look_ = false;
  bool traffic_ = false;
  bool sent_large_ = false;
  Clock::time_point alarm_started_;
  /// Handing the network to the agent and back takes a few microseconds, which matters in a loop this quick.
  Streak returns_{std::chrono::microseconds(100)};
};

}  // namespace farside::fabric
