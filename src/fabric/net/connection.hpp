#pragma once

#include <map>
#include <memory>
#include <vector>

#include "fabric/link.hpp"
#include "fabric/net/frame.hpp"

namespace farside::fabric {

class Network;

/// Both streams between this rank and one on another host. Committed messages gather in a frame, which goes when it
/// is full, when it is pushed, at the end of any poll, or when the alarm rings.
class Connection final : public Link {
 public:
  /// A sender is never further ahead of its receiver. This bounds what waits for a late frame.
  static constexpr std::size_t credit = std::size_t{4} << 20;

  Connection(Network& network, int rank, std::unique_ptr<Endpoint> endpoint);

  [[nodiscard]] std::size_t largest_message() const noexcept override;
  [[nodiscard]] std::size_t capacity() const noexcept override { return credit; }
  std::byte* reserve(Channel channel, std::size_t size) override;
  void commit() override;
  bool send(Channel channel, ByteSpan head, ByteSpan body) override;
  void push() override;
  [[nodiscard]] Ticket sent() const noexcept override { return committed_; }
  void confirm() override;
  bool delivered(Ticket ticket) noexcept override { return ticket <= acknowledged_; }

  /// Counts all as delivered, since the other end has left.
  void write_off() noexcept { acknowledged_ = committed_; }
  Endpoint& endpoint() noexcept { return *endpoint_; }

  /// Hands the frame's messages to the receivers, now or when their turn comes. False, and nothing done, for a frame
  /// that does not fit the streams.
  bool take(const Frame& frame, const Receivers& receivers);
  /// Sends the open frame, or an acknowledgement that is owed.
  void answer();
  /// The same, when the network takes this off its list.
  void send_due() {
    due_ = false;
    answer();
  }

 private:
  /// A frame gathers here until it outgrows this, and then in the network's one large buffer.
  static constexpr std::size_t own_buffer_size = std::size_t{8} << 10;

  [[nodiscard]] bool open() const noexcept { return committed_ > transmitted_; }
  [[nodiscard]] std::size_t frame_size() const noexcept { return sizeof(FrameHeader) + (committed_ - transmitted_); }
  [[nodiscard]] bool owes_acknowledgement() const noexcept;
  bool make_room(std::size_t length, std::size_t in_buffer);
  std::byte* start_record(Channel channel, std::size_t size) noexcept;
  void transmit(std::size_t in_buffer, ByteSpan body, bool confirm);
  void handle(ByteSpan records, const Receivers& receivers);
  void fall_due();

  Network& network_;
  int rank_;
  std::unique_ptr<Endpoint> endpoint_;
  std::vector<std::byte> own_buffer_;
  std::byte* buffer_;
  bool due_ = false;

  // The outgoing stream.
  std::size_t reserved_ = 0;
  Ticket committed_ = 0;
  Ticket transmitted_ = 0;
  Ticket asked_ = 0;
  Ticket acknowledged_ = 0;

  // The incoming stream.
  Ticket handled_ = 0;
  Ticket wanted_ = 0;
  Ticket told_ = 0;
  std::map<Ticket, std::vector<std::byte>> early_;
};

}  // namespace farside::fabric
