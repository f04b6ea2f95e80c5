// A ring carries messages from one process to one neighbour. It lies in the sender's heap. Each record starts on a
// cache line with a stamp that says "ready", so that a message of up to 56 bytes costs one line's transfer.
#pragma once

#include "fabric/link.hpp"
#include "fabric/neighbour.hpp"

namespace farside::fabric {

struct Ring;

class RingWriter final : public Link {
 public:
  /// Makes the ring and announces it. Its size shrinks as `host_size` grows, which bounds the sum.
  RingWriter(Heap& heap, int self, Neighbour& reader, int host_size);

  [[nodiscard]] std::size_t largest_message() const noexcept override;
  [[nodiscard]] std::size_t capacity() const noexcept override { return capacity_; }
  std::byte* reserve(Channel channel, std::size_t size) override;
  void commit() override;
  void push() override {}
  [[nodiscard]] Ticket sent() const noexcept override { return written_; }
  void confirm() override {}
  bool delivered(Ticket ticket) noexcept override;

 private:
  void publish(std::uint8_t channel, std::size_t size, std::size_t length) noexcept;

  std::size_t capacity_;
  Block block_;
  Ring* ring_;
  Ticket written_ = 0;
  Ticket known_read_ = 0;
  Channel reserved_channel_{};
  std::size_t reserved_size_ = 0;
};

class RingReader {
 public:
  RingReader(std::byte* ring, int from);

  /// Whether a record is waiting.
  [[nodiscard]] bool ready() const noexcept;
  /// Hands over what is waiting, at most one lap of it. What has no receiver any more is dropped.
  void drain(const Receivers& receivers) noexcept;

 private:
  Ring* ring_;
  std::size_t capacity_;
  int from_;
  Ticket read_ = 0;
  Ticket watch_until_ = 0;
};

/// What a writer puts into a slot of its reader's mailbox: its rank and its ring's offset, a multiple of 2 KiB.
struct Announcement {
  static constexpr int alignment_bits = 11;
  static constexpr int rank_bits = 28;

  int rank;
  Offset ring;

  [[nodiscard]] Offset encoded() const noexcept {
    return (ring >> alignment_bits << rank_bits) | static_cast<Offset>(rank);
  }
  static Announcement decode(Offset slot) noexcept {
    return {static_cast<int>(slot & ((Offset{1} << rank_bits) - 1)), slot >> rank_bits << alignment_bits};
  }
};

}  // namespace farside::fabric
