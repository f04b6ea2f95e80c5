#pragma once

#include <cstring>
#include <memory>

#include "collective/message.hpp"

namespace farside::collective {

/// The pieces from one rank that came before their turn. Data that came inside a message is copied; all other
/// data stays where it is.
class Inbox {
 public:
  [[nodiscard]] bool empty() const noexcept { return head_ == tail_; }

  void push(const Piece& piece) {
    const std::size_t length = record_length(piece);
    if (tail_ + length > capacity_) [[unlikely]] {
      make_room(length);
    }
    std::byte* record = records_.get() + tail_;
    std::memcpy(record, &piece, sizeof piece);
    if (piece.content == Content::data) std::memcpy(record + sizeof piece, piece.data, piece.size);
    tail_ += length;
  }

  /// Valid until the next push.
  [[nodiscard]] Piece front() const noexcept {
    Piece piece;
    std::memcpy(&piece, records_.get() + head_, sizeof piece);
    if (piece.content == Content::data) piece.data = records_.get() + head_ + sizeof piece;
    return piece;
  }

  void pop(const Piece& front) noexcept {
    head_ += record_length(front);
    if (empty()) head_ = tail_ = 0;
  }

 private:
  static std::size_t record_length(const Piece& piece) noexcept {
    constexpr std::size_t alignment = alignof(Piece);
    const auto copied = static_cast<std::size_t>(piece.content == Content::data ? piece.size : 0);
    return sizeof piece + (copied + alignment - 1) / alignment * alignment;
  }
  void make_room(std::size_t length);

  std::unique_ptr<std::byte[]> records_;
  std::size_t capacity_ = 0;
  std::size_t head_ = 0;
  std::size_t tail_ = 0;
};

}  // namespace farside::collective
