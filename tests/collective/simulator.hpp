// Runs the schedules of all ranks in one thread, under the strictest rule that a transport may have: a send happens
// only when all its targets stand at the step that receives it.
#pragma once

#include <string>
#include <vector>

#include "collective/plan.hpp"

namespace farside::collective::testing {

struct Simulation {
  std::string fault;  ///< empty if every schedule finished and kept the rules
  int depth = 0;      ///< the longest chain of messages, each of which needs the one before
  Bytes most_sent = 0;
  Bytes most_received = 0;
  Bytes most_scratch = 0;
  std::size_t most_messages = 0;   ///< sent and received by one rank
  Bytes most_between_hosts = 0;    ///< sent by one host to all the others
  bool only_leaders_cross = true;  ///< at most one rank of each host sends to another host
};

/// The calls' buffers must be dense. `order` seeds the order in which ranks take turns.
Simulation simulate(const std::vector<Call>& calls, const Topology& topology, const Thresholds& thresholds,
                    unsigned order = 0);

}  // namespace farside::collective::testing
