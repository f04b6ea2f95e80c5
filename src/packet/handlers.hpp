#pragma once

#include "packet/format.hpp"

namespace farside::packet {

/// Applies an access to the array that it addresses, in place. It keeps no state, so packets may come in any order.
/// A fetch writes `size` bytes to `reply`. The caller has checked the bounds, and keeps other atomic accesses out.
void apply(const Packet& access, const layout::Destination& target, std::byte* reply) noexcept;

}  // namespace farside::packet
