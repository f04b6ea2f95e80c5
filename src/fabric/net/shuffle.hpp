#pragma once

#include <cstdint>

#include "fabric/net/transport.hpp"

namespace farside::fabric {

/// For tests: a transport that holds each frame that arrives for a random number of polls, so that they are late and
/// overtake each other.
std::unique_ptr<Transport> shuffled(std::unique_ptr<Transport> transport, std::uint32_t seed);

}  // namespace farside::fabric
