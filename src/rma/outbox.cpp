#include "rma/outbox.hpp"

#include <limits>

#include "layout/transfer.hpp"

namespace farside::rma {
namespace {

using fabric::Channel;

constexpr Bytes bytes_per_turn = Bytes{224} << 10;

/// An operation this large waits for earlier packets so that it can go by RDMA; a smaller one just follows them.
constexpr Bytes worth_waiting_for_card = Bytes{64} << 10;
constexpr int most_on_card = 128;

Bytes reply_cost(Bytes size) { return size + Bytes{cache_line}; }

Bytes largest_piece_for(const fabric::Link& link) {
  const std::size_t room = link.largest_message() - sizeof(packet::Header) - sizeof(packet::Stream);
  return std::min(static_cast<Bytes>(room / cache_line * cache_line), packet::largest_access);
}

}  // namespace

Outbox::Outbox(fabric::Fabric& fabric, fabric::Peer& peer)
    : fabric_(fabric),
      peer_(peer),
      largest_piece_(largest_piece_for(peer.link())),
      reply_room_(std::max(static_cast<Bytes>(peer.link().capacity()) * 3 / 4, reply_cost(largest_piece_))) {}

void Outbox::send(Flight& flight, Signature signature, const Operation& operation, Bytes offset) {
  Cursor cursor{&flight, signature, offset, std::nullopt};
  if (queue_.empty() && send_pieces(cursor, operation, std::numeric_limits<Bytes>::max())) return;
  enqueue(cursor).operation.emplace(operation);
  if (operation.completion != nullptr) operation.completion->add(1);
}

void Outbox::send(Flight& flight, const packet::Header& notice) {
  if (queue_.empty() && send_notice(flight, notice)) return;
  enqueue({&flight, {}, 0, std::nullopt}).notice = notice;
}

Outbox::Waiting& Outbox::enqueue(const Cursor& cursor) {
  if (queue_.empty()) fabric_.start(*this);
  ++cursor.flight->queued;
  Waiting& waiting = queue_.emplace_back();
  waiting.cursor = cursor;
  return waiting;
}

fabric::Task::State Outbox::advance() noexcept {
  const fabric::Ticket before = peer_.link().sent();
  for (; !queue_.empty(); queue_.pop_front()) {
    auto& [cursor, notice, operation] = queue_.front();
    if (operation ? !send_pieces(cursor, operation->get(), bytes_per_turn) : !send_notice(*cursor.flight, notice))
      break;
    --cursor.flight->queued;
    if (operation && operation->get().completion != nullptr) operation->get().completion->add(-1);
  }
  peer_.alert();
  if (queue_.empty()) return State::done;
  return peer_.link().sent() == before ? State::blocked : State::moved;
}

// Neither route overtakes the other, so a notice still follows all that was sent before it.
Outbox::Route Outbox::choose_route(const Cursor& cursor, const Operation& operation) {
  Flight& flight = *cursor.flight;
  CardRoute& card = flight.card;
  const Route packets = card.under_way() == 0 ? Route::packets : Route::neither_yet;
  if (peer_.neighbour() != nullptr || cursor.offset > 0 || !CardRoute::suits(operation)) return packets;
  if (card.unasked() && try_send(cursor.signature.on({.kind = packet::Kind::ask_key}), {})) card.note_asked();
  if (!card.is_open() || flight.awaits_grant) return packets;

  if (flight.fetches.empty() && peer_.link().delivered(flight.stored)) {
    return card.under_way() < most_on_card ? Route::card : Route::neither_yet;
  }
  if (operation.size < worth_waiting_for_card) return packets;
  peer_.link().confirm();
  return Route::neither_yet;
}

bool Outbox::send_pieces(Cursor& cursor, const Operation& operation, Bytes budget) {
  if (const Route route = fabric_.rdma() == nullptr ? Route::packets : choose_route(cursor, operation);
      route != Route::packets) {
    if (route == Route::card) cursor.flight->card.start(operation);
    return route == Route::card;
  }
  if (!send_shape(cursor, operation)) return false;
  for (const Bytes first = cursor.offset; cursor.offset < operation.size;) {
    if (cursor.offset - first >= budget || !send_piece(cursor, operation)) return false;
  }
  return true;
}

bool Outbox::send_shape(Cursor& cursor, const Operation& operation) {
  if (operation.target.dense()) {
    const bool whole = cursor.offset == 0 && operation.size <= largest_piece_;
    cursor.shape = whole ? packet::shape::plain : packet::shape::bytes;
    return true;
  }
  if (layouts_ == nullptr) layouts_ = std::make_unique<packet::SentLayouts>();
  if (!cursor.shape) cursor.shape = layouts_->shape_for(*operation.target.item);
  return layouts_->send_due(peer_.link().largest_message(),
                            [&](const packet::Header& header, auto payload) { return try_send(header, payload); });
}

bool Outbox::send_piece(Cursor& cursor, const Operation& operation) {
  const Bytes size = operation.piece_size(cursor.offset, largest_piece_);
  const bool fetches = packet::is_fetch(operation.kind);
  if (fetches && reply_cost(size) > reply_room_) return false;

  packet::Header header = cursor.signature.on(operation.header(size));
  header.shape = cursor.shape.value_or(packet::shape::plain);
  packet::Stream stream{operation.target.count, operation.target.stride, cursor.offset};
  if (header.shape < packet::shape::first_slot) {
    header.argument += operation.target.lowest();
    stream.count = operation.size;
  }
  const auto payload = static_cast<std::size_t>(operation.payload_size(cursor.offset, size));
  if (!try_send(header, stream, operation.origin, payload)) return false;

  if (fetches) {
    reply_room_ -= reply_cost(size);
    cursor.flight->fetches.push_back(
        {operation.result.base, KeptArray(operation.result.array), cursor.offset, size, operation.completion});
    if (operation.completion != nullptr) operation.completion->add(1);
  } else {
    cursor.flight->stored = peer_.link().sent();
  }
  cursor.offset += size;
  return true;
}

bool Outbox::send_notice(Flight& flight, const packet::Header& notice) {
  if (flight.card.under_way() > 0 || !try_send(notice, {})) return false;
  if (notice.kind != packet::Kind::lock) flight.stored = peer_.link().sent();
  return true;
}

bool Outbox::try_send(const packet::Header& header, std::span<const std::byte> payload) {
  return peer_.try_send(Channel::window, std::as_bytes(std::span(&header, 1)), payload);
}

bool Outbox::try_send(const packet::Header& header, const packet::Stream& stream, const layout::Source& origin,
                      std::size_t payload) {
  if (payload >= fabric::Link::smallest_lent && origin.array.dense()) {
    std::array<std::byte, sizeof header + sizeof stream> prefix;
    return peer_.try_send(Channel::window, {prefix.data(), packet::write_prefix(prefix.data(), header, stream)},
                          {origin.first_byte() + stream.offset, payload});
  }
  return peer_.try_send(Channel::window, packet::prefix_size(header) + payload, [&](std::byte* room) {
    room = packet::write_prefix(room, header, stream);
    if (payload > 0) layout::pack(origin, stream.offset, {room, payload});
  });
}

bool Outbox::take_reply(Flight& flight, std::optional<std::span<const std::byte>> data) noexcept {
  if (flight.fetches.empty()) return false;
  const Fetch& fetch = flight.fetches.front();
  if (data) {
    if (std::ssize(*data) != fetch.size) return false;
    layout::unpack(*data, {fetch.base, fetch.array.get()}, fetch.offset);
  }
  reply_room_ += reply_cost(fetch.size);
  if (fetch.completion != nullptr) fetch.completion->add(-1);
  flight.fetches.pop_front();
  return true;
}

}  // namespace farside::rma
