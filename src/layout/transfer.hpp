// Moving part of a packed stream. No function here keeps state between calls, writes a gap, or touches a byte
// outside [lowest, end). The range [offset, offset + size) must lie inside each stream, and the buffers must not
// overlap.
#pragma once

#include "layout/layout.hpp"

namespace farside::layout {

void pack(const Source& from, Bytes offset, std::span<std::byte> packed) noexcept;
void unpack(std::span<const std::byte> packed, const Destination& to, Bytes offset) noexcept;
void copy(const Source& from, const Destination& to, Bytes offset, Bytes size) noexcept;

struct Run {
  Bytes offset;  ///< from the array's base
  Bytes length;
};

/// Lists the runs that hold up to `size` bytes of the stream from `offset` on, until `room` is full.
std::span<Run> list_runs(const Array& array, Bytes offset, Bytes size, std::span<Run> room) noexcept;

}  // namespace farside::layout
