#pragma once

#include <atomic>
#include <thread>

#include "fabric/alarm.hpp"

namespace farside::fabric {

class Fabric;

/// The thread that polls while the program computes. It sleeps until it is alerted or the network stirs, steps
/// back when one of the program's threads polls, and never calls the host.
class Agent {
 public:
  static constexpr const char* thread_name = "farside-agent";

  explicit Agent(Fabric& fabric) : fabric_(fabric) {}
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  ~Agent() { stop(); }
  /// Only once it is needed: from its second thread on, a process pays more for every lock and system call.
  void start() noexcept {
    if (!started()) [[unlikely]] {
      start_thread();
    }
  }
  [[nodiscard]] bool started() const noexcept { return started_.load(std::memory_order_acquire); }
  void stop();
  Alarm& alarm() noexcept { return alarm_; }

 private:
  enum class Rest : std::uint8_t { nap, sleep };

  void start_thread() noexcept;
  void run();
  Rest work(bool lingers);
  /// Whether more is likely to follow what ended the rest.
  bool rest(Rest how);

  Fabric& fabric_;
  std::atomic<bool> started_{false};
  std::atomic<bool> stopping_{false};
  Alarm alarm_;
  std::thread thread_;
};

}  // namespace farside::fabric
