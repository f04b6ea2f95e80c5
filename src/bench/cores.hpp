// How many ranks a launcher can bind to a core each. The command does without hwloc, since every rank starts
// through it and would have to load that library.
#pragma once

#include <string>
#include <vector>

namespace farside::bench {

/// The hardware threads on which this process may run.
std::vector<int> allowed_cpus();

/// The cores to which those hardware threads belong, by the kernel's description of them in `folder`.
int count_cores(const std::vector<int>& cpus, const std::string& folder = "/sys/devices/system/cpu");

}  // namespace farside::bench
