// How events travel from the ranks to the analyser: through files in one folder. A rank writes numbered chunks,
// mapped so that they survive its crash, and renames each when it is done with it. The analyser deletes what it
// has read, so the folder stays small while the job runs. When it has nothing else to do it reads the open chunks,
// since a rank that waits or computes seals none.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <span>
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

/// How much of an open chunk is written. The checksum lets a reader tell whether it sees those bytes as the writer
/// does: a mapping's pages reach another host in any order.
struct Written {
  std::uint64_t bytes = 0;
  std::uint64_t checksum = 0;

  void add(std::span<const std::byte> events) {
    for (std::size_t at = 0; at + sizeof checksum <= events.size(); at += sizeof checksum) {
      std::uint64_t word = 0;
      std::memcpy(&word, &events[at], sizeof word);
      checksum = (std::rotl(checksum, 29) ^ word) * 0x9e3779b97f4a7c15;
    }
    bytes += events.size();
  }

  friend bool operator==(const Written&, const Written&) = default;
};

/// An open chunk ends in a `Written`, which sealing cuts off.
inline constexpr std::size_t room_for_events = chunk_bytes - sizeof(Written);

}  // namespace farside::check
