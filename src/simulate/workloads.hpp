// The layouts that are received.
#pragma once

#include <string>
#include <vector>

#include "simulate/parameters.hpp"

namespace farside::simulate {

struct Workload {
  std::string name;
  Bytes block = 0;  ///< the place in the sweep of vectors
  layout::Layout layout;
};

/// Vectors of many block sizes, and shapes of the kinds that applications exchange. Each holds at most `size` bytes,
/// and nearly that many.
std::vector<Workload> built_in_workloads(Bytes size);

/// The layouts in a file from `farside run --save-layouts`, those that moved the most bytes first.
std::vector<Workload> saved_workloads(const std::string& path);

}  // namespace farside::simulate
