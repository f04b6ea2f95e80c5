// Feeds MPI's calls to the race checker. Outside `farside check`, nothing here is ever reached but start_checking.
#pragma once

#include "check/hook.hpp"

namespace farside::mpi {

/// Collective, once the job exists.
void start_checking();
/// Collective, while the job still exists.
void stop_checking();

/// Null unless the job is being checked.
check::Recorder* checker() noexcept;

}  // namespace farside::mpi
