#pragma once

#include "fabric/fabric.hpp"

namespace farside::shmem {

/// Lets one PE have all the others write out their buffered output, whatever they are doing, before it ends the job.
class StopNotice final : fabric::Receiver {
 public:
  explicit StopNotice(fabric::Fabric& fabric);
  StopNotice(const StopNotice&) = delete;
  StopNotice& operator=(const StopNotice&) = delete;
  ~StopNotice() override;

  /// Returns when all have done so, or after two seconds.
  void send();

 private:
  void receive(int from, std::span<const std::byte> message) noexcept override;

  fabric::Fabric& fabric_;
};

}  // namespace farside::shmem
