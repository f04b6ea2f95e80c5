#pragma once

#include "report/results.hpp"
#include "simulate/workloads.hpp"

namespace farside::simulate {

/// Receives each workload by each strategy. A workload that cannot be simulated is left out with a note; if none
/// can, that is an Error.
report::Results study(const std::vector<Workload>& workloads, const Parameters& parameters);

}  // namespace farside::simulate
