#include "layout/transfer.hpp"

#include "layout/walk.hpp"

namespace farside::layout {

void detail::pack_scattered(const Source& from, Bytes offset, std::span<std::byte> packed) noexcept {
  std::byte* next = packed.data();
  for_each_run(from.array, offset, std::ssize(packed), [&](Bytes at, Bytes length) {
    copy_bytes(next, address(from.base, at), length);
    next += length;
    return true;
  });
}

void detail::unpack_scattered(std::span<const std::byte> packed, const Destination& to, Bytes offset) noexcept {
  const std::byte* next = packed.data();
  for_each_run(to.array, offset, std::ssize(packed), [&](Bytes at, Bytes length) {
    copy_bytes(address(to.base, at), next, length);
    next += length;
    return true;
  });
}

void detail::copy_scattered(const Source& from, const Destination& to, Bytes offset, Bytes size) noexcept {
  for_each_run(to.array, offset, size, [&](Bytes at, Bytes length) {
    pack(from, offset, {address(to.base, at), static_cast<std::size_t>(length)});
    offset += length;
    return true;
  });
}

std::span<Run> list_runs(const Array& array, Bytes offset, Bytes size, std::span<Run> room) noexcept {
  std::size_t used = 0;
  for_each_run(array, offset, size, [&](Bytes at, Bytes length) {
    if (used > 0 && room[used - 1].offset + room[used - 1].length == at) {
      room[used - 1].length += length;
      return true;
    }
    if (used == room.size()) return false;
    room[used++] = {at, length};
    return true;
  });
  return room.first(used);
}

}  // namespace farside::layout
