#include "packet/handlers.hpp"

#include "layout/transfer.hpp"

namespace farside::packet {

void apply(const Packet& access, const layout::Destination& target, std::byte* reply) noexcept {
  const auto& [header, stream, payload] = access;
  const auto size = static_cast<std::size_t>(header.size);
  if (is_fetch(header.kind)) layout::pack(target, stream.offset, {reply, size});

  if (header.kind == Kind::put) {
    layout::unpack(payload, target, stream.offset);
  } else if (header.kind == Kind::compare_and_swap) {
    if (std::memcmp(reply, payload.data() + size, size) == 0) layout::unpack(payload.first(size), target, 0);
  } else if (!payload.empty()) {
    layout::reduce(header.op, header.element, payload, target, stream.offset);
  }
}

}  // namespace farside::packet
