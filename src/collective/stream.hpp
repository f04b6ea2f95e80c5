#pragma once

#include <algorithm>

#include "collective/inbox.hpp"
#include "collective/staging.hpp"
#include "fabric/fabric.hpp"

namespace farside::collective {

/// One lane's traffic with one other rank, in both directions, and its flow control: a sender may be ahead of what
/// the receiver has used up by one *window*. That bounds inboxes and staging memory however far a rank runs ahead.
class Stream {
 public:
  Stream(fabric::Fabric& fabric, int world_rank)
      : fabric_(fabric),
        world_rank_(world_rank),
        near_(fabric.placement().host[world_rank] == fabric.placement().host[fabric.placement().self]) {}

  /// Whether the other rank is on this host.
  [[nodiscard]] bool near() const noexcept { return near_; }
  [[nodiscard]] Inbox& inbox() noexcept { return inbox_; }
  [[nodiscard]] fabric::Peer& peer() {
    if (peer_ == nullptr) [[unlikely]] {
      connect();
    }
    return *peer_;
  }
  /// Must come before all that follows. Both ends work the same window out from the group.
  void open(const Group& group) noexcept;
  [[nodiscard]] bool is_open() const noexcept { return window_ != 0; }

  /// How a piece of that size travels.
  [[nodiscard]] Content content_for(Bytes size) const noexcept {
    return near_ && size > most_inside_message_ ? Content::staged : Content::data;
  }
  /// The largest piece that may be sent now, of `wanted` bytes. Negative if the sender must wait for credit.
  [[nodiscard]] Bytes room_for(Bytes wanted) {
    const Bytes room = window_ + credit_ - spent_;
    if (peer_ == nullptr) [[unlikely]] {
      connect();
    }
    const Bytes size = std::min(wanted, near_ ? Slot::capacity : most_inside_message_);
    if (cost(content_for(size), size) <= room) return size;
    return !near_ && room >= window_ / 4 ? room - overhead : -1;
  }
  void note_sent(Content content, Bytes size) noexcept { spent_ += cost(content, size); }
  void note_credit(Bytes total) noexcept { credit_ = total; }

  /// Returns the credit that is now worth a message, or zero.
  [[nodiscard]] Bytes note_used(const Piece& piece) noexcept {
    used_ += cost(piece.content, piece.size);
    // The rest of a send that is being received needs no inbox, so a long link need not idle for it.
    const Bytes total = used_ + (near_ ? 0 : piece.following);
    if (total - granted_ < window_ / 4) return 0;
    return granted_ = total;
  }

  /// Set while the peer is on the engine's list of those to be pushed.
  bool unpushed = false;

 private:
  /// Charged for each message. With it, a window of small messages fits in a ring.
  static constexpr Bytes overhead = 256;

  [[nodiscard]] Bytes cost(Content content, Bytes size) const noexcept {
    if (content == Content::data) return overhead + (near_ ? 2 * size : size);
    return content == Content::staged ? Slot::capacity : 0;
  }
  void connect();

  fabric::Fabric& fabric_;
  int world_rank_;
  bool near_;
  fabric::Peer* peer_ = nullptr;
  Bytes most_inside_message_ = 0;
  Bytes window_ = 0;
  Bytes spent_ = 0;
  Bytes credit_ = 0;
  Bytes used_ = 0;
  Bytes granted_ = 0;
  Inbox inbox_;
};

}  // namespace farside::collective
