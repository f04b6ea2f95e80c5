// The origin's side of promotion: asking for it, and using it.
#pragma once

#include "rma/target.hpp"

namespace farside::rma {

/// Part of an operation's stream.
struct Stretch {
  Bytes first = 0;
  Bytes end = 0;
};

/// Where an operation goes in a neighbour's private memory, by that one's addresses.
struct PrivatePlace {
  fabric::Addresses wanted;
  fabric::Addresses whole;  ///< the window or region that holds it

  static PrivatePlace of(const Target& target, const Operation& operation, packet::Reach memory) noexcept;
};

/// Counts what a slower route will cost for `size` bytes, and wishes for promotion once that would have paid.
void count_toll(Target& target, Bytes size, PrivatePlace place) noexcept;

/// Carries out as much of an operation as it can in promoted pages, and says what; nothing if it touches none.
/// Unless the program is `threaded`, later operations then find those pages in the target's `direct`.
std::optional<Stretch> access_promoted(Target& target, const Operation& operation, PrivatePlace place,
                                       bool threaded) noexcept;

}  // namespace farside::rma
