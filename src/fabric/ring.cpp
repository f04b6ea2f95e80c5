#include "fabric/ring.hpp"

#include <algorithm>

namespace farside::fabric {

/// Followed by `capacity` bytes of records.
struct Ring {
  alignas(2 * cache_line) std::atomic<Ticket> read{0};
  alignas(2 * cache_line) std::size_t capacity = 0;

  std::byte* record(Ticket position, std::size_t size) noexcept {
    return reinterpret_cast<std::byte*>(this + 1) + (position & (size - 1));
  }
};

namespace {

constexpr std::size_t budget = std::size_t{4} << 20;  // for all of a process's rings
constexpr std::size_t smallest_ring = std::size_t{32} << 10;
constexpr std::size_t largest_ring = std::size_t{256} << 10;
constexpr std::size_t most_watched = 4 * cache_line;
constexpr std::uint8_t padding_channel = 0xff;  // fills the end of a lap, since no record wraps

/// A record's first word.
struct Prefix {
  std::uint32_t stamp;
  std::uint32_t size : 24;
  std::uint32_t channel : 8;
};

std::atomic_ref<std::uint64_t> first_word(std::byte* record) noexcept {
  return std::atomic_ref(*reinterpret_cast<std::uint64_t*>(record));
}

Prefix prefix_of(std::byte* record) noexcept {
  return std::bit_cast<Prefix>(first_word(record).load(std::memory_order_acquire));
}

std::uint32_t stamp_for(Ticket position) noexcept { return static_cast<std::uint32_t>(position / cache_line * 2 + 1); }

std::size_t record_length(std::size_t message_size) noexcept {
  return (sizeof(Prefix) + message_size + cache_line - 1) / cache_line * cache_line;
}

}  // namespace

RingWriter::RingWriter(Heap& heap, int self, Neighbour& reader, int host_size)
    : capacity_(std::clamp(std::bit_floor(budget / static_cast<std::size_t>(host_size)), smallest_ring, largest_ring)),
      block_(heap, sizeof(Ring) + capacity_),
      ring_(new (block_.data()) Ring{.capacity = capacity_}) {
  first_word(ring_->record(0, capacity_)).store(0, std::memory_order_relaxed);
  Mailbox& mailbox = reader.mailbox();
  mailbox.ring_slots()[mailbox.rings_announced++] = Announcement{self, block_.offset()}.encoded();
}

std::size_t RingWriter::largest_message() const noexcept {
  // With room for a header on top of a round payload, and enough records in a lap for both ends to work at once.
  return capacity_ / 8 + cache_line - sizeof(Prefix);
}

std::byte* RingWriter::reserve(Channel channel, std::size_t size) {
  const std::size_t length = record_length(size);
  const std::size_t left_in_lap = capacity_ - (written_ & (capacity_ - 1));
  const std::size_t padding = length > left_in_lap ? left_in_lap : 0;
  const Ticket end = written_ + padding + length + cache_line;  // publish() needs the line after the record
  if (end > capacity_ && !delivered(end - capacity_)) return nullptr;

  if (padding > 0) publish(padding_channel, padding - sizeof(Prefix), padding);
  reserved_channel_ = channel;
  reserved_size_ = size;
  return ring_->record(written_, capacity_) + sizeof(Prefix);
}

void RingWriter::commit() {
  publish(static_cast<std::uint8_t>(reserved_channel_), reserved_size_, record_length(reserved_size_));
}

void RingWriter::publish(std::uint8_t channel, std::size_t size, std::size_t length) noexcept {
  // Old data where the next record will start might look like its stamp. Clearing it always would cost a transfer.
  const Ticket next = written_ + length;
  std::byte* following = ring_->record(next, capacity_);
  if (prefix_of(following).stamp == stamp_for(next)) first_word(following).store(0, std::memory_order_relaxed);

  const Prefix prefix{stamp_for(written_), static_cast<std::uint32_t>(size) & 0xffffff, channel};
  first_word(ring_->record(written_, capacity_)).store(std::bit_cast<std::uint64_t>(prefix), std::memory_order_release);
  written_ = next;
}

bool RingWriter::delivered(Ticket ticket) noexcept {
  if (known_read_ < ticket) known_read_ = ring_->read.load(std::memory_order_acquire);
  return known_read_ >= ticket;
}

RingReader::RingReader(std::byte* ring, int from)
    : ring_(reinterpret_cast<Ring*>(ring)), capacity_(ring_->capacity), from_(from) {}

bool RingReader::ready() const noexcept {
  // A record of a few lines then crosses in one go, and not its first line before the others. Longer and shorter
  // ones would be slowed, by lines taken from their writer, so this is only for a while after such a record.
  for (std::size_t offset = cache_line; offset < most_watched && read_ < watch_until_; offset += cache_line) {
    __builtin_prefetch(ring_->record(read_ + offset, capacity_));
  }
  return prefix_of(ring_->record(read_, capacity_)).stamp == stamp_for(read_);
}

void RingReader::drain(const Receivers& receivers) noexcept {
  for (const Ticket limit = read_ + capacity_; read_ < limit;) {
    std::byte* record = ring_->record(read_, capacity_);
    const Prefix prefix = prefix_of(record);
    if (prefix.stamp != stamp_for(read_)) return;
    if (Receiver* receiver = prefix.channel == padding_channel ? nullptr : receivers[prefix.channel]) {
      receiver->receive(from_, {record + sizeof(Prefix), prefix.size});
    }
    const std::size_t length = record_length(prefix.size);
    read_ += length;
    if (length > cache_line) watch_until_ = length <= most_watched ? read_ + most_watched : 0;
    ring_->read.store(read_, std::memory_order_release);
  }
}

}  // namespace farside::fabric
