// One rank's part in a collective, as plain data that names no address and no transport.
//
// A schedule is two lists, each worked through in order: sends, and steps that write to this rank's buffers. Both are
// cut into the same rounds. Messages between two ranks are matched in order, with no tags. No schedule counts on
// buffering: each finishes even if a send lasts until it has been received.
#pragma once

#include <cstdint>
#include <vector>

#include "layout/layout.hpp"

namespace farside::collective {

using layout::Bytes;

/// Buffers are numbered: these three, then a Call's `inputs`, then its `outputs`.
enum BufferNumber : std::uint32_t { scratch_buffer, input_buffer, output_buffer, first_block_buffer };

/// A position in a buffer's packed stream.
struct Place {
  std::uint32_t buffer = scratch_buffer;
  Bytes offset = 0;

  friend Place operator+(Place place, Bytes more) noexcept { return {place.buffer, place.offset + more}; }
  friend bool operator==(const Place&, const Place&) = default;
};

/// How many sends and steps belong to earlier rounds, and so must have finished.
struct Round {
  std::uint32_t sends_before = 0;
  std::uint32_t steps_before = 0;
};

/// The same bytes to each of Schedule::targets[first_target, first_target + target_count). No bytes make a signal.
struct Send {
  Place from;
  Bytes size;
  std::uint32_t first_target;
  std::uint32_t target_count;
  Round round;
};

enum class Action : std::uint8_t {
  receive,      ///< to = message
  fold_after,   ///< to = from op message
  fold_before,  ///< to = message op from
  copy,         ///< to = from
  combine,      ///< to = to op from
};

constexpr bool takes_message(Action action) noexcept { return action < Action::copy; }

struct Step {
  Action action;
  int source;  ///< the rank that sends the message
  Place to;
  Place from;
  Bytes size;
  Round round;
  /// A copy may be repeated at even distances, which keeps a permutation of many small blocks short.
  std::uint32_t repeats = 1;
  Bytes to_stride = 0;
  Bytes from_stride = 0;
};

struct Schedule {
  std::vector<Send> sends;
  std::vector<Step> steps;
  std::vector<int> targets;
  Bytes scratch_size = 0;
  Bytes traffic = 0;  ///< all bytes that this rank sends, receives and copies
  bool takes_messages = false;
  bool truncated = false;  ///< this rank's block for itself does not fit

  /// A collective that is not heavy is begun by its caller: waking the agent would cost more.
  [[nodiscard]] bool heavy() const noexcept { return traffic > Bytes{64} << 10; }
};

}  // namespace farside::collective
