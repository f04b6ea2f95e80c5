// How events travel from the ranks to the analyser: through files in one folder. A rank writes numbered chunks,
// mapped so that they survive its crash, and renames each when it is done with it. The analyser deletes what it
// has read, so the folder stays small while the job runs.
#pragma once

#include <cstddef>
#include <string>

#include "base/error.hpp"
#include "model/event.hpp"

namespace farside::check {

/// Names the folder. Set only under `farside check`.
inline constexpr const char* trace_variable = "FARSIDE_CHECK_TRACE";

inline constexpr std::size_t chunk_bytes = 1 << 20;
inline constexpr std::size_t max_blocks_per_event = 4096;

inline std::string chunk_name(const std::string& folder, int rank, std::int64_t number, bool sealed) {
  return compose("{}/{}.{}{}", {folder, rank, number, sealed ? "" : ".open"});
}

/// The room that an event takes with what follows it.
constexpr std::size_t stored_size(const model::Event& event) { return sizeof event + (event.extra_bytes + 7) / 8 * 8; }

}  // namespace farside::check
