#pragma once

#include <functional>
#include <memory>
#include <string>

#include "check/analyse/replay.hpp"

namespace farside::check {

struct Analysis {
  std::unique_ptr<Replay> replay;  ///< null if no rank started MPI
  int ranks = 0;
  /// Events whose partner in another process never came.
  std::int64_t unmatched = 0;
  /// Whether each rank's trace was found up to its last chunk.
  bool whole = false;
};

/// Replays the trace in the folder while the job writes it, and returns once the job has ended and all is read.
Analysis follow_trace(const std::string& folder, const std::function<bool()>& job_is_running);

}  // namespace farside::check
