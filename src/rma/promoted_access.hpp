// The origin's side of promotion: asking for it, and using it.
#pragma once

#include "rma/target.hpp"

namespace farside::rma {

/// Part of an operation's stream.
struct Stretch {
  Bytes first = 0;
  Bytes end = 0;
};

/// A neighbour's addresses for a range of its window.
inline fabric::Addresses addresses_of(const Target& target, packet::Reach reach) noexcept {
  return {static_cast<std::uintptr_t>(target.address + reach.first),
          static_cast<std::uintptr_t>(target.address + reach.end)};
}

/// Counts what a slower route will cost an operation on `memory`, and wishes for promotion once that would have paid.
void count_toll(Target& target, const Operation& operation, packet::Reach memory) noexcept;

/// Carries out as much of an operation as lies in promoted pages of `memory`, the window or region that holds it.
/// If nothing does, counts its toll.
/// Unless the program is `threaded`, later operations then find those pages in the target's `direct`.
Stretch access_promoted(Target& target, const Operation& operation, packet::Reach memory, bool threaded) noexcept;

}  // namespace farside::rma
