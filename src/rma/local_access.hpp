// Operations that this process carries out itself, on the memory of a member on its host.
#pragma once

#include "rma/target.hpp"

namespace farside::rma {

/// Keeps other atomic accesses away from a piece of the stream of an array at `start`.
inline fabric::Stripes::Guard exclude_others(const Target& target, const layout::Array& array, Bytes start,
                                             Bytes offset, Bytes size) noexcept {
  const Bytes first = target.address + start + array.lowest() + (array.dense() ? offset : 0);
  const Bytes end = array.dense() ? first + size : target.address + start + array.end();
  return {target.neighbour->mailbox().stripes, static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(end - 1)};
}

/// A piece of an operation whose target array has its base at `there` in this process.
void access_mapped(const Target& target, const Operation& operation, std::byte* there, Bytes offset,
                   Bytes size) noexcept;
/// The whole of such an operation.
void access_mapped(const Target& target, const Operation& operation, std::byte* there) noexcept;

/// Through the kernel, without the target's help. Returns how much of the stream is done: nothing where the array
/// is so fine-grained that waking the target is cheaper, and less than all if the kernel refuses.
Bytes access_by_single_copy(const Target& target, const Operation& operation);

}  // namespace farside::rma
