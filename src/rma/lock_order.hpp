#pragma once

#include <thread>
#include <vector>

#include "fabric/fabric.hpp"
#include "rma/target.hpp"

namespace farside::rma {

/// Makes a thread get its locks in the order of its calls, across all windows. A lock on another host returns before
/// its grant; if the next could be had meanwhile, programs that always lock in one order would still deadlock.
/// Thread-safe. Not to be called under the fabric's lock.
class LockOrder {
 public:
  explicit LockOrder(fabric::Fabric& fabric) : fabric_(fabric) {}

  /// Before this thread claims a lock.
  void await_earlier_grant() {
    if (any_requests_.load(std::memory_order_relaxed)) [[unlikely]] {
      await_own_request();
    }
  }
  /// This thread has asked for the lock of a target on another host.
  void note_request(const Target& far);
  /// The target has been unlocked, by any thread.
  void forget(const Target& far) noexcept;

 private:
  struct Request {
    std::thread::id thread;
    const Target* target;
  };

  void await_own_request();

  fabric::Fabric& fabric_;
  std::atomic<bool> any_requests_{false};
  std::vector<Request> requests_;  // at most one of each thread; guarded by the fabric's lock
};

}  // namespace farside::rma
