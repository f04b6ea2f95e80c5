#include "collective/buffer.hpp"

#include <algorithm>
#include <array>

#include "base/spin_lock.hpp"

namespace farside::collective {
namespace {

constexpr Bytes bounce_size = 4096;

/// Calls `visit(bounce, done, length)` for consecutive parts of at most `most` bytes, with room for one of them.
template <class Visit>
void in_bounces(Bytes most, Bytes size, Visit visit) {
  std::array<std::byte, bounce_size> bounce;
  for (Bytes done = 0; done < size; done += most) visit(bounce.data(), done, std::min(most, size - done));
}

}  // namespace

void copy(Cursor to, Cursor from, Bytes size) noexcept {
  if (to.dense()) return from.buffer->read(from.offset, to.address(), size);
  if (from.dense()) return to.buffer->write(to.offset, from.address(), size);
  if (to.offset == from.offset) return layout::copy(from.buffer->placed(), to.buffer->placed(), to.offset, size);
  in_bounces(bounce_size, size, [&](std::byte* bounce, Bytes done, Bytes length) {
    from.buffer->read(from.offset + done, bounce, length);
    to.buffer->write(to.offset + done, bounce, length);
  });
}

Bytes Operator::round_down(Bytes size) const noexcept {
  const Bytes lines = element_size * static_cast<Bytes>(cache_line);
  const Bytes unit = size >= lines ? lines : element_size;
  return std::max(size - size % unit, element_size);
}

void Operator::accumulate(Cursor to, Cursor from, Bytes size) const noexcept {
  if (from.dense()) return fold(to, to, from.address(), size, false);
  in_bounces(round_down(bounce_size), size, [&](std::byte* bounce, Bytes done, Bytes length) {
    from.buffer->read(from.offset + done, bounce, length);
    const Cursor part{to.buffer, to.offset + done};
    fold(part, part, bounce, length, false);
  });
}

void Operator::fold_with_gaps(Cursor to, Cursor own, const std::byte* packed, Bytes size,
                              bool packed_first) const noexcept {
  in_bounces(round_down(bounce_size), size, [&](std::byte* bounce, Bytes done, Bytes length) {
    own.buffer->read(own.offset + done, bounce, length);
    combine(bounce, packed_first ? packed + done : bounce, packed_first ? bounce : packed + done, length);
    to.buffer->write(to.offset + done, bounce, length);
  });
}

}  // namespace farside::collective
