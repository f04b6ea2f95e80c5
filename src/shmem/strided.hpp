#pragma once

#include "base/error.hpp"
#include "shmem/segments.hpp"

namespace farside::shmem {

/// `count` copies of a block, `stride` elements apart. Throws if they overlap or are too large for any memory; the
/// message calls the stride by its `parameter`'s name.
inline layout::Array strided(const layout::Layout& block, std::size_t count, std::ptrdiff_t stride, std::size_t element,
                             const char* parameter) {
  if (count <= 1) return {&block, static_cast<std::int64_t>(count), block.size()};
  const Bytes step = stride > 0 ? bytes_in(static_cast<std::size_t>(stride), element) : 0;
  if (step < block.size()) {
    fail(Fault::argument, "the stride {} is {}, but must be at least {}", parameter, stride,
         static_cast<std::size_t>(block.size()) / element);
  }
  bytes_in(count, static_cast<std::size_t>(step));
  return {&block, static_cast<std::int64_t>(count), step};
}

}  // namespace farside::shmem
