#pragma once

#include "mpi/host.hpp"

namespace farside::mpi {

/// An empty window of the host's, private to this process, that lends its handle to a window of Farside's. The host
/// keeps the name, the error handler and the user's attributes on it, and converts it for Fortran. Shadows are
/// pooled, since making one can take a millisecond.
class Shadow {
 public:
  /// It has no name and no attribute, and its errors are fatal. Throws an Error if the host can't give one.
  Shadow();
  Shadow(const Shadow&) = delete;
  Shadow& operator=(const Shadow&) = delete;
  /// The user's attributes must have been deleted.
  ~Shadow();

  [[nodiscard]] MPI_Win handle() const noexcept { return handle_; }

  /// Frees the idle ones.
  static void close_pool() noexcept;

 private:
  MPI_Win handle_{};
};

}  // namespace farside::mpi
