#pragma once

#include <array>
#include <memory>

#include "fabric/link.hpp"

namespace farside::fabric {

using Receivers = std::array<Receiver*, channel_count>;

/// The way to the ranks on other hosts. Used under the fabric's lock.
class Network {
 public:
  virtual ~Network() = default;

  /// Called at most once for a rank.
  virtual std::unique_ptr<Link> connect(int rank) = 0;
  /// Hands what has arrived to the receivers, and sends what is due. Whether anything happened.
  virtual bool poll() = 0;

  /// Becomes readable when, after arm(), there is something to poll for.
  [[nodiscard]] virtual int descriptor() const = 0;
  /// False if there is more to poll for first.
  virtual bool arm() = 0;
};

}  // namespace farside::fabric
