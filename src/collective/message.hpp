// What collectives send over the fabric's links.
#pragma once

#include <cstdint>

#include "fabric/heap_view.hpp"
#include "layout/layout.hpp"

namespace farside::collective {

using layout::Bytes;

enum class Content : std::uint8_t {
  data,      ///< a piece of a send, which follows the header
  staged,    ///< a Reference to a piece in a Slot
  lent,      ///< a Reference to a whole send, in a buffer of the program's that lies in the shared heap
  fetched,   ///< the same in the sender's private memory, with its address there as the offset
  refused,   ///< a Reference to a part of what was to be fetched, which the kernel does not let the receiver read
  served,    ///< the answer to that: a Reference to the part, in a Slot
  returned,  ///< the answer to `lent` or `fetched`, once it has been read
  credit,    ///< a Bytes: by how much, in all, the sender's window has moved on
};

struct Header {
  static constexpr std::uint32_t most_following = (1U << 24) - 1;

  std::uint64_t lane;
  std::int32_t source;  ///< a rank of the team
  Content content : 8;
  std::uint32_t following : 24;  ///< what is left of the send after this piece, or most_following if that is less
};
static_assert(sizeof(Header) == 16);

struct HeapAddress {
  int owner;  ///< a world rank on this host
  fabric::Offset offset;
};

struct Reference {
  HeapAddress address;
  Bytes size;
};

/// A piece of a send, at its receiver.
struct Piece {
  const std::byte* data;
  Bytes size;
  std::uint32_t following;
  Content content;
};

}  // namespace farside::collective
