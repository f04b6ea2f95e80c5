#pragma once

#include <chrono>
#include <list>

#include "fabric/fabric.hpp"
#include "rma/target.hpp"

namespace farside::rma {

/// The epoch scheduler. A copy inside this host needs the CPU, while a transfer to another host mostly needs time.
/// So large copies wait until the epoch's transfers have started, and are then done in slices between polls of the
/// network. Only puts and gets come here, since MPI promises them no order. Used under the fabric's lock.
class Scheduler final : public fabric::Task {
 public:
  /// A smaller copy is over before a transfer could get far.
  static constexpr Bytes smallest_copy = Bytes{1} << 20;

  explicit Scheduler(fabric::Fabric& fabric) : fabric_(fabric) {}

  /// The target's `deferred` counts the copy until it is done.
  void defer(Target& target, const Operation& operation, std::byte* there);
  /// Somebody waits for the copies, so no more transfers are coming.
  void hurry() noexcept { due_ = {}; }

  State advance() noexcept override;

 private:
  using Clock = std::chrono::steady_clock;

  struct Copy {
    Copy(Target& to, const Operation& original, std::byte* base) : target(to), operation(original), there(base) {}

    Target& target;
    KeptOperation operation;
    std::byte* there;
    Bytes done = 0;
  };

  fabric::Fabric& fabric_;
  std::list<Copy> copies_;
  Clock::time_point due_;
};

}  // namespace farside::rma
