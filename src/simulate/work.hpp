#pragma once

#include <algorithm>

#include "simulate/parameters.hpp"

namespace farside::simulate {

/// What a handler did, counted while it did it.
struct Work {
  std::int64_t starts = 0;
  std::int64_t writes = 0;
  std::int64_t steps = 0;
  std::int64_t reads = 0;
  std::int64_t divisions = 0;

  /// How long that takes a core of the card.
  [[nodiscard]] double nanoseconds(const Parameters& p) const {
    const auto cycles = [](std::int64_t count, double each) { return static_cast<double>(count) * each; };
    return (cycles(starts, p.start_cycles) + cycles(writes, p.write_cycles) + cycles(steps, p.step_cycles) +
            cycles(reads, p.read_cycles) + cycles(divisions, p.divide_cycles)) /
           p.clock;
  }
};

/// The index of the last of the ascending `starts` that is not past `offset`, by a binary search that is counted.
inline std::int64_t search(std::span<const Bytes> starts, Bytes offset, Work& work) {
  const auto past = [&](Bytes wanted, Bytes start) {
    ++work.reads;
    ++work.steps;
    return wanted < start;
  };
  return std::upper_bound(starts.begin(), starts.end(), offset, past) - starts.begin() - 1;
}

}  // namespace farside::simulate
