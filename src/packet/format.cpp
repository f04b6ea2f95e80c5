#include "packet/format.hpp"

#include <algorithm>

namespace farside::packet {
namespace {

bool has_sound_reduction(const Header& header, Bytes payload) noexcept {
  if (static_cast<int>(header.op) >= layout::op_kinds || static_cast<int>(header.element) >= layout::element_kinds) {
    return false;
  }
  return layout::combiner(header.op, header.element) != nullptr && payload % layout::size_of(header.element) == 0;
}

bool is_sound_access(const Header& header, Bytes payload) noexcept {
  if (header.size <= 0 || header.size > largest_access) return false;
  switch (header.kind) {
    case Kind::put:
      return payload == header.size;
    case Kind::get:
      return payload == 0;
    case Kind::accumulate:
      return payload == header.size && has_sound_reduction(header, payload);
    case Kind::get_accumulate:
      return payload <= header.size && has_sound_reduction(header, payload);
    default:
      return payload == 2 * header.size && header.size <= largest_swap && header.shape == shape::plain;
  }
}

}  // namespace

std::optional<Packet> parse(std::span<const std::byte> message) noexcept {
  Packet packet;
  Header& header = packet.header;
  if (message.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, message.data(), sizeof header);
  const std::size_t prefix = prefix_size(header);
  if (header.kind > Kind::forget || message.size() < prefix) return std::nullopt;
  if (prefix > sizeof header) std::memcpy(&packet.stream, message.data() + sizeof header, sizeof packet.stream);
  packet.payload = message.subspan(prefix);
  if (is_access(header.kind) && !is_sound_access(header, std::ssize(packet.payload))) return std::nullopt;
  return packet;
}

std::optional<Reach> reach_of(const layout::Array& array, Bytes start) noexcept {
  Bytes size = 0;
  Bytes last = 0;
  Reach reach{};
  if (array.count <= 0 || __builtin_mul_overflow(array.count, array.item->size(), &size) || size == 0 ||
      __builtin_mul_overflow(array.count - 1, array.stride, &last) || __builtin_add_overflow(start, last, &last) ||
      __builtin_add_overflow(std::min(start, last), array.item->lowest(), &reach.first) ||
      __builtin_add_overflow(std::max(start, last), array.item->end(), &reach.end)) {
    return std::nullopt;
  }
  return reach;
}

std::optional<layout::Array> array_of(const Packet& access, const layout::Layout* cached) noexcept {
  const auto& [header, stream, payload] = access;
  if (header.shape == shape::plain) return layout::byte_array(header.size);
  if (header.shape != shape::bytes && cached == nullptr) return std::nullopt;

  const layout::Array array = header.shape == shape::bytes ? layout::byte_array(stream.count)
                                                           : layout::Array{cached, stream.count, stream.stride};
  if (!reach_of(array, 0) || stream.offset < 0 || stream.offset > array.size() - header.size) return std::nullopt;
  return array;
}

}  // namespace farside::packet
