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
  explicit Agent(Fabric& fabric);
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  ~Agent() { stop(); }
  void stop();
  Alarm& alarm() noexcept { return alarm_; }

 private:
  enum class Rest : std::uint8_t { nap, sleep };

  void run();
  Rest work(bool lingers);
  /// Whether more is likely to follow what ended the rest.
  bool rest(Rest how);

  Fabric& fabric_;
  std::atomic<bool> stopping_{false};
  Alarm alarm_;
  std::thread thread_;
};

}  // namespace farside::fabric
