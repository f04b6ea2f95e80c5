#pragma once

#include <memory>

#include "mpi/host.hpp"

namespace farside::mpi {

/// Lives as long as a window that its members serve by polling. Meanwhile, a barrier of Farside's precedes the host's
/// blocking collectives, so that a rank which comes early polls instead of going deaf in the host.
///
/// All ranks must agree on that barrier. They do for any communicator within the window's group, since making and
/// freeing the window are collective. With threads, only the making is ordered, and only on the window's own
/// communicator; there the barrier itself tells the ranks when the last window has gone.
class PollingScope {
 public:
  /// For the communicator that the window is made on.
  explicit PollingScope(MPI_Comm comm);
  PollingScope(const PollingScope&) = delete;
  PollingScope& operator=(const PollingScope&) = delete;
  ~PollingScope();

  /// Collective. Runs the barrier if a scope covers the communicator, and says whether it did.
  static bool synchronise(MPI_Comm comm);

  struct Members;

 private:
  std::shared_ptr<const Members> members_;
};

}  // namespace farside::mpi
