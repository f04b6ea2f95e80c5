#pragma once

#include <list>

#include "fabric/fabric.hpp"
#include "packet/layout_cache.hpp"
#include "rma/target.hpp"

namespace farside::rma {

/// Names the window and the sender in every packet.
struct Signature {
  std::uint64_t window;
  int sender;

  [[nodiscard]] packet::Header on(packet::Header header) const noexcept {
    header.window = window;
    header.sender = sender;
    return header;
  }
};

/// Cuts all windows' operations for one peer into packets, in order, packing each straight into the link. What
/// does not fit yet waits here, unpacked, and goes on as a task. Used under the fabric's lock.
class Outbox final : public fabric::Task {
 public:
  Outbox(fabric::Fabric& fabric, fabric::Peer& peer);

  [[nodiscard]] fabric::Peer& peer() const noexcept { return peer_; }
  /// How many operations and notices wait.
  [[nodiscard]] std::size_t backlog() const noexcept { return queue_.size(); }

  /// Sends the stream from `offset` on.
  void send(Flight& flight, Signature signature, const Operation& operation, Bytes offset);
  /// The notice is applied after all that was sent before it.
  void send(Flight& flight, const packet::Header& notice);
  /// Takes the answer to the flight's oldest fetch; a refusal has no data. False if there is no such fetch.
  bool take_reply(Flight& flight, std::optional<std::span<const std::byte>> data) noexcept;

  State advance() noexcept override;

 private:
  /// How far an operation has got.
  struct Cursor {
    Flight* flight;
    Signature signature;
    Bytes offset;
    std::optional<std::uint8_t> shape;
  };
  struct Waiting {
    Cursor cursor;
    packet::Header notice;
    std::optional<KeptOperation> operation;
  };

  enum class Route : std::uint8_t { packets, card, neither_yet };

  Route choose_route(const Cursor& cursor, const Operation& operation);
  bool send_pieces(Cursor& cursor, const Operation& operation, Bytes budget);
  bool send_piece(Cursor& cursor, const Operation& operation);
  bool send_shape(Cursor& cursor, const Operation& operation);
  bool send_notice(Flight& flight, const packet::Header& notice);
  bool try_send(const packet::Header& header, std::span<const std::byte> payload);
  bool try_send(const packet::Header& header, const packet::Stream& stream, const layout::Source& origin,
                std::size_t payload);
  Waiting& enqueue(const Cursor& cursor);

  fabric::Fabric& fabric_;
  fabric::Peer& peer_;
  Bytes largest_piece_;
  Bytes reply_room_;  // bounds what the peer may have to keep for us
  std::unique_ptr<packet::SentLayouts> layouts_;
  std::list<Waiting> queue_;
};

}  // namespace farside::rma
