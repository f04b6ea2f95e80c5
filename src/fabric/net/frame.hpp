// What crosses the network. A frame is a FrameHeader and then records; a record is a RecordHeader and a message,
// padded to 8 bytes unless it is the last. Numbers are little-endian.
#pragma once

#include <cstring>
#include <optional>

#include "fabric/link.hpp"
#include "fabric/net/transport.hpp"

namespace farside::fabric {

/// Positions count the bytes of padded records in one direction between two ranks.
struct FrameHeader {
  std::uint64_t key = 0;  ///< the job's
  std::int32_t from = 0;
  std::uint32_t confirm = 0;  ///< 1 asks to be told when the stream is handled up to this frame's end
  Ticket position = 0;        ///< of the first record, which puts frames in order
  Ticket handled = 0;         ///< of the opposite stream: at once the acknowledgement and the credit
};

struct RecordHeader {
  std::uint32_t size;
  std::uint32_t channel;
};

static_assert(sizeof(FrameHeader) == 32 && sizeof(RecordHeader) == 8);

constexpr std::size_t padded(std::size_t size) noexcept { return (size + 7) & ~std::size_t{7}; }
constexpr std::size_t record_length(std::size_t message) noexcept { return sizeof(RecordHeader) + padded(message); }

/// Calls `visit(channel, message)` for each record. False, at that point, for one that is damaged.
template <class Visit>
bool for_each_record(ByteSpan records, Visit&& visit) {
  while (!records.empty()) {
    RecordHeader header;
    if (records.size() < sizeof header) return false;
    std::memcpy(&header, records.data(), sizeof header);
    if (header.channel >= channel_count || header.size > records.size() - sizeof header) return false;
    visit(static_cast<Channel>(header.channel), records.subspan(sizeof header, header.size));
    records = records.subspan(std::min(records.size(), record_length(header.size)));
  }
  return true;
}

struct Frame {
  FrameHeader header;
  ByteSpan records;

  [[nodiscard]] Ticket end() const noexcept { return header.position + padded(records.size()); }
};

/// Nothing unless the bytes are a whole frame of the job with that key and number of ranks. They are borrowed.
inline std::optional<Frame> parse_frame(ByteSpan bytes, std::uint64_t key, int ranks) noexcept {
  Frame frame;
  if (bytes.size() < sizeof frame.header) return std::nullopt;
  std::memcpy(&frame.header, bytes.data(), sizeof frame.header);
  frame.records = bytes.subspan(sizeof frame.header);
  const FrameHeader& header = frame.header;
  if (header.key != key || header.from < 0 || header.from >= ranks || header.confirm > 1) return std::nullopt;
  if (frame.end() < header.position || !for_each_record(frame.records, [](Channel, ByteSpan) {})) return std::nullopt;
  return frame;
}

}  // namespace farside::fabric
