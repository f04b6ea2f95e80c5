// Requests of Farside's own, which mix with the host's in every wait, test, start, cancel and free call.
#pragma once

#include <memory>

#include "mpi/host.hpp"

namespace farside::mpi {

/// What stands behind a request. One thread at a time uses it, except for cancel(). It is destroyed only when it is
/// complete or was never started, and never under the fabric's lock; one that is still pending at the end is leaked.
class Operation {
 public:
  virtual ~Operation() = default;

  /// Whether it is complete. It never waits, and the caller polls the fabric. Once true, it stays so until start().
  virtual bool test() = 0;
  /// Returns once test() is true. Unless overridden, it polls the fabric meanwhile.
  virtual void wait();
  /// The error code of a complete operation, for which the handler has been called already. `status` holds an empty
  /// status, to be changed if there is more to say. It may be asked more than once.
  virtual int result(MPI_Status& /*status*/) { return MPI_SUCCESS; }

  /// For a persistent request: begins the next round. It may throw an Error.
  virtual void start() {}
  /// Unless overridden, throws Fault::request.
  virtual void cancel();
  /// Whether data reaches the user's buffer only in test(), which must then be called even if the request is freed.
  [[nodiscard]] virtual bool delivers_in_test() const { return false; }
};

/// These return real handles of the host's, from a pool, so they make no host call in the steady state.
/// They need job(). A request that is complete from the start:
MPI_Request finished_request();
/// One whose operation is under way:
MPI_Request pending_request(std::unique_ptr<Operation> operation);
/// An inactive persistent one:
MPI_Request persistent_request(std::unique_ptr<Operation> operation);

}  // namespace farside::mpi
