#pragma once

#include <atomic>
#include <thread>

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

 private:
  enum class Rest : std::uint8_t { nap, sleep };

  void run();
  Rest work();
  void rest(Rest how);

  Fabric& fabric_;
  std::atomic<bool> stopping_{false};
  std::thread thread_;
};

}  // namespace farside::fabric
