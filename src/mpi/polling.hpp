// Waiting for the host without going deaf to Farside's peers.
#pragma once

#include "mpi/process.hpp"
#include "runtime/job.hpp"

namespace farside::mpi {

/// Whether a call that would block in the host should run as its nonblocking form around a poll. The agent keeps peers
/// going either way, but answers later. MPICH's own waits never yield, which is ruinous where ranks share a core.
inline bool should_poll() noexcept {
  return job() != nullptr && (job()->is_awaited() || (!open_mpi_family && job()->fabric().crowded()));
}

/// Repeats `test(&done)`, a host call, until it is done or fails. Returns its last code.
template <class Test>
int poll_until(Test test) {
  int code = MPI_SUCCESS;
  int done = 0;
  const fabric::Promoter::Hold hold(job()->fabric().promoter());
  job()->fabric().wait_until([&] {
    if (done == 0 && code == MPI_SUCCESS) code = test(&done);
    return done != 0 || code != MPI_SUCCESS;
  });
  return code;
}

/// MPI_Wait, for a request of the host's.
inline int wait_for_host(MPI_Request* request, MPI_Status* status) {
  if (!should_poll()) return HOST(Wait)(request, status);
  return poll_until([&](int* done) { return HOST(Test)(request, done, status); });
}

/// For a test or probe that found nothing, and that the program may repeat at once.
inline void poll_once() {
  fabric::Fabric& fabric = job()->fabric();
  if (fabric.crowded() && !fabric.poll()) sched_yield();
  fabric.poll_in_passing();
  fabric.tick();
}

}  // namespace farside::mpi
