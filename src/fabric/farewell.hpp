#pragma once

#include "fabric/link.hpp"

namespace farside::fabric {

class Fabric;

/// A job's last barrier, which never drives the host. MPICH's MPI_Finalize hangs over TCP if one rank's disconnection
/// is answered by another that has not begun its own.
class Farewell final : public Receiver {
 public:
  /// Collective. The agent must have stopped, and the network must expect departures.
  void take_leave(Fabric& fabric);

  void receive(int from, std::span<const std::byte> message) noexcept override;

 private:
  std::uint32_t rounds_heard_ = 0;
};

}  // namespace farside::fabric
