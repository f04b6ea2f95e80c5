// Operations that this process carries out itself, on the memory of a member on its host.
#pragma once

#include "rma/target.hpp"

namespace farside::rma {

/// The most that is updated under one hold of the stripes.
inline constexpr Bytes longest_exclusion = Bytes{64} << 10;

/// Keeps other atomic accesses away from `size` bytes at `start` in the target's window.
inline fabric::Stripes::Guard exclude_others(const Target& target, Bytes start, Bytes size) noexcept {
  const auto first = static_cast<std::uint64_t>(target.address + start);
  return {target.neighbour->mailbox().stripes, first, first + static_cast<std::uint64_t>(size - 1)};
}

/// The same, for a piece of the stream of an array at `start`.
inline fabric::Stripes::Guard exclude_others(const Target& target, const layout::Array& array, Bytes start,
                                             Bytes offset, Bytes size) noexcept {
  if (array.dense()) return exclude_others(target, start + array.lowest() + offset, size);
  return exclude_others(target, start + array.lowest(), array.end() - array.lowest());
}

/// The bytes [first, end) of the stream of an operation whose target array has its base at `there` in this process.
void access_mapped(const Target& target, const Operation& operation, std::byte* there, Bytes first, Bytes end) noexcept;

/// The stream from `offset` on, through the kernel and without the target's help. Returns where it stopped: at once
/// if the array is so fine-grained that waking the target is cheaper, and early if the kernel refuses.
Bytes access_by_single_copy(const Target& target, const Operation& operation, Bytes offset);

}  // namespace farside::rma
