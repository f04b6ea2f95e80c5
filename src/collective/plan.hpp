#pragma once

#include "collective/call.hpp"
#include "collective/schedule.hpp"
#include "collective/topology.hpp"

namespace farside::collective {

/// Where one algorithm gives way to another. All ranks of a team must use the same values.
struct Thresholds {
  /// How many ranks talk to each other directly, inside a host and between hosts.
  int fan_within = 8;
  int fan_between = 4;
  /// Blocks up to this size travel bundled, through other ranks, in a logarithmic number of messages.
  Bytes small_block = 512;
  /// A rank reduces a whole vector by itself if that takes in no more than this; otherwise the work is shared.
  Bytes small_vector = 16 << 10;
  /// The unit of pipelining, which also bounds scratch memory.
  Bytes segment = 128 << 10;
};

/// Replaces `schedule` with `rank`'s part in `call`, reusing its memory.
void plan(const Call& call, const Topology& topology, int rank, const Thresholds& thresholds, Schedule& schedule);

}  // namespace farside::collective
