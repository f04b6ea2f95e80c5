#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace farside::fabric {

/// Which receiver a message is for.
enum class Channel : std::uint8_t { window, collective, farewell, stop };
inline constexpr std::size_t channel_count = 4;

/// A position in a link's stream of messages. It only grows, and zero is always delivered.
using Ticket = std::uint64_t;

/// Takes messages in. Runs under the fabric's lock, on any thread; it may send, but never waits or throws.
class Receiver {
 public:
  virtual ~Receiver() = default;
  /// The message may be misaligned, and dies on return.
  virtual void receive(int from, std::span<const std::byte> message) noexcept = 0;
};

using Receivers = std::array<Receiver*, channel_count>;

/// The sending end of an ordered, reliable stream of messages to one process. Used under the fabric's lock.
class Link {
 public:
  /// send() copies any body that is shorter, so that it can travel with other messages.
  static constexpr std::size_t smallest_lent = std::size_t{48} << 10;

  virtual ~Link() = default;

  /// The same in both directions, and at least 4 KiB.
  [[nodiscard]] virtual std::size_t largest_message() const noexcept = 0;
  /// About how many bytes may be on their way at once.
  [[nodiscard]] virtual std::size_t capacity() const noexcept = 0;

  /// Room for one message, aligned to 8 bytes, or null while there is none. commit() must follow.
  virtual std::byte* reserve(Channel channel, std::size_t size) = 0;
  /// The message may wait a short while for others to join it.
  virtual void commit() = 0;
  /// Reserves, fills and commits a message that is `head` and then `body`; false while there is no room. A link may
  /// spare a large body the copy, though it is free on return.
  virtual bool send(Channel channel, std::span<const std::byte> head, std::span<const std::byte> body) {
    std::byte* room = reserve(channel, head.size() + body.size());
    if (room == nullptr) return false;
    std::copy(body.begin(), body.end(), std::copy(head.begin(), head.end(), room));
    commit();
    return true;
  }
  /// Sends what is waiting.
  virtual void push() = 0;

  /// The position after the last committed message.
  [[nodiscard]] virtual Ticket sent() const noexcept = 0;
  /// Sends what is waiting, and makes sure that delivered(sent()) comes true once the other end has polled.
  virtual void confirm() = 0;
  /// Whether the receivers have returned from every message before `ticket`.
  virtual bool delivered(Ticket ticket) noexcept = 0;
};

}  // namespace farside::fabric
