// The exit handlers that the host registers while it starts. Since MPICH 4.2 one of them signs off with the launcher,
// but only if MPI_Finalize came first; otherwise the launcher kills the ranks that are still exiting. OpenSHMEM ends
// the host after all exit handlers, so it has these wait.
#pragma once

#include <functional>

namespace farside::mpi {

/// Runs `start_host`, and returns its code. The handlers keep their turn unless they are postponed.
int note_hosts_exit_handlers(const std::function<int()>& start_host);
/// Fails if libc comes first in the search for symbols, as when a plug-in or another library has brought Farside in.
[[nodiscard]] bool postpone_hosts_exit_handlers() noexcept;
/// Runs those whose turn has passed, and postpones no more.
void run_hosts_exit_handlers() noexcept;

}  // namespace farside::mpi
