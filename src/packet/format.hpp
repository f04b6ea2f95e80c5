// The wire format of one-sided communication, the same through shared memory and over the network. All numbers are
// little-endian. A packet is a Header, then a Stream unless its shape is `plain`, then its payload.
#pragma once

#include <bit>
#include <cstring>
#include <optional>

#include "layout/reduce.hpp"

namespace farside::packet {

static_assert(std::endian::native == std::endian::little);

using layout::Bytes;

enum class Kind : std::uint8_t {
  // Accesses: `size` bytes of the target's stream, at `argument` bytes into its window.
  put,
  accumulate,
  get,
  get_accumulate,    ///< the payload may be shorter than `size`
  compare_and_swap,  ///< the payload is the desired value, then the expected one

  // Answers come in the order of what they answer.
  reply,
  refused_fetch,
  refused_store,
  key,  ///< for RDMA, unless the payload is empty; `argument` is the window's address
  granted,

  // Notices.
  lock,  ///< `argument` is 0 for a shared one, 1 for an exclusive one, and 2 for that of a lock-all epoch
  unlock,
  ask_key,
  post,
  complete,
  arrive,  ///< at barrier number `argument`, in round `size`

  // The sender's layout cache: `shape` is the slot.
  define,  ///< the next part of a description of `argument` bytes
  forget,
};

constexpr bool is_access(Kind kind) noexcept { return kind <= Kind::compare_and_swap; }
constexpr bool is_fetch(Kind kind) noexcept { return kind >= Kind::get && is_access(kind); }
constexpr bool is_answer(Kind kind) noexcept { return kind >= Kind::reply && kind <= Kind::granted; }
constexpr bool is_atomic(Kind kind) noexcept { return kind != Kind::put && kind != Kind::get && is_access(kind); }

/// The target's item: bytes, all of them in this packet; bytes; or, from `first_slot` on, a cached layout.
namespace shape {
inline constexpr std::uint8_t plain = 0;
inline constexpr std::uint8_t bytes = 1;
inline constexpr std::uint8_t first_slot = 2;
}  // namespace shape

struct Header {
  Kind kind{};
  layout::Op op{};
  layout::Element element{};
  std::uint8_t shape = shape::plain;
  std::int32_t sender = 0;  ///< in the window's group
  std::uint64_t window = 0;
  std::int64_t argument = 0;
  Bytes size = 0;
};

/// The whole array that an operation addresses, and where in its stream this packet starts. So any packet can be
/// checked and applied alone.
struct Stream {
  std::int64_t count = 0;
  Bytes stride = 0;
  Bytes offset = 0;
};

static_assert(sizeof(Header) == 32 && sizeof(Stream) == 24);

/// No access is larger, which bounds the reply that a packet can ask for.
inline constexpr Bytes largest_access = Bytes{4} << 20;
inline constexpr Bytes largest_swap = 16;

struct Packet {
  Header header;
  Stream stream;
  std::span<const std::byte> payload;
};

constexpr std::size_t prefix_size(const Header& header) noexcept {
  return sizeof(Header) + (is_access(header.kind) && header.shape != shape::plain ? sizeof(Stream) : 0);
}

/// Writes all but the payload, and returns where that goes.
inline std::byte* write_prefix(std::byte* room, const Header& header, const Stream& stream = {}) noexcept {
  std::memcpy(room, &header, sizeof header);
  if (prefix_size(header) > sizeof header) std::memcpy(room + sizeof header, &stream, sizeof stream);
  return room + prefix_size(header);
}

/// Nothing for a message that is no well-formed packet. The payload is borrowed.
std::optional<Packet> parse(std::span<const std::byte> message) noexcept;

/// The addresses [first, end), relative to a window.
struct Reach {
  Bytes first;
  Bytes end;
};

/// What an array at `start` reaches; nothing if it is empty or a number overflows.
std::optional<Reach> reach_of(const layout::Array& array, Bytes start) noexcept;

/// The array that an access addresses, given its shape's layout. Nothing if the packet lies outside its stream.
std::optional<layout::Array> array_of(const Packet& access, const layout::Layout* cached) noexcept;

}  // namespace farside::packet
