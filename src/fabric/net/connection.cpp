#include "fabric/net/connection.hpp"

#include <algorithm>

#include "fabric/net/network.hpp"

namespace farside::fabric {
namespace {

/// A frame of this size is worth its system call, and the receiver can start on it while the next is filled.
constexpr std::size_t worth_sending = std::size_t{32} << 10;
/// A record that is no longer joins such a frame anyway: it is likely the notice that ends an epoch.
constexpr std::size_t rides_along = 256;
/// An endpoint that holds this much is offered no new frame.
constexpr std::size_t most_queued = std::size_t{128} << 10;

}  // namespace

Connection::Connection(Network& network, int rank, std::unique_ptr<Endpoint> endpoint)
    : network_(network),
      rank_(rank),
      endpoint_(std::move(endpoint)),
      own_buffer_(std::min(own_buffer_size, network.largest_frame())),
      buffer_(own_buffer_.data()) {}

std::size_t Connection::largest_message() const noexcept {
  return network_.largest_frame() - sizeof(FrameHeader) - sizeof(RecordHeader) - rides_along;
}

std::byte* Connection::reserve(Channel channel, std::size_t size) {
  reserved_ = record_length(size);
  if (!make_room(reserved_, reserved_)) return nullptr;
  std::memset(buffer_ + frame_size() + reserved_ - 8, 0, 8);  // the padding
  return start_record(channel, size);
}

void Connection::commit() {
  committed_ += reserved_;
  fall_due();
}

bool Connection::send(Channel channel, ByteSpan head, ByteSpan body) {
  if (body.size() < smallest_lent) return Link::send(channel, head, body);
  const std::size_t size = head.size() + body.size();
  const std::size_t prefix = sizeof(RecordHeader) + head.size();
  if (!make_room(record_length(size), prefix)) return false;
  std::copy(head.begin(), head.end(), start_record(channel, size));
  const std::size_t in_buffer = frame_size() + prefix;
  committed_ += record_length(size);
  transmit(in_buffer, body, false);
  return true;
}

bool Connection::make_room(std::size_t length, std::size_t in_buffer) {
  if (committed_ + length - acknowledged_ > credit) [[unlikely]] {
    push();
    return false;
  }
  if (frame_size() + length > network_.largest_frame() || (frame_size() >= worth_sending && length > rides_along)) {
    push();
  }
  if (!open() && endpoint_->queued() >= most_queued) return false;
  if (buffer_ == own_buffer_.data() && frame_size() + in_buffer > own_buffer_.size()) {
    buffer_ = network_.lend_large_buffer(*this);
    std::memcpy(buffer_, own_buffer_.data(), frame_size());
  }
  return true;
}

std::byte* Connection::start_record(Channel channel, std::size_t size) noexcept {
  std::byte* record = buffer_ + frame_size();
  const RecordHeader header{static_cast<std::uint32_t>(size), static_cast<std::uint32_t>(channel)};
  std::memcpy(record, &header, sizeof header);
  return record + sizeof header;
}

void Connection::push() {
  if (open()) transmit(frame_size(), {}, false);
}

void Connection::confirm() {
  if (committed_ == std::max(asked_, acknowledged_)) return;
  asked_ = committed_;
  transmit(frame_size(), {}, true);
}

void Connection::answer() {
  if (open() || owes_acknowledgement()) transmit(frame_size(), {}, false);
}

void Connection::transmit(std::size_t in_buffer, ByteSpan body, bool confirm) {
  const FrameHeader header{.key = network_.key(),
                           .from = network_.self(),
                           .confirm = confirm ? 1U : 0U,
                           .position = transmitted_,
                           .handled = handled_};
  std::memcpy(buffer_, &header, sizeof header);
  endpoint_->send({buffer_, in_buffer}, body);
  transmitted_ = committed_;
  told_ = handled_;
  if (buffer_ != own_buffer_.data()) network_.return_large_buffer();
  buffer_ = own_buffer_.data();
  network_.watch().note_sent(in_buffer + body.size() >= worth_sending);
}

bool Connection::take(const Frame& frame, const Receivers& receivers) {
  const FrameHeader& header = frame.header;
  if (header.handled > transmitted_ || frame.end() > handled_ + credit) return false;
  if (!frame.records.empty() && header.position < handled_) return false;

  acknowledged_ = std::max(acknowledged_, header.handled);
  if (header.confirm != 0) wanted_ = std::max(wanted_, frame.end());
  if (header.position == handled_) {
    handle(frame.records, receivers);
    while (!early_.empty() && early_.begin()->first == handled_) {
      handle(early_.extract(early_.begin()).mapped(), receivers);
    }
  } else if (!frame.records.empty()) {
    early_.try_emplace(header.position, frame.records.begin(), frame.records.end());
  }
  if (owes_acknowledgement()) fall_due();
  return true;
}

void Connection::handle(ByteSpan records, const Receivers& receivers) {
  for_each_record(records, [&](Channel channel, ByteSpan message) {
    if (Receiver* receiver = receivers[static_cast<std::size_t>(channel)]) receiver->receive(rank_, message);
    handled_ += record_length(message.size());
  });
}

bool Connection::owes_acknowledgement() const noexcept {
  return (wanted_ > told_ && handled_ >= wanted_) || handled_ - told_ >= credit / 2;
}

void Connection::fall_due() {
  if (due_) return;
  due_ = true;
  network_.add_due(*this);
}

}  // namespace farside::fabric
