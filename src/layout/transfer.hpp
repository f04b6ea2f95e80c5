// Moving part of a packed stream. No function here keeps state between calls, writes a gap, or touches a byte
// outside [lowest, end). The range [offset, offset + size) must lie inside each stream, and the buffers must not
// overlap.
#pragma once

#include <cstring>
#include <optional>

#include "layout/layout.hpp"

namespace farside::layout {

namespace detail {
inline constexpr Bytes longest_memcpy = Bytes{128} << 10;
void copy_long(std::byte* to, const std::byte* from, Bytes size) noexcept;
void pack_scattered(const Source& from, Bytes offset, std::span<std::byte> packed) noexcept;
void unpack_scattered(std::span<const std::byte> packed, const Destination& to, Bytes offset) noexcept;
void copy_scattered(const Source& from, const Destination& to, Bytes offset, Bytes size) noexcept;
}  // namespace detail

/// memcpy, without the call for an element or two. The pointers may be null if the size is zero.
[[gnu::always_inline]] inline void copy_bytes(std::byte* to, const std::byte* from, Bytes size) noexcept {
  if (size == 8) {
    std::memcpy(to, from, 8);
  } else if (size == 4) {
    std::memcpy(to, from, 4);
  } else if (size > detail::longest_memcpy) {
    detail::copy_long(to, from, size);
  } else if (size > 0) {
    std::memcpy(to, from, static_cast<std::size_t>(size));
  }
}

inline void pack(const Source& from, Bytes offset, std::span<std::byte> packed) noexcept {
  if (!from.array.dense()) return detail::pack_scattered(from, offset, packed);
  copy_bytes(packed.data(), from.first_byte() + offset, std::ssize(packed));
}

inline void unpack(std::span<const std::byte> packed, const Destination& to, Bytes offset) noexcept {
  if (!to.array.dense()) return detail::unpack_scattered(packed, to, offset);
  copy_bytes(to.first_byte() + offset, packed.data(), std::ssize(packed));
}

inline void copy(const Source& from, const Destination& to, Bytes offset, Bytes size) noexcept {
  if (!from.array.dense() || !to.array.dense()) return detail::copy_scattered(from, to, offset, size);
  copy_bytes(to.first_byte() + offset, from.first_byte() + offset, size);
}

/// Roughly how much cache the array takes, if it is a plain grid of runs.
std::optional<Bytes> footprint_of_grid(const Array& array) noexcept;

struct Run {
  Bytes offset;  ///< from the array's base
  Bytes length;
};

/// Lists the runs that hold up to `size` bytes of the stream from `offset` on, until `room` is full.
std::span<Run> list_runs(const Array& array, Bytes offset, Bytes size, std::span<Run> room) noexcept;

}  // namespace farside::layout
