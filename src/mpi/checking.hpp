// Feeds MPI's calls to the race checker. Outside `farside check`, nothing here is ever reached but start_checking.
#pragma once

#include "check/hook.hpp"
#include "runtime/communicator.hpp"

namespace farside::mpi {

/// Collective, once the job exists.
void start_checking();
/// Collective, while the job still exists.
void stop_checking();

/// Null unless the job is being checked.
check::Recorder* checker() noexcept;

/// The results of one split share their identity, but the checker must tell them apart.
inline std::uint64_t identity_for_checker(const runtime::Communicator& communicator) {
  return runtime::Communicator::derive_identity(communicator.identity(),
                                                ~std::uint64_t{0} - communicator.group()->world_rank(0));
}

}  // namespace farside::mpi
